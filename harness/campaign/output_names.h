/* Reserves names in the output folder, so that campaigns that run at once keep their own files. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_OUTPUT_NAMES_H
#define CUFAULT_HARNESS_CAMPAIGN_OUTPUT_NAMES_H

struct output_names {
    const char *prefix; /* A path, to which the files' endings are added. */
    const char *lock;   /* It is NULL once the names are released. */
    int file;
};

/* The prefix is `wanted` if nobody else has that, and otherwise has a number added. */
struct output_names output_names_reserve(const char *wanted);
void output_names_release(struct output_names *names);

#endif
