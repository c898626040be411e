/* Unwinds the threads of a process of the run, which the calling thread has stopped with ptrace. */
#ifndef CUFAULT_HARNESS_INSPECT_REMOTE_STACK_H
#define CUFAULT_HARNESS_INSPECT_REMOTE_STACK_H

#include <elfutils/libdwfl.h>

#include "harness/arch/arch.h"
#include "harness/state/journal_reader.h"
#include "harness/state/state.h"

struct remote {
    pid_t process;
    Dwfl *session;
    struct journal journal;
    pid_t thread; /* This thread is being unwound, from these registers. */
    struct arch_registers registers;
};

struct remote_stack {
    frame_list frames; /* The native ones have only a module and an offset. Python's come last. */
    number_list interrupted; /* The thread stands at these addresses, or met a signal there. */
    /* It is false if the thread is in code that was generated at run time. */
    bool starts_in_a_file;
    bool is_null_call; /* The thread has called a null pointer. The frames start at that call. */
};

/* Returns 0 or an errno. Close it either way, and do not move it before that. */
int remote_open(struct remote *remote, const struct state *state, uint32_t index);
void remote_close(struct remote *remote);

/* Returns the file and offset of an address. The frame has no module if the code is in no file. */
struct frame remote_frame_at(struct remote *remote, uint64_t address);

struct remote_stack remote_unwind(struct remote *remote, pid_t thread);

/* Returns the same frames in source terms. */
frame_list remote_symbolize(const frame_list *frames, struct symbolizer *symbolizer);

#endif
