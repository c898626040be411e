/* Reserves names in the output folder, so that campaigns that run at once keep their own files. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_OUTPUT_NAMES_H
#define CUFAULT_HARNESS_CAMPAIGN_OUTPUT_NAMES_H

struct output_names {
    const char *prefix; /* a path, to which the files' endings are added */
    const char *lock;   /* NULL once it is released */
    int file;
};

/* `wanted` itself if nobody has it, or else with a number added. */
struct output_names output_names_reserve(const char *wanted);
void output_names_release(struct output_names *names);

#endif
