/* Groups the findings of a series by their cause. It runs nothing. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_GROUPS_H
#define CUFAULT_HARNESS_CAMPAIGN_GROUPS_H

#include "harness/report/series.h"
#include "harness/util/table.h"

/* The caller sets the report, whose causes are filled in. */
struct groups {
    struct series_report *report;
    struct table by_key; /* causes, by each key of the findings that they cover */
};

/* A run with findings that no cause covers yet. */
struct lead {
    struct trial *trial;
    const struct sign *sign; /* the worst of them; NULL if there is no such run */
    size_t count;
};

/* The best of these trials, if it is better than `best`. */
struct lead groups_best_lead(const struct groups *groups, const trial_list *trials,
                             struct lead best);

/* A cause for the findings of its run that are new, if there are any. */
void groups_add(struct groups *groups, struct cause draft);

/* NULL if no cause covers the finding. */
struct cause *groups_find(const struct groups *groups, const struct sign *sign);

void groups_cover(struct groups *groups, const struct sign *sign, struct cause *cause);
void groups_cover_key(struct groups *groups, const char *key, struct cause *cause);

/* Takes what is left as unconfirmed, counts each cause's runs, and puts the worst first. */
void groups_finish(struct groups *groups);

#endif
