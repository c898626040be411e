/* Threads that allocate all the time, beside what a scenario does. */
#ifndef CUFAULT_TESTS_PROGRAMS_HOSTS_CHURN_H
#define CUFAULT_TESTS_PROGRAMS_HOSTS_CHURN_H

#include <pthread.h>
#include <sched.h>

#include "tests/programs/hosts/take.h"
#include "tests/programs/scenario.h"

static pthread_t churners[2];
static _Atomic bool churn_ends;
static _Atomic long churned;

static void *churn(void *unused)
{
    for (; !churn_ends; churned++)
        take(100);
    return unused;
}

static inline void start_churn(void)
{
    for (size_t i = 0; i < COUNT_OF(churners); i++)
        MUST(pthread_create(&churners[i], NULL, churn, NULL));
    while (churned < 100)
        sched_yield();
}

static inline void end_churn(void)
{
    churn_ends = true;
    for (size_t i = 0; i < COUNT_OF(churners); i++)
        MUST(pthread_join(churners[i], NULL));
    fprintf(stderr, "churned: %ld\n", churned);
}

#endif
