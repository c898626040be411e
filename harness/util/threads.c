#include "harness/util/threads.h"

#include <stdlib.h>

#include "common/proc.h"
#include "harness/util/files.h"

thread_list live_threads(pid_t process)
{
    text_list names = folder_names(format("/proc/%d/task", process));
    thread_list threads = {0};

    FOR_EACH (name, names) {
        pid_t thread = (pid_t)strtol(*name, NULL, 10);

        if (thread != process || proc_status(process).state != 'Z')
            PUSH(threads, thread);
    }
    return threads;
}

pid_t live_thread(pid_t process)
{
    thread_list threads =
        proc_status(process).state == 'Z' ? live_threads(process) : (thread_list){0};

    return threads.count ? threads.items[0] : process;
}
