/* Lists the threads of another process. */
#ifndef CUFAULT_HARNESS_UTIL_THREADS_H
#define CUFAULT_HARNESS_UTIL_THREADS_H

#include <sys/types.h>

#include "harness/util/memory.h"

typedef LIST(pid_t) thread_list;

/* Those that have not ended. The first thread may have, if `main` has called pthread_exit(). */
thread_list live_threads(pid_t process);

/* An id under which /proc shows the process's memory. */
pid_t live_thread(pid_t process);

#endif
