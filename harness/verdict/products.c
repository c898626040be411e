#include "harness/verdict/products.h"

#include <fnmatch.h>

#include "common/hash.h"
#include "harness/results/numbers.h"

struct comparison {
    const struct evidence *evidence;
    const struct run *peer;
    bool allows_another_method;
    struct product_difference result;
};

static void add_difference(struct comparison *comparison, uint64_t count, const char *message)
{
    comparison->result.count += count;
    if (!comparison->result.message)
        comparison->result.message = message;
}

static const char *change_text(const struct text_difference *difference, const char *product)
{
    const char *change =
        difference->actual
            ? format("expected \"%s\", got \"%s\"", difference->expected, difference->actual)
            : format("expected \"%s\", got no such line", difference->expected);

    if (difference->changed > 1)
        return format("%" PRIu64 " lines of %s differ; the first: %s", difference->changed, product,
                      change);
    return format("%s differs: %s", product, change);
}

/* `product` names the text in messages. */
static struct text_difference compare_as_text(struct comparison *comparison,
                                              struct standard standard, struct bytes actual,
                                              const char *product)
{
    standard.expect = &comparison->evidence->plan->expect;
    standard.allows_another_method = comparison->allows_another_method;

    struct text_difference difference = compare_text(&standard, actual);
    if (difference.changed)
        add_difference(comparison, difference.changed, change_text(&difference, product));
    if (difference.varying)
        PUSH(comparison->result.unchecked,
             format("the values in %s that differ between runs with no fault", product));
    if (!comparison->result.announcement)
        comparison->result.announcement = difference.announcement;
    return difference;
}

static void compare_output(struct comparison *comparison)
{
    const struct evidence *evidence = comparison->evidence;
    struct bytes actual = output_bytes(&evidence->run->out);
    struct bytes peer =
        output_bytes(&(comparison->peer ? comparison->peer : evidence->baseline)->out);
    struct standard standard = {.baseline = output_bytes(&evidence->baseline->out),
                                .peer = comparison->peer ? &peer : NULL};

    if (!standard.baseline.data || !peer.data || !actual.data) {
        PUSH(comparison->result.doubts,
             "the output cannot be compared: it is more than twice as long as the baseline's, or "
             "the disk of the output folder has no room for it");
        return;
    }
    FOR_EACH (repeat, evidence->repeats)
        if (output_bytes(&(*repeat)->out).data)
            PUSH(standard.repeats, output_bytes(&(*repeat)->out));
    comparison->result.value = compare_as_text(comparison, standard, actual, "the output").value;
}

static bool is_text(const struct written_file *file)
{
    const char *data = file->contents.data;

    for (size_t i = 0; data && i < file->contents.size; i++)
        if ((unsigned char)data[i] < '\b')
            return false;
    return data;
}

static bool are_same(const struct written_file *one, const struct written_file *other)
{
    return other && one->exists == other->exists && one->size == other->size &&
           one->hash == other->hash;
}

static bool binary_files_agree(const struct expect *expect, const struct written_file *expected,
                               const struct written_file *actual)
{
    return are_same(expected, actual) ||
           (expected->contents.data && actual->contents.data &&
            binaries_agree((struct tolerance){expect->rtol, expect->atol}, expected->contents,
                           actual->contents));
}

/* What the further runs with no fault made of a file that the baseline wrote. */
struct repeated_file {
    bytes_list texts;
    size_t writers;
    bool varies; /* In a way that its lines do not show. */
};

static struct repeated_file read_repeats(const struct evidence *evidence,
                                         const struct written_file *usual, bool is_plain)
{
    struct repeated_file repeated = {0};

    FOR_EACH (repeat, evidence->repeats) {
        const struct written_file *file = run_written_file(*repeat, usual->path);

        if (!file)
            continue;
        repeated.writers++;
        if (is_plain && file->exists && file->contents.data)
            PUSH(repeated.texts, file->contents);
        else
            repeated.varies |= !binary_files_agree(&evidence->plan->expect, usual, file);
    }
    return repeated;
}

static void compare_file(struct comparison *comparison, const struct written_file *usual)
{
    const struct evidence *evidence = comparison->evidence;
    const struct written_file *actual = run_written_file(evidence->run, usual->path);
    const struct written_file *expected =
        comparison->peer ? run_written_file(comparison->peer, usual->path) : usual;

    if (!expected || !expected->exists || are_same(expected, actual))
        return;

    bool is_plain = is_text(usual);
    struct repeated_file repeated = read_repeats(evidence, usual, is_plain);
    /* A run may leave a file alone that an earlier run has made, or may name it after the time. */
    if (repeated.writers < evidence->repeats.count && (!actual || !actual->exists || !is_plain))
        return;
    if (repeated.varies && actual && actual->size)
        PUSH(comparison->result.unchecked,
             format("%s, which differs between runs with no fault", usual->path));
    else if (!actual || !actual->exists)
        add_difference(comparison, 1, format("%s was not written", usual->path));
    else if (is_plain && actual->contents.data && expected->contents.data)
        compare_as_text(comparison,
                        (struct standard){.baseline = usual->contents,
                                          .repeats = repeated.texts,
                                          .peer = comparison->peer ? &expected->contents : NULL},
                        actual->contents, usual->path);
    else if (!binary_files_agree(&evidence->plan->expect, expected, actual))
        add_difference(comparison, 1,
                       expected->size == actual->size
                           ? format("%s has other contents", usual->path)
                           : format("%s has %" PRIu64 " bytes, not %" PRIu64, usual->path,
                                    actual->size, expected->size));
}

bool product_is_compared(const struct expect *expect, const char *path)
{
    FOR_EACH (glob, expect->ignore_files)
        if (fnmatch(*glob + (starts_with(*glob, "./") ? 2 : 0),
                    strchr(*glob, '/') ? path : file_name(path), 0) == 0)
            return false;
    return true;
}

struct product_difference products_compare(const struct evidence *evidence, const struct run *peer,
                                           bool allows_another_method)
{
    struct comparison comparison = {evidence, peer, allows_another_method, {0}};
    const struct expect *expect = &evidence->plan->expect;

    compare_output(&comparison);
    FOR_EACH (file, evidence->baseline->written)
        if (file->exists && product_is_compared(expect, file->path) &&
            !list_has(&expect->same_files, file->path) &&
            !list_has(&expect->same_files, format("./%s", file->path)))
            compare_file(&comparison, file);
    return comparison.result;
}

const char *products_hash(const struct run *run)
{
    struct bytes output = output_bytes(&run->out);
    uint64_t hash = hash_bytes(HASH_START, output.data, output.data ? output.size : 0);

    FOR_EACH (file, run->written)
        hash = hash_mix(hash, file->hash);
    return format("%016" PRIx64, hash);
}
