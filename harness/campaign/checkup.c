#include "harness/campaign/checkup.h"

#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/calls/statuses.h"
#include "common/proc.h"
#include "common/sizes.h"
#include "harness/campaign/single.h"
#include "harness/process/debugger.h"
#include "harness/process/environment.h"
#include "harness/verdict/message.h"

#define REINSTALL "install cufault again, and keep its bin and lib folders side by side"
#define OR_SIMULATE "; with no GPU, use --backend sim"

enum {
    LEAST_STATE_ROOM = 16 << 20,
    OLDEST_TESTED_DRIVER = 13000,
};

struct visit {
    enum backend backend;
    const char *probe;
    struct state state; /* whose folder takes the logs */
    struct report described;
    diagnosis_list diagnoses;
};

static bool say(struct visit *visit, enum health health, const char *text, const char *remedy)
{
    struct diagnosis *diagnosis = &visit->diagnoses.items[visit->diagnoses.count - 1];

    *diagnosis = (struct diagnosis){diagnosis->subject, health, text, remedy};
    return health != HEALTH_BAD;
}

static bool check_installation(struct visit *visit, struct error *error)
{
    static const char *const parts[] = {"libcufault_inject.so",      "cufault-tenant",
                                        "sim/libcuda.so.1",          "sim/libcudart.so.13",
                                        "no-cache/sitecustomize.py", "cufault-probe"};
    const char *path = NULL;

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!find_installed(parts[i], &path, error))
            return say(visit, HEALTH_BAD, error->message, REINSTALL);
        if (access(path, starts_with(parts[i], "cufault-") ? X_OK : R_OK) != 0)
            return say(
                visit, HEALTH_BAD, format("cannot use %s: %m", path),
                "let this user read and run it, on a file system that is not mounted noexec");
    }
    visit->probe = path;
    return say(
        visit, HEALTH_GOOD,
        format("cufault " CUFAULT_VERSION ", with %.*s", (int)(file_name(path) - path - 1), path),
        NULL);
}

static bool check_state(struct visit *visit, struct error *error)
{
    static const char remedy[] = "make room in /dev/shm (docker run --shm-size=256m), or set "
                                 "TMPDIR to a folder that you can write";
    struct plan plan;
    struct statvfs info = {0};

    plan_default(&plan);
    if (!state_create(&visit->state, NULL, &plan, false, error))
        return say(visit, HEALTH_BAD, error->message, remedy);
    statvfs(visit->state.folder, &info);

    const char *folder = visit->state.folder;
    uint64_t room = info.f_bavail * info.f_frsize;
    bool is_short = info.f_blocks && room < LEAST_STATE_ROOM;
    return say(visit, is_short ? HEALTH_LIMITED : HEALTH_GOOD,
               format("in %.*s, with %s free", (int)(file_name(folder) - folder - 1), folder,
                      format_size(room)),
               is_short ? remedy : NULL);
}

/* As `cufault run` would. */
static bool try_probe(const struct visit *visit, const char *argument, const char *rest,
                      struct report *report, struct error *error)
{
    const char *text =
        format("{backend: %s, timeout: 2m, env: {" TENANT_DRIVER_VARIABLE ": libcuda.so.1}, %s}",
               backend_names[visit->backend], rest);
    struct plan *plan = NEW(struct plan);
    const char *const command[] = {visit->probe, argument, NULL};

    return plan_parse("doctor", text, strlen(text), plan, error) &&
           campaign_run(
               &(struct campaign){"cufault", command, plan, visit->state.folder, .quiet = true},
               report, error);
}

static text_list facts(const struct visit *visit, const char *key)
{
    text_list lines = split(output_tail(&visit->described.evidence.run->out), '\n');
    text_list values = {0};

    FOR_EACH (line, lines)
        if (starts_with(*line, format("%s ", key)))
            PUSH(values, *line + strlen(key) + 1);
    return values;
}

/* -1 if the probe did not get that far. */
static int64_t number(const struct visit *visit, const char *key)
{
    text_list values = facts(visit, key);
    return values.count ? strtoll(values.items[0], NULL, 10) : -1;
}

static const char *last_words(const struct report *report)
{
    const struct evidence *evidence = &report->evidence;
    const char *message = evidence->run ? error_message(evidence) : NULL;

    if (message || !report->verdict.doubts.count)
        return message ? message : verdict_outcome_text(&report->verdict);
    return report->verdict.doubts.items[0];
}

static bool check_injector(struct visit *visit, struct error *error)
{
    static const char remedy[] =
        "unset LD_PRELOAD, or " REINSTALL
        "; a package needs a glibc no older than the one it was built with";

    if (!try_probe(visit, "describe", "profile: true, baseline: {run: false}", &visit->described,
                   error))
        return say(visit, HEALTH_BAD, error->message, remedy);

    const struct run *run = visit->described.evidence.run;
    if (!run->processes.count)
        return say(visit, HEALTH_BAD,
                   format("it did not enter a program: %s", last_words(&visit->described)), remedy);
    return say(visit, HEALTH_GOOD, "it enters a program", NULL);
}

