#include "harness/process/drive.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness/process/environment.h"
#include "harness/state/collect.h"
#include "harness/util/files.h"

bool drive_start(struct drive *drive, const struct plan *plan, const text_list *variables,
                 bool quiet, struct error *error)
{
    struct launch launch = {
        .command = plan->server.drive,
        .environment = environment_for_drive(plan, variables).items,
        .streams = {open("/dev/null", O_RDONLY | O_CLOEXEC), -1, -1},
        .state = &drive->state,
    };
    bool started = state_create(&drive->state, NULL, plan, false, error);

    drive->program = launch.command[0];
    for (int i = 0; i < 2 && started; i++)
        started = capture_open(&drive->captures[i], quiet ? -1 : STDOUT_FILENO + i,
                               &drive->outputs[i], &launch.streams[i + 1], error);
    started = started && keeper_start(&drive->keeper, &launch, error);
    for (size_t i = 0; i < COUNT_OF(launch.streams); i++)
        close_file(&launch.streams[i]);
    return started;
}

bool drive_follow(struct drive *drive, struct error *error)
{
    capture_read(&drive->captures[0]);
    capture_read(&drive->captures[1]);
    if (poll(&(struct pollfd){drive->keeper.socket, POLLIN, 0}, 1, 0) <= 0)
        return true;

    struct keeper_message message = keeper_receive(&drive->keeper);
    if (!keeper_check(message, drive->program, error))
        return false;
    drive->has_ended = true;
    drive->ending = ending_of_status(message.value);
    return true;
}

void drive_dismiss(struct drive *drive)
{
    /* A drive's processes are not listed, so only their group is known. */
    if (!keeper_dismiss(&drive->keeper) && drive->state.run->command_pid > 1)
        kill(-drive->state.run->command_pid, SIGKILL);
    for (int i = 0; i < 2; i++) {
        capture_finish(&drive->captures[i], NULL, &(struct error){0});
        capture_close(&drive->captures[i]);
        drive->captures[i] = CAPTURE_CLOSED;
    }
    state_remove(&drive->state);
}

void drive_close(struct drive *drive)
{
    drive_dismiss(drive);
    free(drive->outputs[0].text);
    free(drive->outputs[1].text);
    *drive = NO_DRIVE;
}
