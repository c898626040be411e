/*
 * An origin is a process that was stopped at its first cuInit, so that runs can be forked from it.
 *
 * It listens on a socket in its run's folder. Each connection brings one request, with the three
 * standard streams attached, and then serves as the socket of that run's keeper.
 */
#ifndef CUFAULT_COMMON_STATE_ORIGIN_H
#define CUFAULT_COMMON_STATE_ORIGIN_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define ORIGIN_SOCKET_FORMAT "%s/socket"

enum origin_phase {
    ORIGIN_UNWANTED,
    ORIGIN_WANTED,
    ORIGIN_READY,
    ORIGIN_REFUSED,
};

struct file_identity {
    uint64_t device, inode;
};

/* In the origin's run file. */
struct origin_state {
    _Atomic uint32_t phase;
    struct file_identity streams[3]; /* that the harness gave the command */
    int32_t lost_threads;            /* which a fork leaves behind */
    char refusal[300];
};

/* In the run file of a run that is forked. */
struct forked_state {
    /* Files that were made in this time are not removed. By the real-time clock; 0 for none. */
    uint64_t spared_from, spared_until;
    bool has_begun; /* false if the plan bears on what the origin had done, or the move failed */
};

struct origin_request {
    char folder[1024]; /* of the new run */

    /*
     * Pairs of NAME=value, each terminated: as the origin was started (just NAME if it was not
     * set), and as this run has it. An empty text ends them.
     */
    char settings[16 << 10];
};

bool origin_request_send(int socket, struct origin_request *request, const int streams[3]);
bool origin_request_receive(int socket, struct origin_request *request, int streams[3]);

#endif
