/*
 * The messages between the harness and its tenant, on a socket that is the tenant's standard input.
 * The tenant sends one survey. If it occupies the cards, it then answers each order with a bool:
 * whether it holds all that it should.
 */
#ifndef CUFAULT_COMMON_PROCESS_TENANT_H
#define CUFAULT_COMMON_PROCESS_TENANT_H

#include "common/state/card_layout.h"

/* The library that the tenant loads as the driver. */
#define TENANT_DRIVER_VARIABLE "CUFAULT_TENANT_DRIVER"

/* What cufault-probe leaks. */
#define PROBE_BYTES (UINT64_C(2) << 20)

struct surveyed_card {
    uint64_t id, total;
    uint64_t free;          /* beside the tenant's own context; only certain if it was asked for */
    uint64_t context_bytes; /* 0 if it could not be measured */
    bool is_estimate;       /* that figure is */
    char name[96];
};

/* The visible devices, in their order. None if there is no driver or no GPU. */
struct survey {
    int count;
    struct surveyed_card cards[MAX_CARDS];
};

struct tenant_order {
    uint64_t cap;                /* what to leave of each card; 0 for all of it */
    bool starting;               /* nothing of the run is on the cards yet */
    uint64_t managed[MAX_CARDS]; /* by device: this much stays free, since it may yet be touched */
};

#endif
