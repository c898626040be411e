#include "inject/fork/start.h"

#include <stdlib.h>
#include <string.h>

#include "inject/record/faults.h"
#include "inject/record/host.h"
#include "inject/record/journal.h"
#include "inject/record/questions.h"
#include "inject/record/recorder.h"
#include "inject/record/session.h"

/* A variable that the program has changed is its own business. */
static void apply_settings(const char *settings)
{
    while (*settings) {
        const char *before = strchr(settings, '=');
        const char *assignment = settings + strlen(settings) + 1;
        char *name = strndup(settings, strcspn(settings, "="));
        const char *current = name ? getenv(name) : NULL;

        if (name && (before && current ? strcmp(before + 1, current) == 0 : !before && !current))
            setenv(name, assignment + strlen(name) + 1, 1);
        free(name);
        settings = assignment + strlen(assignment) + 1;
    }
}

static bool has_called(const struct call_set *wanted)
{
    for (const struct record *record = NULL; (record = journal_next(record));)
        if (record->type == RECORD_SITE &&
            call_set_has(wanted, ((const struct site_record *)record)->call))
            return true;
    return call_set_has(wanted, CALL_cuGetProcAddress_v2);
}

/* A time counts from the start of the command. */
static bool may_have_passed(const struct recorder *recorder, const struct event *event)
{
    return event->type == EVENT_TIME || (event->type == EVENT_MARK && recorder->has_marked) ||
           (event->type == EVENT_CALL && has_called(&event->calls));
}

static bool plan_is_in_time(const struct recorder *recorder)
{
    const struct state_plan *plan = &session.run->plan;

    for (const struct state_rule *rule = plan->rules; rule < plan->rules + plan->rule_count; rule++)
        if (may_have_passed(recorder, &rule->after) || may_have_passed(recorder, &rule->until))
            return false;
    for (uint32_t i = 0; i < plan->memory.change_count; i++)
        if (may_have_passed(recorder, &plan->memory.changes[i].after))
            return false;
    return !(session.process->flags & PROCESS_USED_NVML) ||
           !(plan->memory.cap || plan->memory.change_count);
}

/* CUDA may be starting inside a library call, which already has its site. */
static bool sites_are_in_time(void)
{
    for (const struct record *record = NULL; (record = journal_next(record));) {
        if (record->type != RECORD_SITE)
            continue;
        questions_ask(journal_offset(record));
        if (!faults_catch_up((const struct site_record *)record))
            return false;
    }
    return true;
}

bool start_forked_run(struct state_run *run, const struct origin_request *request)
{
    const struct recorder *recorder = recorder_lock();
    host_admit_tracer(run->harness_pid);

    bool began =
        session_move(run) && journal_move() && plan_is_in_time(recorder) && sites_are_in_time();

    if (began)
        session.run->fork.has_begun = true;
    recorder_unlock();
    apply_settings(request->settings);
    return began;
}
