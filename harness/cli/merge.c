/* `cufault merge`: checks that the reports are the shards of one campaign, and joins them. */
#include "harness/campaign/merge_shards.h"

#include "harness/cli/commands.h"
#include "harness/cli/outputs.h"
#include "harness/report/suite_report.h"
#include "harness/util/escape.h"
#include "harness/util/files.h"

enum {
    LARGEST_REPORT = INT32_MAX - 1, /* that json-c takes */
    NAMED_SHARDS = 20,
};

struct part {
    const char *path;
    json_object *root;
    struct shard shard;
    struct overview overview;
};

typedef LIST(struct part) part_list;

static bool read_part(const char *path, part_list *parts, struct error *error)
{
    size_t size;
    const char *text = read_file(path, LARGEST_REPORT, &size);

    if (!text)
        return FAIL(error, EXIT_USAGE, "cannot read the report %s: %m", path);

    json_object *root =
        keep_object(parse_object(text + (starts_with(text, "\xef\xbb\xbf") ? 3 : 0)));
    struct part part = {path, root, shard_read(root), overview_read(root)};
    const char *version = get_text(root, "cufault", "");
    PUSH(*parts, part);
    if (!get_number(root, "format") || !get_text(root, "verdict", NULL))
        return FAIL(error, EXIT_USAGE, "%s is not a whole JSON report of cufault", path);
    if (get_number(root, "format") != JSON_FORMAT)
        return FAIL(error, EXIT_USAGE,
                    "%s has format %" PRIu64 ", from cufault %s, and this one reads format %d",
                    path, get_number(root, "format"), version, JSON_FORMAT);
    if (!get_object(root, "shard"))
        return FAIL(error, EXIT_USAGE,
                    "%s is foreign: it is not a shard's report, as --shard makes", path);
    shard_upgrade(root);
    return (part.shard.index && part.shard.index <= part.shard.count &&
            part.shard.count <= MAX_SHARDS) ||
           FAIL(error, EXIT_USAGE, "%s is damaged", path);
}

static const char *contrast(const char *noun, const char *own, const char *first)
{
    return same(own, first) ? NULL : format("its %s is %s, not %s", noun, own, first);
}

/* How the part is not of the first one's campaign, or NULL. */
static const char *difference(const struct part *part, const struct part *first)
{
    const struct overview *own = &part->overview;
    const struct overview *other = &first->overview;
    const char *contrasts[] = {
        contrast("mode", own->mode, other->mode),
        contrast("command", shell_line(own->command), shell_line(other->command)),
        contrast("number of shards", format("%" PRIu64, part->shard.count),
                 format("%" PRIu64, first->shard.count)),
        contrast("seed", format("%" PRIu64, own->seed), format("%" PRIu64, other->seed)),
        contrast("version of cufault", get_text(part->root, "cufault", ""),
                 get_text(first->root, "cufault", "")),
        same(own->mode, "suite")
            ? NULL
            : contrast("backend", backend_names[own->backend], backend_names[other->backend]),
        same(part->shard.campaign, first->shard.campaign)
            ? NULL
            : "it has another plan, other options or other cases",
    };

    for (size_t i = 0; i < COUNT_OF(contrasts); i++)
        if (contrasts[i])
            return contrasts[i];
    return NULL;
}

static int compare_parts(const void *left, const void *right)
{
    return compare_numbers(((const struct part *)left)->shard.index,
                           ((const struct part *)right)->shard.index);
}

/* Leaves them in their order. */
static bool check_parts(part_list *parts, struct error *error)
{
    FOR_EACH (part, *parts)
        if (difference(part, parts->items))
            return FAIL(error, EXIT_USAGE, "%s is foreign to the campaign of %s: %s", part->path,
                        parts->items->path, difference(part, parts->items));
    SORT(*parts, compare_parts);
    for (const struct part *part = parts->items + 1; part < parts->items + parts->count; part++)
        if (part->shard.index == part[-1].shard.index)
            return FAIL(error, EXIT_USAGE,
                        "shard %" PRIu64 "/%" PRIu64 " is given twice: as %s and as %s",
                        part->shard.index, part->shard.count, part[-1].path, part->path);
    return true;
}

/* NULL if none is. */
static const char *name_missing(const part_list *parts)
{
    uint64_t count = parts->items->shard.count;
    text_list names = {0};
    size_t next = 0;

    for (uint64_t index = 1; index <= count && names.count <= NAMED_SHARDS; index++) {
        if (next < parts->count && parts->items[next].shard.index == index)
            next++;
        else
            PUSH(names,
                 names.count < NAMED_SHARDS ? format("%" PRIu64 "/%" PRIu64, index, count) : "...");
    }
    return names.count ? format(names.count > 1 ? "shards %s are missing" : "shard %s is missing",
                                join(&names, ", "))
                       : NULL;
}

static bool join_multi_run(const part_list *parts, const char *missing, struct document *document,
                           struct error *error)
{
    struct multi_run_report *shards = allocate(parts->count * sizeof *shards);

    for (size_t i = 0; i < parts->count; i++)
        if (!shard_read_runs(parts->items[i].root, &shards[i]))
            return FAIL(error, EXIT_USAGE, "%s is damaged", parts->items[i].path);

    struct multi_run_report report = merge_shards(shards, parts->count, missing);
    *document = multi_run_document(&report);
    return true;
}

static bool join_suites(const part_list *parts, const char *missing, struct document *document,
                        struct error *error)
{
    struct suite_report report = {0};

    if (missing)
        PUSH(report.inconclusive, missing);
    FOR_EACH (part, *parts)
        if (!suite_add_shard(&report, part->root))
            return FAIL(error, EXIT_USAGE, "%s is damaged", part->path);
    *document = suite_document(&report);
    return true;
}

static bool merge(const struct options *options, part_list *parts, struct document *document,
                  struct error *error)
{
    FOR_EACH (path, options->files)
        if (!read_part(*path, parts, error))
            return false;
    if (!parts->items || !check_parts(parts, error))
        return false;

    const char *missing = name_missing(parts);
    if (missing && !options_has(options, OPTION_PARTIAL))
        return FAIL(error, EXIT_USAGE, "%s; --partial merges the rest", missing);
    return (same(parts->items->overview.mode, "suite") ? join_suites : join_multi_run)(
        parts, missing, document, error);
}

bool command_merge(const struct command_line *line, enum exit_status *status, struct error *error)
{
    struct options options;
    struct document document;
    part_list parts = {0};

    return options_parse(line, COMMAND_MERGE, &options, error) && outputs_check(&options, error) &&
           merge(&options, &parts, &document, error) &&
           outputs_write(&options, &document, status, error);
}
