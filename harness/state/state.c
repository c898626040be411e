#include "harness/state/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/guard.h"
#include "common/hash.h"
#include "common/sizes.h"
#include "harness/util/escape.h"
#include "harness/util/files.h"

#define PREFIX "cufault-state-"
#define TEMPLATE PREFIX "XXXXXX"

enum {
    SECONDS_TO_LOCK = 60 /* A folder that is newer than this may be about to be locked. */
};

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void remove_if_abandoned(const char *path)
{
    int folder = open_folder(path);
    struct stat info;

    if (folder >= 0 && fstat(folder, &info) == 0 && info.st_uid == geteuid() &&
        (info.st_mode & 0777) == 0700 && info.st_mtime + SECONDS_TO_LOCK < time(NULL) &&
        flock(folder, LOCK_EX | LOCK_NB) == 0)
        state_remove_folder(path);
    close_file(&folder);
}

/* Removes this user's state folders that no harness has locked any more. */
static void folder_remove_abandoned(const char *parent)
{
    text_list names = folder_names(parent);

    FOR_EACH (name, names)
        if (starts_with(*name, PREFIX) && strlen(*name) == strlen(TEMPLATE))
            remove_if_abandoned(format("%s/%s", parent, *name));
}

static const char *run_path(const struct state *state)
{
    return format("%s/" STATE_RUN_FILE, state->folder);
}

static bool map_run_file(struct state *state)
{
    int file = open(run_path(state), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return false;

    fchmod(file, 0600);
    errno = posix_fallocate(file, 0, sizeof *state->run);
    void *run = errno ? MAP_FAILED
                      : mmap(NULL, STATE_RUN_CAPACITY, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    state->run = run == MAP_FAILED ? NULL : run;
    return state->run != NULL;
}

/* The shared lock on the folder tells other harnesses that it is in use. */
static bool create_under(struct state *state, const char *parent)
{
    state->folder = starts_with(parent, "/") ? mkdtemp(format("%s/" TEMPLATE, parent)) : NULL;
    if (!state->folder)
        return false;
    /* The umask may have taken the owner's rights too. */
    state->lock = chmod(state->folder, 0700) == 0 ? open_folder(state->folder) : -1;
    if (state->lock >= 0) {
        flock(state->lock, LOCK_SH);
        if (map_run_file(state))
            return true;
    }

    int reason = errno;
    state_remove(state);
    errno = reason;
    return false;
}

static bool create_anywhere(struct state *state, const char *home)
{
    static bool has_tidied;
    const char *parents[] = {home, "/dev/shm", getenv("TMPDIR"), "/tmp"};

    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        if (parents[i] && !has_tidied)
            folder_remove_abandoned(parents[i]);
        if (create_under(state, parents[i]))
            return has_tidied = true;
    }
    return false;
}

bool state_create(struct state *state, const char *home, const struct plan *plan, bool with_faults,
                  struct error *error)
{
    *state = (struct state){0};
    if (!create_anywhere(state, home))
        return FAIL(error, EXIT_INTERNAL,
                    "cannot create a folder in /dev/shm, $TMPDIR or /tmp: %m");
    state->run->version = STATE_VERSION;
    state->run->harness_pid = getpid();
    plan_compile(plan, with_faults, &state->run->plan);
    return true;
}

static uint64_t seal_of(const struct state_run *run)
{
    uint64_t hash = hash_mix(hash_mix(run->version, run->started_at), (uint32_t)run->harness_pid);
    uint64_t word;

    hash = hash_bytes(hash_mix(hash, run->exit_queries), &run->undo,
                      offsetof(struct undo_state, failure));
    hash = hash_bytes(hash, run->carried, sizeof run->carried);
    for (size_t offset = 0; offset < sizeof run->plan; offset += sizeof word) {
        memcpy(&word, (const char *)&run->plan + offset, sizeof word);
        hash = hash_mix(hash, word);
    }
    return hash;
}

void state_seal(struct state *state)
{
    struct state_run *run = state->run;

    run->started_at = now();
    for (uint32_t i = 0; i < run->plan.memory.change_count; i++)
        if (run->plan.memory.changes[i].after.type == EVENT_TIME)
            run->changed_at[i] = run->started_at + run->plan.memory.changes[i].after.nanoseconds;
    state->seal = seal_of(run);
    guard_mapping(run, STATE_RUN_CAPACITY);
}

static bool holds_entries(const struct state *state, uint32_t count)
{
    struct stat info;

    return count <= MAX_PROCESSES && stat(run_path(state), &info) == 0 &&
           (size_t)info.st_size >= sizeof *state->run + count * sizeof(struct state_process);
}

bool state_is_as_sealed(const struct state *state)
{
    return holds_entries(state, state->run->process_count) && seal_of(state->run) == state->seal &&
           !guard_was_needed();
}

void state_announce_ready(const struct state *state)
{
    struct state_run *run = state->run;

    for (uint32_t i = 0; i < min_u64(run->plan.memory.change_count, MAX_CHANGES); i++)
        if (run->plan.memory.changes[i].after.type == EVENT_READY)
            run->changed_at[i] = now();
    run->is_ready = true;
}

void state_remove(struct state *state)
{
    if (state->run)
        munmap(state->run, STATE_RUN_CAPACITY);
    if (state->folder) {
        state_remove_folder(state->folder);
        close_file(&state->lock);
    }
    *state = (struct state){0};
}

uint32_t state_process_count(const struct state *state)
{
    uint32_t count = state->run->process_count;

    return holds_entries(state, count) ? count : 0;
}

const char *state_process_name(const struct state_process *process)
{
    return valid_utf8(COPY_FIELD(process->name));
}

const char *state_process_alias(const struct state_process *process)
{
    return COPY_FIELD(process->alias);
}

unsigned state_process_ordinal(const struct state *state, uint32_t index, bool *namesakes)
{
    const struct state_process *table = state->run->processes;
    uint32_t count = state_process_count(state);
    unsigned ordinal = 1;

    *namesakes = false;
    for (uint32_t i = 0; i < count; i++) {
        if (i == index || table[i].rank != table[index].rank ||
            strncmp(table[i].name, table[index].name, MAX_NAME) != 0)
            continue;
        *namesakes |= (table[i].flags & PROCESS_USED_CUDA) != 0;
        ordinal += i < index;
    }
    return ordinal;
}

const char *state_running_cuda_process(const struct state *state)
{
    uint32_t count = state_process_count(state);

    for (uint32_t i = 0; i < count; i++) {
        const struct state_process *process = &state->run->processes[i];
        if ((process->flags & PROCESS_USED_CUDA) && state_is_running(process))
            return state_process_name(process);
    }
    return NULL;
}

const char *state_simulator_log(const struct state *state)
{
    return format("%s/unimplemented", state->folder);
}
