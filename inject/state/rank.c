#include "inject/state/rank.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/proc.h"

/* The rank is in `variable`. A change of `witness` shows that a launcher has just set it. */
struct source {
    const char *variable, *witness;
};

/*
 * Of the sources that were set in the same step, the first counts. A bare RANK comes late because
 * containers often have one for the node. A batch script's SLURM_PROCID, which is always 0 and has
 * no step, comes last.
 */
static const struct source sources[RANK_SOURCES] = {
    {"RANK", "TORCHELASTIC_RUN_ID"},   {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK"},
    {"PMIX_RANK", "PMIX_RANK"},        {"PMI_RANK", "PMI_RANK"},
    {"SLURM_PROCID", "SLURM_STEP_ID"}, {"RANK", "RANK"},
    {"SLURM_PROCID", "SLURM_PROCID"},
};

enum {
    LONGEST_SETTING = 127 /* So much of a NAME=value text is compared. */
};

static int rank_of(unsigned source)
{
    const char *text = source < RANK_SOURCES ? getenv(sources[source].variable) : NULL;
    char *end = NULL;
    long rank = text ? strtol(text, &end, 10) : -1;

    return rank >= 0 && rank <= INT_MAX && end != text && !*end ? (int)rank : NO_RANK;
}

/* Returns false, so that proc_find() goes on to the next setting. */
static bool mark_setting(const char *setting, void *data)
{
    struct rank_evidence *evidence = data;

    for (int i = 0; i < RANK_SOURCES; i++) {
        size_t length = strlen(sources[i].witness);

        if (strncmp(setting, sources[i].witness, length) == 0 && setting[length] == '=')
            evidence->marks[i] =
                (uint32_t)hash_bytes(HASH_START, setting, strnlen(setting, LONGEST_SETTING)) << 1 |
                1;
    }
    return false;
}

static struct rank_evidence own_evidence(void)
{
    struct rank_evidence evidence = {.source = RANK_SOURCES};

    for (char **setting = environ; setting && *setting; setting++)
        mark_setting(*setting, &evidence);
    return evidence;
}

/* Reads the environment that a process outside the run started with. False if it is not allowed. */
static bool read_evidence(int pid, struct rank_evidence *evidence)
{
    char path[32];
    char setting[LONGEST_SETTING + 1];

    snprintf(path, sizeof path, "/proc/%d/environ", pid);
    return proc_find(path, '\0', setting, sizeof setting, mark_setting, evidence) == 0;
}

/* The first source that gives a rank and was different `before`, or RANK_SOURCES. */
static unsigned first_changed(const struct rank_evidence *now, const struct rank_evidence *before)
{
    unsigned source = 0;

    while (source < RANK_SOURCES &&
           (!now->marks[source] || now->marks[source] == before->marks[source] ||
            rank_of(source) == NO_RANK))
        source++;
    return source;
}

static unsigned first_set(const struct rank_evidence *now)
{
    return first_changed(now, &(struct rank_evidence){0});
}

static bool sources_disagree(const struct rank_evidence *now)
{
    int first = rank_of(first_set(now));

    for (unsigned source = 0; source < RANK_SOURCES; source++)
        if (now->marks[source] && rank_of(source) != NO_RANK && rank_of(source) != first)
            return true;
    return false;
}

/* Goes up to the first ancestor that had other values. The launcher may have started cufault. */
static unsigned ask_ancestors(const struct rank_evidence *now)
{
    for (int pid = getppid(); pid > 0; pid = proc_status(pid).parent) {
        struct rank_evidence before = {0};

        if (!read_evidence(pid, &before))
            break;

        unsigned source = first_changed(now, &before);
        if (source < RANK_SOURCES)
            return source;
    }
    return RANK_SOURCES;
}

/* With no new value to go by, the source that counted before still does. */
static void follow(struct state_process *process, struct rank_evidence now,
                   const struct rank_evidence *before)
{
    now.source = first_changed(&now, before);
    if (now.source == RANK_SOURCES)
        now.source = rank_of(before->source) != NO_RANK ? before->source : first_set(&now);
    process->rank_evidence = now;
    process->rank = rank_of(now.source);
}

void rank_begin(struct state_process *process, const struct state_process *starter)
{
    struct rank_evidence now = own_evidence();
    struct rank_evidence before = starter ? starter->rank_evidence : now;

    if (!starter && sources_disagree(&now))
        before.source = ask_ancestors(&now);
    follow(process, now, &before);
}

void rank_update(struct state_process *process)
{
    follow(process, own_evidence(), &process->rank_evidence);
}
