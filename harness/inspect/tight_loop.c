#include "harness/inspect/tight_loop.h"

#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "common/clock.h"
#include "harness/util/int_map.h"

/*
 * A loop may take 5,000 instructions for a lap, which is enough to print an error. One that does a
 * program's work takes longer: a lap on the GPU costs more than that, and the baseline has made its
 * laps in a fraction of the timeout.
 */
enum {
    STEPS = 20000,
    LAPS = 4,
};

/* Returns false if the thread has ended, or is waiting in the kernel at the deadline. */
static bool step(pid_t thread, uint64_t deadline)
{
    int status = 0;

    if (ptrace(PTRACE_SINGLESTEP, thread, NULL, NULL) != 0)
        return false;
    while (!waitpid(thread, &status, __WALL | WNOHANG) && now() < deadline)
        sched_yield();
    return WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP;
}

frame_list tight_loop_find(struct remote *remote, pid_t thread, uint64_t deadline)
{
    struct int_map visits = {0};
    struct arch_registers registers;
    frame_list frames = {0};

    for (int i = 0; i < STEPS && now() < deadline; i++) {
        if (!step(thread, deadline) || !arch_read_registers(thread, &registers))
            break;
        if (++*int_map_at(&visits, registers.pc) == LAPS)
            PUSH(frames, remote_frame_at(remote, registers.pc - 1));
    }
    /* Without this, the thread's next instruction would end the process with SIGTRAP. */
    ptrace(PTRACE_DETACH, thread, NULL, NULL);
    int_map_free(&visits);
    return frames;
}
