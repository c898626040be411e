#include "harness/cli/old_reports.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/cli/options.h"
#include "harness/report/json_values.h"
#include "harness/util/escape.h"
#include "harness/util/files.h"

enum {
    HEAD_SIZE = 1 << 16 /* Every form of report names cufault within this much of its start. */
};

struct old_report {
    const char *path;
    struct stat identity;
};

static LIST(struct old_report) old_reports;

/* The harness's workers inherit its exit handler, and must not act on it. */
static pid_t watcher;

static bool is_report(const char *path)
{
    char *head = allocate(HEAD_SIZE + 1);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool was_read = file >= 0 && pread(file, head, HEAD_SIZE, 0) > 0;

    close_file(&file);
    if (!was_read)
        return false;
    if (starts_with(head, "<?xml"))
        return strstr(head, "<testsuites name=\"cufault\"") != NULL;
    if (starts_with(head, "<!DOCTYPE html>"))
        return strstr(head, " - cufault</title>") != NULL;
    return *head == '{' && strstr(head, "\"format\":") && strstr(head, "\"verdict\":") &&
           strstr(head, "\"cufault\":");
}

/* In `merge --json shard-*.json` an input has slipped into the place of the output. */
static bool is_shard(const char *path)
{
    size_t size;
    json_object *report = parse_object(read_file(path, INT32_MAX - 1, &size));
    bool has_shard = get_object(report, "shard") != NULL;

    json_object_put(report);
    return has_shard;
}

/* Sorts the words into the paths of reports, and all else that may name a file. */
static void sort_words(const char *const *words, text_list *reports, text_list *others)
{
    text_list names = split(REPORT_OPTIONS, ' ');
    bool in_command = false;

    for (; *words; words++) {
        const char *equals = strchr(*words, '=');
        bool names_report = !in_command && starts_with(*words, "--") &&
                            list_has(&names, copy_text(*words + 2, strcspn(*words + 2, "=")));

        in_command |= same(*words, "--");
        if (names_report && equals) {
            PUSH(*reports, equals + 1);
        } else if (names_report && words[1] && !starts_with(words[1], "--")) {
            PUSH(*reports, *++words);
        } else {
            PUSH(*others, *words);
            if (equals)
                PUSH(*others, equals + 1);
        }
    }
}

static bool is_among(const char *path, const text_list *paths)
{
    FOR_EACH (other, *paths)
        if (same_file(path, *other))
            return true;
    return false;
}

static bool is_unchanged(const struct old_report *report)
{
    const struct stat *old = &report->identity;
    struct stat now;

    return stat(report->path, &now) == 0 && now.st_ino == old->st_ino &&
           now.st_mtim.tv_sec == old->st_mtim.tv_sec && now.st_mtim.tv_nsec == old->st_mtim.tv_nsec;
}

static void remove_report(const struct old_report *report)
{
    if (is_unchanged(report) && !discard_file(report->path))
        fprintf(stderr, "cufault: warning: cannot remove the older report %s: %m\n",
                printable(report->path));
}

static void remove_after_error(int status, void *unused)
{
    (void)unused;
    if (getpid() == watcher && (status == EXIT_USAGE || status == EXIT_INTERNAL))
        FOR_EACH (report, old_reports)
            remove_report(report);
}

void old_reports_watch(const char *const *words)
{
    text_list paths = {0};
    text_list inputs = {0};

    PUSH(inputs, "/dev/stdin");
    sort_words(words, &paths, &inputs);
    FOR_EACH (path, paths) {
        struct old_report report = {.path = *path};

        if (stat(*path, &report.identity) == 0 && S_ISREG(report.identity.st_mode) &&
            !is_among(*path, &inputs) && is_report(*path) &&
            !(same(*words, "merge") && is_shard(*path)))
            PUSH(old_reports, report);
    }
    watcher = getpid();
    on_exit(remove_after_error, NULL);
}

void old_reports_remove(const char *path)
{
    FOR_EACH (report, old_reports)
        if (same(report->path, path))
            remove_report(report);
}
