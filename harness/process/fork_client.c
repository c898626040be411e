#include "harness/process/fork_client.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

void origin_ask_for(const struct launch *launch)
{
    struct origin_state *state = &launch->state->run->origin;
    struct stat info;

    state->phase = ORIGIN_WANTED;
    for (size_t i = 0; i < COUNT_OF(launch->streams); i++)
        if (fstat(launch->streams[i], &info) == 0)
            state->streams[i] = (struct file_identity){info.st_dev, info.st_ino};
}

/*
 * Returns this variable's assignment in the server's environment, or its bare name if it had none.
 */
static const char *as_started(const struct origin *origin, const char *assignment)
{
    size_t length = strcspn(assignment, "=");

    for (const char *const *variable = origin->environment; *variable; variable++)
        if (strncmp(*variable, assignment, length + 1) == 0)
            return *variable;
    return copy_text(assignment, length);
}

/*
 * For each variable that differs, the request has the old and the new assignment, so that the
 * injector can tell whether the program has changed that variable itself.
 */
static bool fill_request(const struct origin *origin, const struct launch *launch,
                         struct origin_request *request)
{
    char *end = request->settings;

    for (const char *const *variable = launch->environment; *variable; variable++) {
        const char *before = as_started(origin, *variable);
        size_t room = (size_t)(request->settings + sizeof request->settings - end);

        if (same(before, *variable))
            continue;
        if (strlen(before) + strlen(*variable) + 3 > room)
            return false;
        end = stpcpy(stpcpy(end, before) + 1, *variable) + 1;
    }
    return snprintf(request->folder, sizeof request->folder, "%s", launch->state->folder) <
           (int)sizeof request->folder;
}

bool origin_fork(const struct origin *origin, struct keeper *keeper, const struct launch *launch,
                 bool is_beside_others)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct origin_request *request = NEW(struct origin_request);

    launch->state->run->fork.spared_from = origin->started_at;
    launch->state->run->fork.spared_until = is_beside_others ? origin->stopped_at : 0;
    snprintf(address.sun_path, sizeof address.sun_path, ORIGIN_SOCKET_FORMAT, origin->state.folder);
    keeper->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    return keeper->socket >= 0 && fill_request(origin, launch, request) &&
           connect(keeper->socket, (struct sockaddr *)&address, sizeof address) == 0 &&
           origin_request_send(keeper->socket, request, launch->streams);
}

void origin_dismiss(struct origin *origin)
{
    if (!keeper_dismiss(&origin->keeper))
        keeper_kill_strays(&origin->state);
    state_remove(&origin->state);
}
