/*
 * The GPU helper is the harness's own user of the GPU. It measures the cards. With the argument
 * `occupy` it then fills them, and with `free` it also measures the free memory of each. It is a
 * process of its own so that the harness never starts CUDA, and so that the driver takes all its
 * memory back however it ends.
 */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tenant/driver.h"
#include "tenant/occupy.h"
#include "tenant/survey.h"

static void serve(const struct survey *survey)
{
    struct tenant_order order;

    while (read(STDIN_FILENO, &order, sizeof order) == sizeof order) {
        bool complete = true;

        for (int device = 0; device < survey->count; device++)
            complete &= occupy(device, &order);
        send(STDIN_FILENO, &complete, sizeof complete, MSG_NOSIGNAL);
    }
}

int main(int argc, char **argv)
{
    static struct survey survey;
    bool occupying = argc == 2 && strcmp(argv[1], "occupy") == 0;

    if (driver_start()) {
        survey_list(&survey);
        if (occupying && !lease_cards(&survey))
            return 1;
        survey_measure(&survey, occupying || (argc == 2 && strcmp(argv[1], "free") == 0));
    }
    if (send(STDIN_FILENO, &survey, sizeof survey, MSG_NOSIGNAL) != sizeof survey) {
        fputs("cufault-tenant: this program is only started by cufault\n", stderr);
        return 1;
    }
    if (occupying)
        serve(&survey);
    return 0;
}
