#include "harness/process/silence.h"

#include <sys/stat.h>

#include "common/clock.h"
#include "harness/util/files.h"

/* No client's timeout is shorter than this. */
#define SHORTEST_WAIT (150 * MILLISECOND)

enum {
    CURL_TIMED_OUT = 28,
    TIMEOUT_TIMED_OUT = 124,
};

static bool has_failed(const struct service *service)
{
    struct ending ending = service->drive.ending;

    FOR_EACH (code, service->plan->expect.exit_codes)
        if (*code == ending.code)
            return false;
    return service->drive.has_ended &&
           (ending.type != ENDED_BY_EXIT || ending.code != service->plan->baseline_code);
}

static bool has_waited(const struct service *service)
{
    const struct run *baseline = service->baseline;

    return baseline && service->run->server.drive_duration > SHORTEST_WAIT;
}

static bool says_timed_out(const struct output *output, const struct output *usual)
{
    static const char *const phrases[] = {"timed out",           "timeouterror",
                                          "timeout was reached", "deadline exceeded",
                                          "deadline_exceeded",   "readtimeout"};

    for (size_t i = 0; output->text && i < COUNT_OF(phrases); i++)
        if (strcasestr(output->text, phrases[i]) &&
            !(usual->text && strcasestr(usual->text, phrases[i])))
            return true;
    return false;
}

bool silence_was_reported(const struct service *service)
{
    struct ending ending = service->drive.ending;

    if (!has_failed(service))
        return false;
    if (ending.type == ENDED_BY_EXIT &&
        (ending.code == CURL_TIMED_OUT || ending.code == TIMEOUT_TIMED_OUT))
        return true;
    return has_waited(service) &&
           says_timed_out(&service->drive.outputs[1], &service->baseline->err);
}

uint64_t silence_count_sockets(const struct state *state)
{
    uint32_t processes = state_process_count(state);
    uint64_t count = 0;
    struct stat file;

    for (uint32_t i = 0; i < processes; i++) {
        const struct state_process *process = &state->run->processes[i];
        const char *folder = format("/proc/%d/fd", process->pid);
        text_list names = state_is_running(process) ? folder_names(folder) : (text_list){0};

        FOR_EACH (name, names)
            count += stat(format("%s/%s", folder, *name), &file) == 0 && S_ISSOCK(file.st_mode);
    }
    return count;
}

/* A server that works closes its end of a connection once the client has gone. */
bool silence_left_a_connection(const struct service *service)
{
    return has_failed(service) && has_waited(service) &&
           service->run->server.drive_duration >
               service->baseline->server.drive_duration + SHORTEST_WAIT &&
           service->run->server.open_sockets > service->baseline->server.open_sockets;
}
