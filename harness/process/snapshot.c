#include "harness/process/snapshot.h"

#include <elfutils/libdwfl.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "common/clock.h"
#include "common/proc.h"
#include "harness/process/remote_python.h"
#include "harness/state/journal.h"

#define PATIENCE (5 * SECOND) /* for all processes together */

enum {
    STOP_TRIES = 200 /* a millisecond each: a thread may be stuck in the kernel */
};

struct visit {
    const struct state *state;
    struct snapshot *snapshot;
    uint64_t deadline;

    uint32_t index;
    pid_t process;
    Dwfl *session;
    struct journal journal;
    frame_list frames;
};

/* Separate debug files are of no help in unwinding. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum,
        (void)found;
    return -1;
}

static int add_frame(Dwfl_Frame *frame, void *data)
{
    struct visit *visit = data;
    Dwarf_Addr address = 0;
    Dwarf_Addr bias = 0;
    bool is_exact = false;

    if (!dwfl_frame_pc(frame, &address, &is_exact))
        return DWARF_CB_ABORT;
    address -= !is_exact;

    Dwfl_Module *module = dwfl_addrmodule(visit->session, address);
    const char *path = module && dwfl_module_getelf(module, &bias)
                           ? dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
                           : NULL;
    if (starts_with(path, "/") && !same(file_name(path), "libcufault_inject.so"))
        PUSH(visit->frames, (struct frame){.module = format("%s", path), .offset = address - bias});
    return visit->frames.count < MAX_FRAMES && now() < visit->deadline ? DWARF_CB_OK
                                                                       : DWARF_CB_ABORT;
}

static bool stop(struct visit *visit, pid_t thread)
{
    int status = 0;

    if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) != 0) {
        bool has_ended = errno == ESRCH;

        visit->snapshot->refusal = has_ended ? visit->snapshot->refusal : errno;
        return false;
    }
    ptrace(PTRACE_INTERRUPT, thread, NULL, NULL);
    for (int i = 0; i < STOP_TRIES && !waitpid(thread, &status, __WALL | WNOHANG); i++)
        poll(NULL, 0, 1);
    return WIFSTOPPED(status);
}

static int visit_thread(Dwfl_Thread *thread, void *data)
{
    struct visit *visit = data;
    pid_t id = dwfl_thread_tid(thread);
    char state = proc_status(id).state;

    visit->frames = (frame_list){0};
    if (state != 'Z' && stop(visit, id)) {
        dwfl_thread_getframes(thread, add_frame, visit);
        if (visit->journal.file >= 0)
            remote_python_frames(&visit->journal.header, visit->process, id, &visit->frames);
        PUSH(visit->snapshot->sightings,
             (struct sighting){visit->index, id == visit->process, state == 'R', visit->frames});
    }
    return now() < visit->deadline ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static void visit_process(struct visit *visit)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debug_file};

    visit->session = must_exist(dwfl_begin(&callbacks));
    journal_attach(&visit->journal, visit->state->folder, visit->index);

    int reason = dwfl_linux_proc_report(visit->session, visit->process);
    dwfl_report_end(visit->session, NULL, NULL);
    if (reason == EACCES || reason == EPERM)
        visit->snapshot->refusal = reason;
    if (!reason && dwfl_linux_proc_attach(visit->session, visit->process, true) == 0)
        dwfl_getthreads(visit->session, visit_thread, visit);
    journal_detach(&visit->journal);
    dwfl_end(visit->session);
}

/* Those that use CUDA come first, in case the time runs out. */
static void *visit_all(void *data)
{
    struct visit *visit = data;
    uint32_t count = state_process_count(visit->state);

    for (uint32_t i = 0; i < 2 * count && now() < visit->deadline; i++) {
        visit->index = i < count ? i : i - count;

        const struct state_process *entry = &visit->state->run->processes[visit->index];
        visit->process = entry->pid;
        if (!(entry->flags & PROCESS_USED_CUDA) == (i >= count) && state_is_running(entry))
            visit_process(visit);
    }
    return NULL;
}

/* When a thread ends, the kernel lets go of all that it traced, even of one that never stopped. */
struct snapshot snapshot_take(const struct state *state)
{
    struct snapshot snapshot = {.was_taken = true};
    struct visit visit = {state, &snapshot, .deadline = now() + PATIENCE};
    pthread_t tracer;
    int reason = pthread_create(&tracer, NULL, visit_all, &visit);

    if (reason)
        snapshot.refusal = reason;
    else
        pthread_join(tracer, NULL);
    return snapshot;
}

static struct wait wait_of(const struct sighting *sighting, struct symbolizer *symbolizer)
{
    frame_list frames = {0};

    FOR_EACH (frame, sighting->frames) {
        if (frame->is_python)
            PUSH(frames, *frame);
        else
            symbolize(symbolizer, frame->module, frame->offset, &frames);
    }

    struct wait wait = {.is_first_thread = sighting->is_first_thread, .is_busy = sighting->is_busy};
    wait.stack = stack_of_waiter(frames, &wait.call);
    return wait;
}

void snapshot_explain(const struct snapshot *snapshot, struct symbolizer *symbolizer,
                      struct run *run)
{
    run->tracing_refusal = snapshot->refusal;
    FOR_EACH (process, run->processes)
        FOR_EACH (sighting, snapshot->sightings)
            if (sighting->process == process->index && sighting->frames.count)
                PUSH(process->waits, wait_of(sighting, symbolizer));
}
