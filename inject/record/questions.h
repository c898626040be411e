/* Asks the harness, and waits for it. The caller holds the recorder's lock. */
#ifndef CUFAULT_INJECT_RECORD_QUESTIONS_H
#define CUFAULT_INJECT_RECORD_QUESTIONS_H

#include <stdint.h>

/* About the record at this offset in the journal. */
void questions_ask(uint32_t subject);

/* If the cards are occupied, and not to the cap that is now in force. */
void questions_ask_tenant(void);

/* For a set of enum exit_question. This one needs no lock. */
void questions_ask_at_exit(uint32_t questions);

#endif
