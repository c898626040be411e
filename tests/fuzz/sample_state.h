/* Makes a run state with a record of every type, from the structures, as the injector would. */
#ifndef CUFAULT_TESTS_FUZZ_SAMPLE_STATE_H
#define CUFAULT_TESTS_FUZZ_SAMPLE_STATE_H

#include "harness/state/site_resolver.h"

enum {
    SAMPLE_PROCESSES = 2
};

/* A part is one structure in one of the files. */
struct part {
    int file;
    size_t offset, size;
};

struct sample {
    struct state state;
    struct site_resolver resolver;
    int run_file, journals[SAMPLE_PROCESSES];
    LIST(struct part) parts;
    number_list queries; /* They are the same in each journal. */
};

/* The plan must have a rule. */
void sample_create(struct sample *sample, const struct plan *plan);

/* Has each process post each of its queries, and the resolver answer it. */
void sample_ask(struct sample *sample);

void sample_remove(struct sample *sample);

#endif
