/* What keeps a process from being an origin. A check that fails tells the harness why. */
#ifndef CUFAULT_INJECT_FORK_SERVER_OBSTACLES_H
#define CUFAULT_INJECT_FORK_SERVER_OBSTACLES_H

#include <stdbool.h>

/* Its place among the run's processes, its calling thread and its timers. */
bool obstacles_check_process(void);

/* Memory that the forked runs would share. */
bool obstacles_check_memory(void);

/* False, to be returned. The reason is a printf format, and has the program as "it". */
bool obstacles_refuse(const char *reason, ...) __attribute__((format(printf, 1, 2)));

#endif
