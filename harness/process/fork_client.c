#include "harness/process/fork_client.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

void fork_server_ask_for(const struct launch *launch)
{
    struct fork_server_state *state = &launch->state->run->fork_server;
    struct stat info;

    state->phase = FORK_SERVER_WANTED;
    for (size_t i = 0; i < COUNT_OF(launch->streams); i++)
        if (fstat(launch->streams[i], &info) == 0)
            state->streams[i] = (struct file_identity){info.st_dev, info.st_ino};
}

/*
 * Returns this variable's assignment in the server's environment, or its bare name if it had none.
 */
static const char *as_started(const struct fork_server *fork_server, const char *assignment)
{
    size_t length = strcspn(assignment, "=");

    for (const char *const *variable = fork_server->environment; *variable; variable++)
        if (strncmp(*variable, assignment, length + 1) == 0)
            return *variable;
    return copy_text(assignment, length);
}

/*
 * For each variable that differs, the request has the old and the new assignment, so that the
 * injector can tell whether the program has changed that variable itself.
 */
static bool fill_request(const struct fork_server *fork_server, const struct launch *launch,
                         struct fork_request *request)
{
    char *end = request->settings;

    for (const char *const *variable = launch->environment; *variable; variable++) {
        const char *before = as_started(fork_server, *variable);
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

bool fork_server_fork(const struct fork_server *fork_server, struct reaper *reaper,
                      const struct launch *launch, bool is_beside_others)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct fork_request *request = NEW(struct fork_request);

    launch->state->run->fork.kept_files_from = fork_server->started_at;
    launch->state->run->fork.kept_files_until = is_beside_others ? fork_server->stopped_at : 0;
    snprintf(address.sun_path, sizeof address.sun_path, FORK_SERVER_SOCKET_FORMAT,
             fork_server->state.folder);
    reaper->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    return reaper->socket >= 0 && fill_request(fork_server, launch, request) &&
           connect(reaper->socket, (struct sockaddr *)&address, sizeof address) == 0 &&
           fork_request_send(reaper->socket, request, launch->streams);
}

void fork_server_dismiss(struct fork_server *fork_server)
{
    reaper_dismiss(&fork_server->reaper, &fork_server->state);
    state_remove(&fork_server->state);
}
