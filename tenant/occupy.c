#include "tenant/occupy.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/sizes.h"
#include "tenant/driver.h"

enum {
    RETRY_MS = 100
};

/*
 * The lease is a socket's abstract name, which leaves no file behind. Nothing is ever sent to it.
 */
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

/* The cards are taken in the order of their ids, so that two helpers cannot wait for each other. */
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

/* Making room frees a whole block for a moment, so blocks are not too large. */
#define LARGEST_BLOCK (1024 * MEBIBYTE)

enum {
    MAX_BLOCKS = 4096
};

struct hoard {
    struct {
        CUdeviceptr address;
        uint64_t size;
    } blocks[MAX_BLOCKS];
    int count;
    uint64_t bytes;
    uint64_t available; /* This much is available to the helper and the run together. */
};

static void give_back(struct hoard *hoard, uint64_t wanted)
{
    while (hoard->bytes > wanted) {
        hoard->count--;
        driver.cuMemFree(hoard->blocks[hoard->count].address);
        hoard->bytes -= hoard->blocks[hoard->count].size;
    }
}

static void take(struct hoard *hoard, uint64_t wanted, uint64_t managed)
{
    for (uint64_t most_at_once = LARGEST_BLOCK; hoard->count < MAX_BLOCKS;) {
        uint64_t size = least(wanted - hoard->bytes, beyond(driver_free_bytes(), managed));

        size = least(size, most_at_once) / DEVICE_PAGE * DEVICE_PAGE;
        if (!size)
            return;
        if (driver.cuMemAlloc(&hoard->blocks[hoard->count].address, size) == CUDA_SUCCESS) {
            hoard->blocks[hoard->count++].size = size;
            hoard->bytes += size;
        } else {
            most_at_once = size / 2;
        }
    }
}

bool occupy(int device, const struct tenant_order *order)
{
    static struct hoard hoards[MAX_CARDS];
    struct hoard *hoard = &hoards[device];

    if (!driver_enter(device))
        return false;
    if (order->starting)
        hoard->available = hoard->bytes + driver_free_bytes();

    uint64_t wanted =
        order->cap ? rounded_up(beyond(hoard->available, order->cap), DEVICE_PAGE) : 0;
    give_back(hoard, wanted);
    take(hoard, wanted, order->managed[device]);
    return hoard->bytes == wanted && order->cap <= hoard->available;
}
