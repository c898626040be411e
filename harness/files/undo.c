#include "harness/files/undo.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/files/undo_log.h"
#include "harness/util/escape.h"
#include "harness/util/files.h"

enum {
    DYING_TIME_MS = 500 /* The reapers kill their runs as soon as the harness is gone. */
};

static bool make_log(const char *folder)
{
    bool made = mkdir(folder, 0700) == 0 && mkdir(format("%s/" UNDO_MARKS, folder), 0700) == 0;
    int log =
        made ? open(format("%s/" UNDO_LOG, folder), O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;

    made = log >= 0;
    close_file(&log);
    return made;
}

bool undo_restore(const struct undo *undo, const char *log, struct error *error)
{
    const char *logs[] = {undo->of_runs, undo->of_origin};

    sharing_look(&undo->sharing, &(text_list){logs, 2, 2});

    bool done = restore_files(log, error);
    sharing_forget(&undo->sharing);
    return done;
}

static bool put_back(const struct undo *undo, struct error *error)
{
    bool done = undo->keep
                    ? restore_overwritten(undo->of_runs, undo->keep, &(size_t){0}, error)
                    : restore_files(undo->of_runs, error) && restore_files(undo->of_origin, error);

    if (done)
        state_remove_folder(undo->root);
    return done;
}

/*
 * The guard waits until its pipe closes, which means that the harness has died. A harness that ends
 * in order kills the guard first.
 */
static _Noreturn void become_guard(const struct undo *undo, int pipe)
{
    sigset_t all;
    char byte;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "file-guard");
    dup2(pipe, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    while (read(STDIN_FILENO, &byte, 1) > 0)
        continue;
    poll(NULL, 0, DYING_TIME_MS);
    _exit(!put_back(undo, &(struct error){0}));
}

static bool start_guard(struct undo *undo)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    undo->guard = fork();
    if (!undo->guard)
        become_guard(undo, ends[0]);
    close(ends[0]);
    undo->guard_pipe = ends[1];
    return undo->guard > 0;
}

bool undo_open(struct undo *undo, const char *out, const char *keep, struct error *error)
{
    char folder[PATH_MAX];

    undo->guard_pipe = -1;
    undo->keep = keep;
    undo->root = realpath(out, folder) ? mkdtemp(format("%s/.undo-XXXXXX", folder)) : NULL;
    if (undo->root) {
        undo->of_runs = format("%s/runs", undo->root);
        undo->of_origin = format("%s/origin", undo->root);
    }
    if (!undo->root || !make_log(undo->of_runs) || !make_log(undo->of_origin))
        return FAIL(error, EXIT_INTERNAL, "cannot write to the folder %s: %m", out);
    return start_guard(undo) || FAIL(error, EXIT_INTERNAL, "cannot start a process: %m");
}

bool undo_close(struct undo *undo, struct error *error)
{
    bool done = !undo->root || put_back(undo, error);

    if (undo->guard > 0 && kill(undo->guard, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(undo->guard, NULL, 0));
    if (undo->root)
        close_file(&undo->guard_pipe);
    sharing_close(&undo->sharing);
    *undo = (struct undo){0};
    return done;
}

static bool copy_path(char field[UNDO_PATH_SIZE], const char *path, size_t length)
{
    return snprintf(field, UNDO_PATH_SIZE, "%.*s", (int)length, path) < UNDO_PATH_SIZE;
}

bool undo_describe(const char *folder, const char *state, bool is_required,
                   struct undo_state *shared, struct error *error)
{
    const char *root = copy_text(folder, (size_t)(file_name(folder) - folder) - 1);
    char resolved[PATH_MAX];

    shared->is_required = is_required;
    state = realpath(state, resolved) ? resolved : state;
    return (copy_path(shared->folder, folder, strlen(folder)) &&
            copy_path(shared->exempt[0], root, strlen(root)) &&
            copy_path(shared->exempt[1], state, strlen(state))) ||
           FAIL(error, EXIT_USAGE,
                "the path of the output folder is too long; choose another with --out");
}

bool undo_check(const struct undo_state *shared, struct run *run, struct error *error)
{
    if (!shared->failure)
        return true;
    run->unfollowed =
        format("%s (%s)", valid_utf8(COPY_FIELD(shared->unsaved)), strerror(shared->failure));
    return !shared->has_ended_process ||
           FAIL(error, EXIT_INTERNAL,
                "a run was stopped before it could change a file, because cufault cannot save a "
                "copy of it: %s. The copies go to the folder that --out names",
                run->unfollowed);
}
