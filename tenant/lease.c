#include "tenant/lease.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    RETRY_MS = 100
};

/* A socket with an abstract name leaves no file behind, and nothing is ever sent to it. */
static bool lease(const struct surveyed_card *card)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int holder = socket(AF_UNIX, SOCK_STREAM, 0);

    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "cufault-occupies-%016" PRIx64,
             card->id);
    for (bool said = false; bind(holder, (struct sockaddr *)&address, sizeof address) != 0;
         said = true) {
        if (errno != EADDRINUSE) {
            perror("cufault: cannot reserve the card");
            return false;
        }
        if (!said)
            fprintf(stderr, "cufault: waiting for another cufault to finish with the %s\n",
                    card->name);
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, RETRY_MS) > 0)
            return false;
    }
    return true;
}

/* In the order of their ids, so that two tenants cannot wait for each other. */
bool lease_cards(const struct survey *survey)
{
    for (uint64_t taken = 0;;) {
        const struct surveyed_card *next = NULL;

        for (const struct surveyed_card *card = survey->cards; card < survey->cards + survey->count;
             card++)
            if (card->id > taken && (!next || card->id < next->id))
                next = card;
        if (!next || !lease(next))
            return !next;
        taken = next->id;
    }
}
