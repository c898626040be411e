#include "harness/plan/server.h"

#include <signal.h>

#include "common/clock.h"

#define DEFAULT_SETTLE_TIME (150 * MILLISECOND)
#define DEFAULT_STOP_TIMEOUT (10 * SECOND)

/* Text is a line for the shell, and a list is a command's words. */
static bool read_drive(struct field field, struct server *server)
{
    text_list words = {0};

    if (!field.node)
        return true;
    if (field.node->type != NODE_LIST) {
        PUSH(words, "/bin/sh");
        PUSH(words, "-c");
    }
    if (field.node->type == NODE_LIST ? !read_words(field, &words) : !read_texts(field, &words))
        return false;
    PUSH(words, NULL);
    server->drive = words.items;
    return true;
}

static bool read_stop(struct field field, struct server *server)
{
    static const char *const names[] = {"SIGTERM", "SIGINT",  "SIGHUP", "SIGQUIT",
                                        "SIGUSR1", "SIGUSR2", NULL};
    static const int signals[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    int choice = 0;

    server->settle_time = DEFAULT_SETTLE_TIME;
    server->stop_timeout = DEFAULT_STOP_TIMEOUT;

    bool read = read_keys(field, "signal settle timeout") &&
                read_duration(field_of(field, "settle"), &server->settle_time) &&
                read_choice(field_of(field, "signal"), names, &choice) &&
                read_duration(field_of(field, "timeout"), &server->stop_timeout);
    server->stop_signal = signals[choice];
    server->stop_name = names[choice];
    return read;
}

bool read_server(struct field root, struct server *server)
{
    struct field ready = field_of(root, "ready");
    struct field drive = field_of(root, "drive");
    struct field stop = field_of(root, "stop");

    if (!read_pattern(ready, &server->ready) || !read_drive(drive, server) ||
        !read_stop(stop, server))
        return false;
    if (ready.node && pattern_matches(&server->ready, ""))
        return refuse(ready, "a pattern that needs some output to match");

    struct field other = drive.node ? drive : stop;
    return ready.node || !other.node ||
           FAIL_AT(root.error, other.node->place,
                   "'%s' needs 'ready': a pattern for what the server prints once it listens",
                   other.key);
}
