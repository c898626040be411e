/* Records what is live as each iteration ends. The caller holds the recorder's lock. */
#ifndef CUFAULT_INJECT_RECORD_ITERATIONS_H
#define CUFAULT_INJECT_RECORD_ITERATIONS_H

void iterations_end_one(void);

/* Ends the timed iterations that are over. Nothing has changed since the last hooked call. */
void iterations_follow_clock(void);

/* For a forked child, which counts from its own start. */
void iterations_forget(void);

#endif
