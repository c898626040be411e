#include "inject/intercept/child_environment.h"

#include <errno.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "inject/state/process_state.h"
#include "inject/state/session.h"

/* One of cufault's variables. */
struct variable {
    enum carrying how;
    const char *setting; /* NAME=value. For a list, the value is the part that comes first. */
    size_t prefix;       /* The length of NAME=. */
    const char *last;    /* The part of a list that comes last, or "". */
};

/* A text that is being written. With no `start`, it only counts its length. */
struct text {
    char *start;
    size_t length;
};

static void append(struct text *text, const char *part, size_t length)
{
    if (text->start)
        memcpy(text->start + text->length, part, length);
    text->length += length;
}

static void append_text(struct text *text, const char *part)
{
    append(text, part, strlen(part));
}

/* Reads the variable at `*entry` of the run state's list, and moves past it. False at the end. */
static bool next_variable(const char **entry, struct variable *variable)
{
    const char *setting = *entry + 1;

    if (!**entry || !strchr(setting, '='))
        return false;
    *variable =
        (struct variable){(enum carrying)(*entry)[0], setting, strcspn(setting, "=") + 1, ""};
    *entry += strlen(*entry) + 1;
    if (**entry == CARRY_LAST) {
        variable->last = *entry + 1 + variable->prefix;
        *entry += strlen(*entry) + 1;
    }
    return true;
}

/* NULL if the variable is not set. Of two settings the loader takes the last, as this does. */
static const char *value_in(char *const *given, const char *setting, size_t prefix)
{
    const char *value = NULL;

    for (; given && *given; given++)
        if (strncmp(*given, setting, prefix) == 0)
            value = *given + prefix;
    return value;
}

/*
 * True if the child is to join this run. A forked run's folder lies inside its fork server's, whose
 * name the program may have kept.
 */
static bool is_followed(char *const *given)
{
    const char *folder = value_in(given, STATE_VARIABLE "=", sizeof STATE_VARIABLE);
    size_t length = folder ? strlen(folder) : 0;

    process_join_run();
    return session.run && (!folder || (length && strncmp(session.folder, folder, length) == 0 &&
                                       (!session.folder[length] || session.folder[length] == '/')));
}

static bool has_item(const char *list, const char *item, size_t length)
{
    for (size_t size; *list; list += size + (list[size] != '\0')) {
        size = strcspn(list, ":");
        if (size == length && memcmp(list, item, length) == 0)
            return true;
    }
    return false;
}

static bool has_all_items(const char *list, const char *items)
{
    for (size_t size; *items; items += size + (items[size] != '\0')) {
        size = strcspn(items, ":");
        if (!has_item(list, items, size))
            return false;
    }
    return true;
}

static bool is_in_place(const struct variable *variable, char *const *given)
{
    const char *theirs = value_in(given, variable->setting, variable->prefix);
    const char *ours = variable->setting + variable->prefix;
    size_t length = strlen(ours);

    if (!theirs || variable->how == CARRY_IF_ABSENT)
        return theirs;
    if (variable->how == CARRY_ALWAYS)
        return strcmp(theirs, ours) == 0;
    return strncmp(theirs, ours, length) == 0 && (!theirs[length] || theirs[length] == ':') &&
           has_all_items(theirs, variable->last);
}

/* Writes NAME=value, terminated. A list keeps the program's own items between cufault's. */
static void write_setting(struct text *text, const struct variable *variable, char *const *given)
{
    const char *theirs = value_in(given, variable->setting, variable->prefix);
    const char *list = variable->how == CARRY_FIRST && theirs ? theirs : "";

    append_text(text, variable->setting);
    for (size_t size; *list; list += size + (list[size] != '\0')) {
        size = strcspn(list, ":");
        if (size && !has_item(variable->setting + variable->prefix, list, size) &&
            !has_item(variable->last, list, size)) {
            append_text(text, ":");
            append(text, list, size);
        }
    }
    append_text(text, *variable->last ? ":" : "");
    append(text, variable->last, strlen(variable->last) + 1);
}

/* Writes the settings that `given` lacks, one after the other, and counts them. */
static size_t write_missing(struct text *text, char *const *given)
{
    struct variable variable;
    size_t count = 0;

    for (const char *entry = session.run->carried; next_variable(&entry, &variable);) {
        if (!is_in_place(&variable, given)) {
            write_setting(text, &variable, given);
            count++;
        }
    }
    return count;
}

static size_t count_settings(char *const *given)
{
    size_t count = 0;

    while (given && given[count])
        count++;
    return count;
}

size_t child_environment_size(char *const *given)
{
    struct text text = {0};
    size_t missing = is_followed(given) ? write_missing(&text, given) : 0;

    return missing ? (missing + count_settings(given) + 1) * sizeof *given + text.length : 0;
}

/* The new settings come first, and then those of `given` that they do not replace. */
char *const *child_environment_build(char *const *given, void *space)
{
    char **settings = space;
    size_t missing = write_missing(&(struct text){0}, given);
    char *next = (char *)(settings + missing + count_settings(given) + 1);
    size_t count = missing;

    write_missing(&(struct text){next, 0}, given);
    for (size_t i = 0; i < missing; i++, next += strlen(next) + 1)
        settings[i] = next;
    for (; given && *given; given++) {
        size_t i = 0;

        while (i < missing && strncmp(*given, settings[i], strcspn(settings[i], "=") + 1) != 0)
            i++;
        if (i == missing)
            settings[count++] = *given;
    }
    settings[count] = NULL;
    return settings;
}

static void append_quoted(struct text *text, const char *word)
{
    append_text(text, " '");
    for (; *word; word++)
        append(text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    append_text(text, "'");
}

/* The shell sets the variables, and then becomes a second shell, which loads the injector. */
static void write_command(struct text *text, const struct text *settings, const char *command)
{
    append_text(text, "export");
    for (size_t at = 0; at < settings->length; at += strlen(settings->start + at) + 1)
        append_quoted(text, settings->start + at);
    append_text(text, "; exec " _PATH_BSHELL " -c");
    append_quoted(text, command);
    append(text, " sh", sizeof " sh");
}

/* Gives a text that has counted its length the memory for it, and empties it. */
static bool make_room(struct text *text)
{
    *text = (struct text){calloc(text->length + 1, 1), 0};
    return text->start;
}

/* Changing `environ` for the time of the call would disturb the program's other threads. */
char *child_environment_command(const char *command)
{
    int saved_errno = errno;
    struct text settings = {0};
    struct text result = {0};

    if (command && is_followed(environ) && write_missing(&settings, environ) &&
        make_room(&settings)) {
        write_missing(&settings, environ);
        write_command(&result, &settings, command);
        if (make_room(&result))
            write_command(&result, &settings, command);
    }
    free(settings.start);
    errno = saved_errno;
    return result.start;
}
