#include "harness/results/compare.h"

#include <stdlib.h>

#include "common/sizes.h"
#include "harness/results/announcements.h"

enum {
    QUOTED_LENGTH = 100,
    QUOTED_BEFORE = 60, /* So much of a long line is shown in front of its change. */
};

struct comparison {
    const struct standard *standard;
    struct tolerance tolerance;
    struct variation variation;
    struct index result_shapes; /* Those of the baseline's lines, when there is a peer. */
    struct text_difference difference;

    /* If the first change is a missing line, the new line that is most like it stands for it. */
    struct parsed_line missing;
    size_t likeness;
};

static void learn(const struct parsed_line *expected, const struct parsed_line *actual, void *data)
{
    struct comparison *comparison = data;

    if (!expected)
        return;

    struct varying_shape *shape = variation_note(&comparison->variation, &expected->tokens);
    shape->may_be_missing |= !actual;
    for (size_t i = 0; actual && i < shape->token_count; i++)
        shape->varies[i] |= !tokens_agree(comparison->tolerance, &expected->tokens.items[i],
                                          &actual->tokens.items[i]);
}

static bool is_ignored(const struct expect *expect, struct bytes line)
{
    char *text = expect->ignore_output.count ? must_exist(strndup(line.data, line.size)) : NULL;
    bool matches = false;

    FOR_EACH (pattern, expect->ignore_output)
        matches = matches || pattern_matches(pattern, text);
    free(text);
    return matches;
}

static bool is_result(const struct comparison *comparison, const struct parsed_line *line,
                      bool is_missing)
{
    const struct varying_shape *shape = variation_find(&comparison->variation, &line->tokens);

    if (comparison->standard->peer &&
        !index_get(&comparison->result_shapes, shape_of(&line->tokens)))
        return false;
    if (shape && shape->may_be_missing && (is_missing || !shape->is_general))
        return false;
    return !line->is_progress && !is_ignored(comparison->standard->expect, line->text);
}

static const char *quote(const struct parsed_line *line, size_t token)
{
    size_t offset = (size_t)(line->tokens.items[token].text - line->text.data);
    size_t start = line->text.size > QUOTED_LENGTH ? beyond(offset, QUOTED_BEFORE) : 0;
    size_t length = least(line->text.size - start, QUOTED_LENGTH);

    return format("%s%.*s%s", start ? "..." : "", (int)length, line->text.data + start,
                  start + length < line->text.size ? "..." : "");
}

static size_t first_changed_token(const struct comparison *comparison, const struct tokens *before,
                                  const struct tokens *after)
{
    const struct varying_shape *shape = variation_find(&comparison->variation, before);

    for (size_t i = 0; i < before->count; i++)
        if (!(shape && shape->varies[i]) &&
            !tokens_agree(comparison->tolerance, &before->items[i], &after->items[i]))
            return i;
    return 0;
}

static void describe(struct comparison *comparison, const struct parsed_line *expected,
                     const struct parsed_line *actual)
{
    struct text_difference *difference = &comparison->difference;
    size_t index = actual ? first_changed_token(comparison, &expected->tokens, &actual->tokens) : 0;
    const struct token *token = &expected->tokens.items[index];
    const struct token *label = tokens_label(&expected->tokens, index);
    const char *start = label ? label->text : token->text;

    difference->expected = quote(expected, index);
    difference->value = copy_text(start, (size_t)(token->text - start) + token->length);
    if (actual)
        difference->actual = quote(actual, index);
    else
        line_parse(&comparison->missing, expected->text);
}

static void offer_substitute(struct comparison *comparison, const struct parsed_line *line)
{
    const struct tokens *missing = &comparison->missing.tokens;
    size_t likeness = 0;

    while (likeness < least(missing->count, line->tokens.count) &&
           tokens_are_same(&missing->items[likeness], &line->tokens.items[likeness]))
        likeness++;
    if (likeness > comparison->likeness) {
        comparison->likeness = likeness;
        comparison->difference.expected = quote(&comparison->missing, likeness - 1);
        comparison->difference.actual = quote(line, likeness - 1);
    }
}

static void judge(const struct parsed_line *expected, const struct parsed_line *actual, void *data)
{
    struct comparison *comparison = data;
    struct text_difference *difference = &comparison->difference;
    bool announces = actual && is_announcement(expected, actual);

    if (announces && !difference->announcement)
        difference->announcement = quote(actual, 0);
    if (!expected && actual)
        offer_substitute(comparison, actual);
    if (!expected || !is_result(comparison, expected, !actual) ||
        (comparison->standard->allows_another_method && tells_only_the_method(expected, actual)))
        return;
    if (!difference->changed++)
        describe(comparison, expected, actual);
}

static void list_result_shapes(struct comparison *comparison)
{
    struct parsed_line line = {0};

    for (struct bytes rest = comparison->standard->baseline; rest.size;) {
        line_parse(&line, take_line(&rest));
        *index_at(&comparison->result_shapes, shape_of(&line.tokens)) = 1;
    }
    tokens_free(&line.tokens);
}

struct text_difference compare_text(const struct standard *standard, struct bytes actual)
{
    struct bytes expected = standard->peer ? *standard->peer : standard->baseline;
    struct comparison comparison = {standard,
                                    .tolerance = {standard->expect->rtol, standard->expect->atol}};
    struct alignment alignment = {comparison.tolerance, &comparison.variation, learn, &comparison};

    if (expected.size == actual.size &&
        (!actual.size || !memcmp(expected.data, actual.data, actual.size)))
        return comparison.difference;
    FOR_EACH (repeat, standard->repeats)
        align_texts(&alignment, standard->baseline, *repeat);
    if (standard->peer)
        list_result_shapes(&comparison);
    alignment.visitor = judge;
    align_texts(&alignment, expected, actual);
    comparison.difference.varying = comparison.variation.shapes.count;
    variation_free(&comparison.variation);
    index_free(&comparison.result_shapes);
    tokens_free(&comparison.missing.tokens);
    return comparison.difference;
}
