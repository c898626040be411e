#include "tenant/occupy.h"

#include "common/sizes.h"
#include "common/state/cards.h"
#include "tenant/driver.h"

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

bool occupy(int device, uint64_t cap, uint64_t free_at_start, uint64_t managed)
{
    static struct hoard hoards[MAX_CARDS];
    struct hoard *hoard = &hoards[device];
    uint64_t wanted = cap ? rounded_up(beyond(free_at_start, cap), DEVICE_PAGE) : 0;

    if (!driver_enter(device))
        return false;
    give_back(hoard, wanted);
    take(hoard, wanted, managed);
    return hoard->bytes == wanted;
}
