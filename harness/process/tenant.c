#include "harness/process/tenant.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/state/cards.h"
#include "harness/process/environment.h"
#include "harness/process/signals.h"
#include "harness/util/files.h"

static _Noreturn void become_tenant(const char *const *command, const text_list *environment,
                                    int socket)
{
    dup2(socket, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    execve(command[0], (char *const *)command, (char *const *)environment->items);
    _exit(127);
}

static bool launch(struct tenant *tenant, const struct plan *plan, const char *task,
                   struct error *error)
{
    const char *command[] = {NULL, plan->memory.mode == MODE_OCCUPY ? "occupy" : task, NULL};
    text_list environment = {0};
    int ends[2];

    if (!environment_for_tenant(plan, &command[0], &environment, error))
        return false;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(error, EXIT_INTERNAL, "cannot create a socket: %m");
    tenant->socket = ends[0];
    tenant->pid = fork_dependant();
    if (tenant->pid == 0)
        become_tenant(command, &environment, ends[1]);
    close(ends[1]);
    return tenant->pid > 0 || FAIL(error, EXIT_INTERNAL, "cannot start a process: %m");
}

static bool receive(const struct tenant *tenant, void *message, size_t size)
{
    return TEMP_FAILURE_RETRY(read(tenant->socket, message, size)) == (ssize_t)size;
}

bool tenant_start(struct tenant *tenant, const struct plan *plan, bool needs_free_memory,
                  struct error *error)
{
    if (!launch(tenant, plan, needs_free_memory ? "free" : NULL, error))
        return false;
    if (!receive(tenant, &tenant->survey, sizeof tenant->survey))
        return FAIL(error, EXIT_INTERNAL, "the process that measures the cards has failed");
    if (plan->memory.mode != MODE_OCCUPY)
        tenant_dismiss(tenant);
    else if (tenant->survey.count && plan->backend == BACKEND_GPU)
        fprintf(stderr,
                "cufault: warning: 'mode: occupy' fills %s, and crowds out all other users\n",
                tenant->survey.count == 1 ? "the card" : "every visible card");
    return true;
}

void tenant_describe(const struct tenant *tenant, struct state_run *run)
{
    for (int device = 0; device < tenant->survey.count; device++) {
        const struct surveyed_card *surveyed = &tenant->survey.cards[device];
        struct card *card = &run->cards[card_find(run, surveyed->id)];

        card->context_bytes = surveyed->context_bytes;
        card->context_is_estimate = surveyed->is_estimate;
    }
}

bool tenant_follow_cap(const struct tenant *tenant, struct state_run *run)
{
    struct tenant_order order = {.cap = run ? card_caps(run, FIRST_DEVICE_CARD).current : 0};
    bool complete = false;

    order.starting = run && !run->started_at;
    if (!tenant->pid)
        return true;
    for (int device = 0; run && device < tenant->survey.count; device++)
        order.managed[device] =
            card_usage(run, card_find(run, tenant->survey.cards[device].id)).managed;

    bool answered = send(tenant->socket, &order, sizeof order, MSG_NOSIGNAL) == sizeof order &&
                    receive(tenant, &complete, sizeof complete);
    if (run)
        run->cap_occupied = complete ? order.cap : 0;
    return answered;
}

void tenant_dismiss(struct tenant *tenant)
{
    close_file(&tenant->socket);
    if (tenant->pid > 0)
        TEMP_FAILURE_RETRY(waitpid(tenant->pid, NULL, 0));
    tenant->pid = 0;
}
