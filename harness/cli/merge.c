/* `cufault merge`: checks that the reports are the shards of one campaign, and joins them. */
#include "harness/campaign/merge_shards.h"

#include "harness/cli/outputs.h"
#include "harness/report/suite_report.h"
#include "harness/util/escape.h"
#include "harness/util/files.h"

enum {
    LARGEST_REPORT = INT32_MAX - 1, /* json-c takes no more. */
    NAMED_SHARDS = 20,
};

struct shard_file {
    const char *path;
    json_object *root;
    struct shard shard;
    struct overview overview;
};

typedef LIST(struct shard_file) shard_file_list;

static bool read_shard(const char *path, shard_file_list *files, struct error *error)
{
    size_t size;
    const char *text = read_file(path, LARGEST_REPORT, &size);

    if (!text)
        return FAIL(error, EXIT_USAGE, "cannot read the report %s: %m", path);

    json_object *root =
        keep_object(parse_object(text + (starts_with(text, "\xef\xbb\xbf") ? 3 : 0)));
    struct shard_file file = {path, root, shard_read(root), overview_read(root)};
    const char *version = get_text(root, "cufault", "");
    PUSH(*files, file);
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
    return (file.shard.index && file.shard.index <= file.shard.count &&
            file.shard.count <= MAX_SHARDS) ||
           FAIL(error, EXIT_USAGE, "%s is damaged", path);
}

static const char *contrast(const char *noun, const char *own, const char *first)
{
    return same(own, first) ? NULL : format("its %s is %s, not %s", noun, own, first);
}

/* Says how the file is foreign to the first one's campaign, or returns NULL. */
static const char *difference(const struct shard_file *file, const struct shard_file *first)
{
    const struct overview *own = &file->overview;
    const struct overview *other = &first->overview;
    const char *contrasts[] = {
        contrast("mode", own->mode, other->mode),
        contrast("command", shell_line(own->command), shell_line(other->command)),
        contrast("number of shards", format("%" PRIu64, file->shard.count),
                 format("%" PRIu64, first->shard.count)),
        contrast("seed", format("%" PRIu64, own->seed), format("%" PRIu64, other->seed)),
        contrast("version of cufault", get_text(file->root, "cufault", ""),
                 get_text(first->root, "cufault", "")),
        same(own->mode, "suite")
            ? NULL
            : contrast("backend", backend_names[own->backend], backend_names[other->backend]),
        same(file->shard.campaign, first->shard.campaign)
            ? NULL
            : "it has another plan, other options or other cases",
    };

    for (size_t i = 0; i < COUNT_OF(contrasts); i++)
        if (contrasts[i])
            return contrasts[i];
    return NULL;
}

static int compare_shards(const void *left, const void *right)
{
    return compare_numbers(((const struct shard_file *)left)->shard.index,
                           ((const struct shard_file *)right)->shard.index);
}

/* Also sorts the files by the numbers of their shards. */
static bool check_shards(shard_file_list *files, struct error *error)
{
    FOR_EACH (file, *files)
        if (difference(file, files->items))
            return FAIL(error, EXIT_USAGE, "%s is foreign to the campaign of %s: %s", file->path,
                        files->items->path, difference(file, files->items));
    SORT(*files, compare_shards);
    for (const struct shard_file *file = files->items + 1; file < files->items + files->count;
         file++)
        if (file->shard.index == file[-1].shard.index)
            return FAIL(error, EXIT_USAGE,
                        "shard %" PRIu64 "/%" PRIu64 " is given twice: as %s and as %s",
                        file->shard.index, file->shard.count, file[-1].path, file->path);
    return true;
}

/* Names the shards that are missing, or returns NULL if none is. */
static const char *name_missing(const shard_file_list *files)
{
    uint64_t count = files->items->shard.count;
    text_list names = {0};
    size_t next = 0;

    for (uint64_t index = 1; index <= count && names.count <= NAMED_SHARDS; index++) {
        if (next < files->count && files->items[next].shard.index == index)
            next++;
        else
            PUSH(names,
                 names.count < NAMED_SHARDS ? format("%" PRIu64 "/%" PRIu64, index, count) : "...");
    }
    return names.count ? format(names.count > 1 ? "shards %s are missing" : "shard %s is missing",
                                join(&names, ", "))
                       : NULL;
}

static bool join_multi_run(const shard_file_list *files, const char *missing,
                           struct document *document, struct error *error)
{
    struct multi_run_report *shards = allocate(files->count * sizeof *shards);

    for (size_t i = 0; i < files->count; i++)
        if (!shard_read_runs(files->items[i].root, &shards[i]))
            return FAIL(error, EXIT_USAGE, "%s is damaged", files->items[i].path);

    struct multi_run_report report = merge_shards(shards, files->count, missing);
    *document = multi_run_document(&report);
    return true;
}

static bool join_suites(const shard_file_list *files, const char *missing,
                        struct document *document, struct error *error)
{
    struct suite_report report = {0};

    if (missing)
        PUSH(report.inconclusive, missing);
    FOR_EACH (file, *files)
        if (!suite_add_shard(&report, file->root))
            return FAIL(error, EXIT_USAGE, "%s is damaged", file->path);
    *document = suite_document(&report);
    return true;
}

bool command_merge(const struct command_line *line, enum exit_status *status, struct error *error)
{
    struct options options;
    struct document document;
    shard_file_list files = {0};

    if (!options_parse(line, COMMAND_MERGE, &options, error) || !outputs_check(&options, error))
        return false;
    FOR_EACH (path, options.files)
        if (!read_shard(*path, &files, error))
            return false;
    if (!files.items || !check_shards(&files, error))
        return false;

    const char *missing = name_missing(&files);
    if (missing && !options_has(&options, OPTION_PARTIAL))
        return FAIL(error, EXIT_USAGE, "%s; --partial merges the rest", missing);

    bool joined = same(files.items->overview.mode, "suite")
                      ? join_suites(&files, missing, &document, error)
                      : join_multi_run(&files, missing, &document, error);
    return joined && outputs_write(&options, &document, status, error);
}
