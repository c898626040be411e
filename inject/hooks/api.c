#include "inject/hooks/api.h"

#include "inject/record/recorder.h"

void cufault_mark(const char *name)
{
    if (!name || !recorder_start())
        return;

    struct recorder *recorder = recorder_lock();
    recorder->has_marked = true;
    triggers_on_mark(&recorder->triggers, name);
    recorder_unlock();
}

__attribute__((noinline)) void cufault_fault_fired(const char *call, uint64_t size, int status)
{
    __asm__ volatile("" : : "r"(call), "r"(size), "r"(status));
}
