/* These are the statuses that cufault exits with. */
#ifndef CUFAULT_HARNESS_UTIL_EXIT_STATUS_H
#define CUFAULT_HARNESS_UTIL_EXIT_STATUS_H

enum exit_status {
    EXIT_PASS = 0,
    EXIT_FINDING = 1,
    EXIT_USAGE = 2,
    EXIT_INCONCLUSIVE = 3,
    EXIT_INTERNAL = 4,
};

#endif
