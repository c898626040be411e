/*
 * The messages of a fork server, which inject/fork_server/fork_server.h explains.
 *
 * It listens on a socket in its run's folder. Each connection brings one request, with the three
 * standard streams attached, and then serves as the socket of that run's reaper.
 */
#ifndef CUFAULT_COMMON_STATE_FORK_PROTOCOL_H
#define CUFAULT_COMMON_STATE_FORK_PROTOCOL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define FORK_SERVER_SOCKET_FORMAT "%s/socket"

enum fork_server_phase {
    FORK_SERVER_UNWANTED,
    FORK_SERVER_WANTED,
    FORK_SERVER_READY,
    FORK_SERVER_REFUSED,
};

struct file_identity {
    uint64_t device, inode;
};

/* This lies in the fork server's run file. */
struct fork_server_state {
    _Atomic uint32_t phase;
    struct file_identity streams[3]; /* The standard streams that the harness gave the command. */
    int32_t lost_threads;            /* The number of threads that a fork leaves behind. */
    char refusal[300];
};

/* This lies in the run file of a forked run. */
struct forked_state {
    /*
     * Files that were made between these real times are not removed. Both are 0 if none are kept.
     */
    uint64_t kept_files_from, kept_files_until;
    /* This stays false if the plan bears on what the server had done, or the move failed. */
    bool has_begun;
};

struct fork_request {
    char folder[1024]; /* The folder of the new run. */

    /*
     * Pairs of NAME=value, each terminated: as the server was started (just NAME if it was not
     * set), and as this run has it. An empty text ends them.
     */
    char settings[16 << 10];
};

bool fork_request_send(int socket, struct fork_request *request, const int streams[3]);
bool fork_request_receive(int socket, struct fork_request *request, int streams[3]);

#endif
