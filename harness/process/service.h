/* Takes a server through a run: waits until it is ready, drives it, and asks it to stop. */
#ifndef CUFAULT_HARNESS_PROCESS_SERVICE_H
#define CUFAULT_HARNESS_PROCESS_SERVICE_H

#include "harness/process/drive.h"

enum service_phase {
    SERVICE_NONE, /* the command is no server, or there is nothing more to do for it */
    SERVICE_STARTING,
    SERVICE_DRIVING,
    SERVICE_SETTLING, /* it may still be freeing what its last request took */
    SERVICE_SETTLED,  /* This lasts for one turn, in which the server can be looked at. */
    SERVICE_STOPPING,
};

struct service {
    const struct plan *plan;
    const struct state *state;
    struct run *run;
    const struct run *baseline; /* It may be NULL. */
    bool quiet;

    enum service_phase phase;
    uint64_t phase_began, last_change;
    uint64_t last_seen; /* a figure that changes while the server prints, or frees */
    size_t searched[2]; /* of each stream */
    bool has_advised;
    struct drive drive;
};

/* Whatever happens next, end with drive_close() on its drive. */
struct service service_begin(const struct plan *plan, struct run *run, const struct run *baseline,
                             bool quiet);

/* The match of `ready` and its groups, once the server has printed it; until then empty. */
text_list service_find_ready(struct service *service);

/* Call it on each turn of the main loop, after setting `state`. `lives` is whether the server does.
 */
bool service_follow(struct service *service, bool lives, struct error *error);

/* True if the server was asked to stop, and has had its time. */
bool service_is_overdue(const struct service *service);

/* Ends the drive, if it is running. */
void service_dismiss(struct service *service);

/* After the run's records are collected: says how the server ended, and gives the run the drive's
 * end. */
void service_conclude(const struct service *service);

#endif
