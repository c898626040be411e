#include "harness/report/redaction.h"

#include <json-c/json_visit.h>

#include "harness/util/escape.h"
#include "harness/util/secrets.h"
#include "harness/util/table.h"

/*
 * These members are never redacted. They hold cufault's own words and paths, which tools rely on.
 */
static const char own_members[] = "verdict mode backend outcome kind language cause status cufault "
                                  "campaign replay_plan stdout_log stderr_log";

struct redaction {
    const struct suite_case *entry; /* It is NULL outside a suite. */
    text_list own_members;
    text_list replays;      /* The replay commands that may have a value in them. */
    struct table rewritten; /* What each of those becomes. */
};

struct expansion replay_folder(const struct suite_case *entry)
{
    const char *path = entry->folder.value;

    return !*path || *path == '/' || *path == '.'
               ? entry->folder
               : expansion_join(expansion_of("./"), entry->folder);
}

static const char *replace_first(const char *text, const char *old, const char *new)
{
    const char *found = strstr(text, old);

    return found ? format("%.*s%s%s", (int)(found - text), text, new, found + strlen(old)) : text;
}

static const char *rewrite_replay(const char *replay, const struct suite_case *entry)
{
    if (!entry)
        return replay;

    struct expansion folder = replay_folder(entry);
    replay = replace_first(replay, format(" -- %s", shell_line(entry->command.items)),
                           format(" -- %s", entry->shell_command));
    return replace_first(replay, format("(cd %s && ", shell_quote(folder.value)),
                         format("(cd %s && ", folder.shell));
}

// NOLINTNEXTLINE(readability-non-const-parameter): json-c gives the type
static int note_replay(json_object *value, int flags, json_object *parent, const char *key,
                       size_t *index, void *data)
{
    struct redaction *redaction = data;

    (void)flags, (void)index;
    if (!same(key, "replay_command") || !value)
        return JSON_C_VISIT_RETURN_CONTINUE;

    const char *replay = get_text(parent, key, "");
    const char *rewritten = rewrite_replay(replay, redaction->entry);
    if (!table_get(&redaction->rewritten, replay) &&
        (!same(replay, rewritten) || secrets_hide(replay) != replay)) {
        table_set(&redaction->rewritten, replay, (void *)rewritten);
        PUSH(redaction->replays, replay);
    }
    return JSON_C_VISIT_RETURN_CONTINUE;
}

/* A replay command within the text has to stay runnable, so it is not treated like the rest. */
static const char *redact_text(const struct redaction *redaction, const char *text)
{
    const char *whole = table_get(&redaction->rewritten, text);

    if (whole)
        return whole;
    if (!strstr(text, " -- "))
        return secrets_hide(text);
    FOR_EACH (replay, redaction->replays) {
        const char *found = strstr(text, *replay);

        if (found)
            return format("%s%s%s", redact_text(redaction, copy_text(text, (size_t)(found - text))),
                          (const char *)table_get(&redaction->rewritten, *replay),
                          redact_text(redaction, found + strlen(*replay)));
    }
    return secrets_hide(text);
}

// NOLINTNEXTLINE(readability-non-const-parameter): json-c gives the type
static int redact_value(json_object *value, int flags, json_object *parent, const char *key,
                        size_t *index, void *data)
{
    const struct redaction *redaction = data;

    (void)flags, (void)parent, (void)index;
    if (!json_object_is_type(value, json_type_string) || list_has(&redaction->own_members, key))
        return JSON_C_VISIT_RETURN_CONTINUE;

    const char *text = json_object_get_string(value);
    const char *redacted = redact_text(redaction, text);
    if (redacted != text)
        json_object_set_string(value, redacted);
    return JSON_C_VISIT_RETURN_CONTINUE;
}

static void redact(json_object *report, const struct suite_case *entry)
{
    struct redaction redaction = {.entry = entry, .own_members = split(own_members, ' ')};

    json_c_visit(report, 0, note_replay, &redaction);
    json_c_visit(report, 0, redact_value, &redaction);
}

void redact_case(json_object *report, const struct suite_case *entry)
{
    text_list command = entry->shown_command;

    redact(report, entry);
    command.count--; /* It ends with NULL. */
    add_texts(report, "command", &command);
}

void redact_document(struct document *document)
{
    if (!secrets_exist())
        return;

    json_object *report = must_exist(parse_object(document->json));
    text_list command = get_texts(report, "command");
    redact(report, NULL);
    add_texts(report, "command", &command);
    document->text = get_text(report, "text", "");
    document->json = report_json(report);
}
