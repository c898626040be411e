/*
 * Notes where a thread is at even steps of the wall clock, running or asleep. It needs no access to
 * performance counters, which containers and virtual machines seldom give.
 */
#ifndef CUFAULT_BENCH_SAMPLER_CUH
#define CUFAULT_BENCH_SAMPLER_CUH

#include <link.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <vector>

static const size_t MOST_SAMPLES = 1 << 16; /* between two savings */

struct code {
    const char *file; /* empty for the program */
    uintptr_t base, start, end;
    bool is_system; /* its time counts for its caller */
};

struct sample {
    const code *module; /* or nullptr */
    uintptr_t address;
    int weight; /* a thread that is kept from its core gets one signal for many steps */
    bool in_kernel;
};

static long sampling_period; /* in microseconds; 0 for none */
static std::vector<code> codes;
static sample samples[MOST_SAMPLES];
static std::atomic<size_t> sample_count;

static void sampler_require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "sampler: cannot %s\n", what);
        exit(1);
    }
}

static int list_code(dl_phdr_info *module, size_t, void *)
{
    bool is_system = false;

    for (const char *name : {"/libc.so", "/libpthread.so", "/libgcc_s.so", "/ld-linux", "vdso"})
        is_system = is_system || strstr(module->dlpi_name, name);
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            codes.push_back(
                {module->dlpi_name, module->dlpi_addr, start, start + segment->p_memsz, is_system});
    }
    return 0;
}

static const code *code_at(uintptr_t address)
{
    for (const code &module : codes)
        if (module.start <= address && address < module.end)
            return &module;
    return nullptr;
}

/* A signal finds a thread after its `syscall`, or on it if the call is to be restarted. */
static bool is_at_system_call(const sample *taken)
{
    const char *at = (const char *)taken->address; /* NOLINT(performance-no-int-to-ptr) */

    if (taken->address < taken->module->start + 2 || taken->address + 2 > taken->module->end)
        return false;
    return memcmp(at - 2, "\x0f\x05", 2) == 0 || memcmp(at, "\x0f\x05", 2) == 0;
}

/* Passes the handler's frames, then the system's, and stops at the first other. */
static _Unwind_Reason_Code visit_frame(_Unwind_Context *frame, void *data)
{
    sample *taken = (sample *)data;
    int was_interrupted;
    uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);

    if (!was_interrupted && !taken->address)
        return _URC_NO_REASON;
    taken->address = was_interrupted ? address : address - 1;
    taken->module = code_at(taken->address);
    if (was_interrupted && taken->module)
        taken->in_kernel = is_at_system_call(taken);
    return taken->module && taken->module->is_system ? _URC_NO_REASON : _URC_NORMAL_STOP;
}

static void take_sample(int, siginfo_t *info, void *)
{
    sample taken = {nullptr, 0, 1 + info->si_overrun, false};
    size_t place = sample_count++;

    _Unwind_Backtrace(visit_frame, &taken);
    if (place < MOST_SAMPLES)
        samples[place] = taken;
}

/* Call it once the libraries are loaded, and while no thread is sampled. */
static void sampler_set_period(long microseconds)
{
    struct sigaction action = {};
    sample first = {};

    codes.clear();
    dl_iterate_phdr(list_code, nullptr);
    _Unwind_Backtrace(visit_frame, &first); /* it sets itself up, which a handler must not */
    action.sa_sigaction = take_sample;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sampler_require(sigaction(SIGPROF, &action, nullptr) == 0, "handle SIGPROF");
    sampling_period = microseconds;
}

/* For the calling thread. */
static timer_t sampler_start()
{
    timespec step = {sampling_period / 1000000, sampling_period % 1000000 * 1000};
    itimerspec steps = {step, step};
    sigevent event = {};
    timer_t timer = {};

    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGPROF;
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    if (sampling_period)
        sampler_require(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
                            timer_settime(timer, 0, &steps, nullptr) == 0,
                        "start a timer");
    return timer;
}

static void sampler_stop(timer_t timer)
{
    if (sampling_period)
        timer_delete(timer);
}

/* Moves the samples to a file, as lines of `WEIGHT IN_KERNEL OFFSET MODULE`. Returns how many. */
static size_t sampler_save(const char *path)
{
    size_t count = sample_count.exchange(0);
    FILE *file = fopen(path, "w");

    sampler_require(file, "open its file");
    sampler_require(count <= MOST_SAMPLES, "hold so many samples");
    for (const sample *taken = samples; taken < samples + count; taken++)
        fprintf(file, "%d %d %#lx %s\n", taken->weight, taken->in_kernel,
                taken->address - (taken->module ? taken->module->base : 0),
                taken->module ? taken->module->file : "");
    sampler_require(fclose(file) == 0, "write its file");
    return count;
}

#endif