static bool check_driver(struct visit *visit, struct error *error)
{
    text_list failure = facts(visit, "unloadable");
    int version = (int)number(visit, "version");
    const char *text =
        format("%s, for CUDA %d.%d", visit->backend == BACKEND_SIM ? "simulated" : "libcuda.so.1",
               version / 1000, version % 1000 / 10);

    (void)error;
    if (version < 0)
        return say(visit, HEALTH_BAD,
                   failure.count ? failure.items[0] : last_words(&visit->described),
                   "install NVIDIA's driver, or start the container with --gpus all" OR_SIMULATE);
    if (version && version < OLDEST_TESTED_DRIVER)
        return say(visit, HEALTH_LIMITED, text,
                   "cufault is tested with drivers for CUDA 13, from 580 on");
    return say(visit, HEALTH_GOOD, version ? text : "libcuda.so.1", NULL);
}

static const char *remedy_for(int64_t status)
{
    enum {
        STUB_LIBRARY = 34,
        NO_DEVICE = 100,
        NOT_READY = 802,
        MISMATCH = 803,
        NOT_COMPATIBLE = 804
    };
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");

    switch (status) {
    case STUB_LIBRARY:
        return "take the toolkit's stubs folder out of LD_LIBRARY_PATH";
    case 0:
    case NO_DEVICE:
        return visible ? format("CUDA_VISIBLE_DEVICES is '%s'; unset it, or name a card", visible)
                       : "ask the scheduler or the container for a GPU (--gres=gpu:1, --gpus "
                         "all)" OR_SIMULATE;
    case NOT_READY:
        return "start nvidia-fabricmanager";
    case MISMATCH:
    case NOT_COMPATIBLE:
        return "libcuda.so.1 and the kernel's module differ: reboot after an upgrade, or remove "
               "the container's cuda-compat package";
    default:
        return "see whether nvidia-smi works, and whether this user can open "
               "/dev/nvidia*" OR_SIMULATE;
    }
}

static bool check_gpu(struct visit *visit, struct error *error)
{
    int64_t init = number(visit, "init");
    const struct status *status = status_by_code(API_DRIVER, (int)init);
    text_list cards = facts(visit, "card");

    (void)error;
    if (init || !cards.count)
        return say(visit, HEALTH_BAD,
                   init ? format("cuInit gave status %" PRId64 " (%s)", init,
                                 status ? status->text : "see cuda.h")
                        : "there is none",
                   remedy_for(init));
    if (number(visit, "free") < 0)
        return say(visit, HEALTH_BAD, format("no context starts on %s", cards.items[0]),
                   "look in nvidia-smi for a process that has filled the card, or has it in "
                   "exclusive mode");
    return say(visit, HEALTH_GOOD,
               format("%s; %s free%s", join(&cards, "; "),
                      format_size((uint64_t)number(visit, "free")),
                      cards.count > 1 ? " on the first" : ""),
               NULL);
}

static bool check_fault(struct visit *visit, struct error *error)
{
    static const char remedy[] = "try again with no LD_PRELOAD, and with no other tool that "
                                 "intercepts CUDA, such as a profiler or a GPU sharing layer";
    struct report report;

    if (!try_probe(visit, "leak", "faults: [{call: alloc, nth: 2}]", &report, error))
        return say(visit, HEALTH_BAD, error->message, remedy);

    const remark_list *findings = &report.verdict.findings;
    if (!report.evidence.run || !run_faults_fired(report.evidence.run))
        return say(visit, HEALTH_BAD, format("no fault fired: %s", last_words(&report)), remedy);
    if (findings->count != 1 || !same(findings->items->kind, "leak") ||
        findings->items->bytes != PROBE_BYTES)
        return say(visit, HEALTH_BAD,
                   format("a fault fired, but the verdict is wrong: %s", report_headline(&report)),
                   remedy);
    return say(
        visit, HEALTH_GOOD,
        format("a fault fired, and the planted leak of %s was found", format_size(PROBE_BYTES)),
        NULL);
}

static struct diagnosis check_debugging(void)
{
    struct error error;
    char scope[8];

    proc_read("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof scope);
    if (*scope == '3' || (*scope == '2' && geteuid()))
        return (struct diagnosis){"debugging", HEALTH_LIMITED,
                                  "ptrace is forbidden, so --gdb fails and a hang shows no stacks",
                                  "set kernel.yama.ptrace_scope to 1"};
    if (!debugger_check(&error))
        return (struct diagnosis){"debugging", HEALTH_LIMITED, error.message,
                                  "install gdb, if you want that option"};
    return (struct diagnosis){"debugging", HEALTH_GOOD, "gdb is there for --gdb", NULL};
}

diagnosis_list checkup(enum backend backend)
{
    static const struct {
        const char *subject;
        bool (*check)(struct visit *visit, struct error *error);
    } steps[] = {
        {"files", check_installation}, {"run state", check_state}, {"injector", check_injector},
        {"driver", check_driver},      {"GPU", check_gpu},         {"self-test", check_fault}};
    struct visit visit = {.backend = backend};
    struct error error;
    bool is_well = true;

    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        PUSH(visit.diagnoses,
             (struct diagnosis){steps[i].subject, HEALTH_UNTRIED, "not tried", NULL});
        is_well = is_well && steps[i].check(&visit, &error);
    }
    state_remove(&visit.state);
    PUSH(visit.diagnoses, check_debugging());
    return visit.diagnoses;
}
