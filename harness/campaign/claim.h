/* Reserves names in the output folder, so that campaigns that run at once keep their own files. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_CLAIM_H
#define CUFAULT_HARNESS_CAMPAIGN_CLAIM_H

struct claim {
    const char *prefix; /* a path, to which the files' endings are added */
    const char *lock;   /* NULL once it is released */
    int file;
};

/* `wanted` itself if nobody has it, or else with a number added. */
struct claim claim_take(const char *wanted);
void claim_release(struct claim *claim);

#endif
