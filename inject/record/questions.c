#include "inject/record/questions.h"

#include "common/state/cards.h"
#include "common/state/futex.h"
#include "inject/record/session.h"

/* Reading the debug information of a very large library can take this long. */
#define PATIENCE (300 * SECOND)

static void ask(_Atomic uint32_t *question, uint32_t subject)
{
    uint64_t deadline = now() + PATIENCE;

    *question = subject;
    session.run->doorbell++;
    futex_wake(&session.run->doorbell);
    while (*question && !(session.run->gaps & GAP_UNANSWERED)) {
        futex_wait(question, subject);
        if (now() > deadline)
            session_note_gap(GAP_UNANSWERED);
    }
}

void questions_ask(uint32_t subject)
{
    ask(&session.process->question, subject);
}

void questions_ask_at_exit(uint32_t questions)
{
    ask(&session.process->exit_question, questions);
}

void questions_ask_tenant(void)
{
    struct state_run *run = session.run;

    if (run->plan.memory.occupied && session.process &&
        run->cap_occupied != card_caps(run, FIRST_DEVICE_CARD).current)
        questions_ask(QUESTION_OCCUPY);
}
