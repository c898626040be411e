#include "inject/hooks/poison.h"

#include "inject/record/session.h"

static struct {
    _Atomic int status;
    _Atomic uint64_t context;
} devices[MAX_DEVICES];

static _Atomic int poisoned_devices;

void poison_start(const struct invocation *call, int code)
{
    const struct status *status = status_by_code(call_api(call->id), code);
    int device = status && status->sticky ? driver_current_device() : -1;

    if (device < 0 || device >= MAX_DEVICES ||
        !atomic_compare_exchange_strong(&devices[device].status, &(int){0}, code))
        return;
    devices[device].context = ID(driver_current_context());
    poisoned_devices++;
    if (session.process)
        session.process->poison = code;
}

bool poison_is_present(void)
{
    return poisoned_devices;
}

int poison_status(const struct invocation *call)
{
    if (!poisoned_devices || !call_meets_poison(call->id))
        return 0;

    int device = call->arguments.names_device ? call->arguments.device : driver_current_device();
    int status = device >= 0 && device < MAX_DEVICES ? devices[device].status : 0;
    if (status && session.process)
        session.process->poisoned_calls++;
    return status;
}

void poison_start_context(void)
{
    if (session.process && session.process->poison && !poisoned_devices)
        session.process->flags |= PROCESS_OUTLIVED_POISON;
}

void poison_end_context(uint64_t context)
{
    for (int device = 0; poisoned_devices && device < MAX_DEVICES; device++)
        if (devices[device].context == context && atomic_exchange(&devices[device].status, 0))
            poisoned_devices--;
}
