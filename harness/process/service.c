#include "harness/process/service.h"

#include "common/clock.h"
#include "common/sizes.h"
#include "common/state/cards.h"
#include "harness/process/silence.h"
#include "harness/process/stop.h"

#define QUIET_LINE (500 * MILLISECOND) /* after which a line with no end is searched too */
#define SEARCH_TIME (100 * MILLISECOND)
#define TIME_TO_ADVISE (30 * SECOND)
#define DRIVE_GRACE (5 * SECOND) /* for which a drive may outlive a server that has failed */

enum {
    LONGEST_LINE = 8 << 10,
    MOST_SETTLING = 10, /* times `stop.settle`, for memory that keeps changing */
};

struct service service_begin(const struct plan *plan, struct run *run, const struct run *baseline,
                             bool quiet)
{
    run->server.is_server = plan->server.ready.text != NULL;
    return (struct service){
        .plan = plan,
        .run = run,
        .baseline = baseline,
        .quiet = quiet,
        .phase = run->server.is_server ? SERVICE_STARTING : SERVICE_NONE,
        .phase_began = now(),
        .last_change = now(),
        .drive = NO_DRIVE,
    };
}

static void enter(struct service *service, enum service_phase phase)
{
    service->phase = phase;
    service->phase_began = service->last_change = now();
}

/* For how long the figure has been what it is. */
static uint64_t time_unchanged(struct service *service, uint64_t figure)
{
    if (figure != service->last_seen)
        service->last_change = now();
    service->last_seen = figure;
    return now() - service->last_change;
}

/*
 * Line by line, and only for a moment, as a pattern may take long. A progress bar ends its lines
 * with a carriage return. Half a line may match with half a port number, so it has to wait.
 */
static text_list search(const struct pattern *pattern, const struct output *output,
                        size_t *searched, bool is_quiet)
{
    uint64_t deadline = now() + SEARCH_TIME;
    text_list groups = {0};
    char line[LONGEST_LINE];

    while (!groups.count && *searched < output->size && now() < deadline) {
        const char *start = output->text + *searched;
        size_t length = strcspn(start, "\r\n");

        if (!start[length] && !is_quiet)
            break;
        *(char *)mempcpy(line, start, least(length, sizeof line - 1)) = '\0';
        groups = pattern_groups(pattern, line);
        if (!start[length])
            break;
        *searched += length + 1;
    }
    return groups;
}

text_list service_find_ready(struct service *service)
{
    struct output *outputs[] = {&service->run->out, &service->run->err};
    bool is_quiet = time_unchanged(service, outputs[0]->size + outputs[1]->size) > QUIET_LINE;
    text_list groups = {0};

    for (int i = 0; i < 2 && !groups.count && service->phase == SERVICE_STARTING; i++)
        groups = search(&service->plan->server.ready, outputs[i], &service->searched[i], is_quiet);
    return groups;
}

static void advise(struct service *service)
{
    if (service->has_advised || now() - service->phase_began < TIME_TO_ADVISE)
        return;
    service->has_advised = true;
    fprintf(stderr,
            "cufault: still waiting for the server to print a match of '%s'; it has to flush that "
            "line, as its output is a pipe\n",
            service->plan->server.ready.text);
}

static bool await_ready(struct service *service, bool lives, struct error *error)
{
    text_list groups = service_find_ready(service);
    text_list variables = {0};

    if (!groups.count) {
        service->phase = lives ? SERVICE_STARTING : SERVICE_NONE;
        advise(service);
        return true;
    }
    service->run->server.was_ready = true;
    state_announce_ready(service->state);
    enter(service, service->plan->server.drive ? SERVICE_DRIVING : SERVICE_SETTLING);
    PUSH(variables, format("CUFAULT_READY=%s", groups.items[0]));
    for (size_t i = 1; i < groups.count; i++)
        PUSH(variables, format("CUFAULT_READY_%zu=%s", i, groups.items[i]));
    return service->phase != SERVICE_DRIVING ||
           drive_start(&service->drive, service->plan, &variables, service->quiet, error);
}

/* A client that keeps trying to reach a dead server would turn its crash into a hang. */
static bool follow_drive(struct service *service, bool lives, struct error *error)
{
    const struct ending *ending = &service->run->ending;
    bool has_failed = !lives && (ending->type != ENDED_BY_EXIT || ending->code);

    if (!drive_follow(&service->drive, error))
        return false;
    if (service->drive.has_ended ||
        (time_unchanged(service, has_failed) > DRIVE_GRACE && has_failed)) {
        drive_dismiss(&service->drive);
        service->run->server.drive_duration = now() - service->phase_began;
        service->run->server.was_silent = lives && silence_was_reported(service);
        enter(service, SERVICE_SETTLING);
    }
    return true;
}

static void ask_to_stop(struct service *service)
{
    stop_processes(service->state, service->plan->server.stop_signal);
    service->run->server.was_asked_to_stop = true;
    enter(service, SERVICE_STOPPING);
}

static void settle(struct service *service)
{
    const struct state_run *shared = service->state->run;
    uint64_t figure = (uint64_t)state_device_bytes(shared) + card_usage(shared, HOST_CARD).held;
    uint64_t wanted = service->plan->server.settling;

    if (time_unchanged(service, figure) > wanted ||
        (now() - service->phase_began) / MOST_SETTLING > wanted) {
        service->run->server.open_sockets = silence_count_sockets(service->state);
        service->run->server.was_silent |= silence_left_a_connection(service);
        enter(service, SERVICE_SETTLED);
    }
}

bool service_follow(struct service *service, bool lives, struct error *error)
{
    if (service->phase == SERVICE_STARTING)
        return await_ready(service, lives, error);
    if (service->phase == SERVICE_DRIVING)
        return follow_drive(service, lives, error);
    if (!lives)
        service->phase = SERVICE_NONE;
    if (service->phase == SERVICE_SETTLED)
        ask_to_stop(service);
    if (service->phase == SERVICE_SETTLING)
        settle(service);
    return true;
}

bool service_is_overdue(const struct service *service)
{
    return service->phase == SERVICE_STOPPING &&
           now() - service->phase_began > service->plan->server.patience;
}

void service_dismiss(struct service *service)
{
    drive_dismiss(&service->drive);
    service->phase = SERVICE_NONE;
}

/* A master may stop its workers with another signal. A shell passes one on as 128 and its number.
 */
static void excuse(struct ending *ending, int stop_signal)
{
    int signal = ending->type == ENDED_BY_EXIT ? ending->code - 128 : ending->code;

    if (signal == stop_signal || is_dismissal(signal) || ending->type == ENDED_BY_HARNESS ||
        ending->type == ENDED_UNSEEN)
        *ending = (struct ending){ENDED_ON_REQUEST, 0};
}

void service_conclude(const struct service *service)
{
    struct run *run = service->run;
    int signal = service->plan->server.stop_signal;

    if (!run->server.is_server)
        return;
    run->server.ending = run->ending;
    run->server.was_driven = service->drive.has_ended;
    if (run->server.was_asked_to_stop)
        excuse(&run->server.ending, signal);
    FOR_EACH (process, run->processes)
        if (process->was_asked_to_stop)
            excuse(&process->ending, signal);
    run->ending = run->server.was_driven ? service->drive.ending : run->server.ending;
}
