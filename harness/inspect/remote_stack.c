#include "harness/inspect/remote_stack.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ptrace.h>

#include "common/python.h"
#include "harness/util/files.h"
#include "harness/util/processes.h"

enum {
    NULL_ADDRESSES = 1 << 12
};

/* Copies memory from the process, with zeros for whatever cannot be read. */
static const char *fetch(const struct python_reader *python, const char *address, size_t size)
{
    int memory = open(format("/proc/%d/mem", python->process), O_RDONLY | O_CLOEXEC);
    char *copy = allocate(size);

    pread_all(memory, copy, size, (off_t)address);
    close_file(&memory);
    return copy;
}

static const char *state_of(const struct python_roots *roots, pid_t process, pid_t thread)
{
    for (int i = 0; i < PYTHON_THREADS; i++)
        if (thread == (i ? roots->threads[i].id : process))
            return (const char *)roots->threads[i].state; // NOLINT(performance-no-int-to-ptr)
    return NULL;
}

/*
 * Appends a thread's Python frames, innermost first. The journal only knows the interpreter's state
 * for threads that have called CUDA from Python.
 */
static void remote_python_frames(const struct journal_header *journal, pid_t process, pid_t thread,
                                 frame_list *frames)
{
    struct python_reader python = {python_layout_of(COPY_FIELD(journal->python_version)),
                                   journal->python.code_type, fetch, process};
    const char *state = state_of(&journal->python, process, thread);
    const char *frame = python.layout && state ? python_first_frame(&python, state) : NULL;
    struct python_frame found;

    for (int i = 0; frame && i < MAX_FRAMES; i++, frame = python_next_frame(&python, frame))
        if (python_read_frame(&python, frame, &found))
            PUSH(*frames, (struct frame){
                              .function = format("%s", found.text),
                              .file = format("%s", found.text + strlen(found.text) + 1),
                              .line = found.line,
                              .is_python = true,
                          });
}

struct unwinding {
    struct remote *remote;
    struct remote_stack stack;
    int depth;
    bool starts_again; /* A signal's frame has given new registers. */
};

/* Separate debug files are of no help in unwinding. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum,
        (void)found;
    return -1;
}

/*
 * libdw gets the thread's registers and memory from the next three functions. Its own would leave
 * the signature in a return address, and could only start where the thread stands.
 */
static pid_t next_thread(Dwfl *session, void *remote, void **thread_data)
{
    bool is_first = !*thread_data;

    (void)session;
    *thread_data = remote;
    return is_first ? ((struct remote *)remote)->thread : 0;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *remote)
{
    (void)session;
    errno = 0;
    *word = arch_unsigned_address(
        (uint64_t)ptrace(PTRACE_PEEKDATA, ((struct remote *)remote)->thread, address, NULL));
    return !errno;
}

static bool set_registers(Dwfl_Thread *thread, void *remote)
{
    const struct arch_registers *registers = &((struct remote *)remote)->registers;

    dwfl_thread_state_register_pc(thread, registers->pc);
    return dwfl_thread_state_registers(thread, 0, registers->count, registers->values);
}

int remote_open(struct remote *remote, const struct state *state, uint32_t index)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debug_file};
    static const Dwfl_Thread_Callbacks thread_callbacks = {.next_thread = next_thread,
                                                           .memory_read = read_word,
                                                           .set_initial_registers = set_registers};

    remote->process = live_thread(state->run->processes[index].pid);
    remote->session = must_exist(dwfl_begin(&callbacks));
    journal_attach(&remote->journal, state->folder, index);

    int reason = dwfl_linux_proc_report(remote->session, remote->process);
    dwfl_report_end(remote->session, NULL, NULL);
    if (!reason &&
        !dwfl_attach_state(remote->session, NULL, remote->process, &thread_callbacks, remote))
        reason = ESRCH;
    return reason < 0 ? ESRCH : reason;
}

void remote_close(struct remote *remote)
{
    journal_detach(&remote->journal);
    dwfl_end(remote->session);
}

/* True if these are only the frames of libgcc's unwinder, and of what that has called. */
static bool are_in_unwinder(const frame_list *frames)
{
    return frames->count && frame_is_unwinders(&frames->items[frames->count - 1]);
}

struct frame remote_frame_at(struct remote *remote, uint64_t address)
{
    Dwarf_Addr bias = 0;
    Dwfl_Module *module = dwfl_addrmodule(remote->session, address);
    const char *path = module && dwfl_module_getelf(module, &bias)
                           ? dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
                           : NULL;

    return (struct frame){.module = starts_with(path, "/") ? format("%s", path) : NULL,
                          .offset = address - bias};
}

static int add_frame(Dwfl_Frame *frame, void *data)
{
    struct unwinding *unwinding = data;
    struct remote *remote = unwinding->remote;
    Dwarf_Addr address = 0;
    bool is_exact = false;

    unwinding->starts_again = arch_read_interrupted(remote->thread, frame, &remote->registers);
    if (unwinding->starts_again || !dwfl_frame_pc(frame, &address, &is_exact))
        return DWARF_CB_ABORT;
    if (is_exact)
        PUSH(unwinding->stack.interrupted, address);

    struct frame found = remote_frame_at(remote, address - !is_exact);
    bool is_injector = frame_in_module(&found, "libcufault_inject.so");
    unwinding->stack.starts_in_a_file |= !unwinding->depth && found.module;
    /* A stack that overflows mostly does so in the unwinder, which the injector has called. */
    if (is_injector && are_in_unwinder(&unwinding->stack.frames))
        unwinding->stack.frames.count = 0;
    if (found.module && !is_injector)
        PUSH(unwinding->stack.frames, found);
    return ++unwinding->depth < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

struct remote_stack remote_unwind(struct remote *remote, pid_t thread)
{
    struct unwinding unwinding = {.remote = remote};

    remote->thread = thread;
    unwinding.starts_again = arch_read_registers(thread, &remote->registers);
    /* A call through a null pointer leaves nothing to unwind, so this starts at the call. */
    if (unwinding.starts_again && remote->registers.pc < NULL_ADDRESSES) {
        unwinding.stack.is_null_call = true;
        PUSH(unwinding.stack.interrupted, remote->registers.pc);
        arch_step_back(thread, &remote->registers);
    }
    for (int i = 0; unwinding.starts_again && i < MAX_FRAMES; i++) {
        unwinding.starts_again = false;
        dwfl_getthread_frames(remote->session, thread, add_frame, &unwinding);
    }
    if (remote->journal.file >= 0)
        remote_python_frames(&remote->journal.header, remote->process, thread,
                             &unwinding.stack.frames);
    return unwinding.stack;
}

frame_list remote_symbolize(const frame_list *frames, struct symbolizer *symbolizer)
{
    frame_list named = {0};

    FOR_EACH (frame, *frames) {
        if (frame->is_python)
            PUSH(named, *frame);
        else
            symbolize(symbolizer, frame->module, frame->offset, &named);
    }
    return named;
}
