/* Tells from a process's log what went on while one of its streams was held. */
#ifndef CUFAULT_HARNESS_VERDICT_OVERTAKING_H
#define CUFAULT_HARNESS_VERDICT_OVERTAKING_H

#include "harness/verdict/run.h"

/* Any of the operations may be NULL. */
struct overtaking {
    const struct operation *held; /* The work behind the hold that was most likely overtaken. */
    const struct operation *overtaker; /* Work on another stream. It is NULL for the host's code. */
    bool shares_memory;                /* Those two use the same block. */
    const struct operation *last_held; /* The last work behind the hold before the host waited. */
    const struct operation *awaiter;   /* That wait. */
    bool was_given_up; /* The host kept asking whether the work had ended, and then stopped. */
    bool was_watched;  /* The host found work unfinished, or waited in a way that the log lacks. */

    /* The blocks that both sides use, and that the held side may write in ways that are unknown. */
    number_list shared_blocks;
};

struct overtaking overtaking_during(const struct process *process, const struct operation *hold);

/* Returns the calls in which the host was still waiting for the hold when the run ended. */
operation_list overtaking_waiters(const struct process *process, const struct operation *hold);

/* True for words with which a program says that it has given up on slow work. */
bool overtaking_tells_of_a_timeout(const char *text);

#endif
