/* Groups the findings of a sweep or a stress into defects, by their keys. It runs nothing. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_DEDUP_H
#define CUFAULT_HARNESS_CAMPAIGN_DEDUP_H

#include "harness/report/multi_run_report.h"

/* The caller sets the candidates, and the report whose defects are filled in. */
struct dedup {
    struct multi_run_report *report;
    trial_list candidates; /* The trials whose findings are to be covered. */
    struct table by_key;   /* The defects, by each key of the findings that they cover. */
};

/* A run with findings that no defect covers yet. */
struct reproducer {
    struct trial *trial;
    const struct recorded_finding *worst; /* The worst of them, or NULL if there is no such run. */
    size_t count;
};

/* Finds the best reproducer among the candidates. Returns false if there is none. */
bool dedup_next(const struct dedup *dedup, struct reproducer *best);

/* Adds a defect for those findings of the draft's run that are new, if there are any. */
void dedup_add(struct dedup *dedup, struct defect draft);

/* Returns NULL if no defect covers the finding. */
struct defect *dedup_find(const struct dedup *dedup, const struct finding_key *key);

void dedup_cover(struct dedup *dedup, const struct finding_key *key, struct defect *defect);
void dedup_cover_key(struct dedup *dedup, const char *key, struct defect *defect);

/* Adds what is left as unconfirmed, and counts each defect's runs. */
void dedup_finish(struct dedup *dedup);

#endif
