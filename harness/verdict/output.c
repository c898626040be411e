/* Looks for lines of the baseline's standard output that a recovered run lost or changed. */
#include <stdlib.h>
#include <string.h>

#include "harness/verdict/checks.h"

enum {
    QUOTED_LENGTH = 100
};

struct line {
    const char *text; /* not terminated */
    size_t length;
};

/* Sorted, because threads and processes print in any order. */
struct lines {
    struct line *items;
    size_t count, next;
};

struct loss {
    uint64_t missing, varying;
    struct line first; /* the earliest missing line */
};

static int compare_lines(const void *left, const void *right)
{
    const struct line *a = left;
    const struct line *b = right;

    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->text, b->text, a->length);
}

/* The caller frees the items: for long output they outweigh everything else. */
static struct lines sorted_lines(const struct run *run)
{
    const char *text = run && run->out.text ? run->out.text : "";
    struct lines lines = {0};
    size_t capacity = 1;

    for (const char *c = text; *c; c++)
        capacity += *c == '\n';
    lines.items = must_exist(calloc(capacity, sizeof *lines.items));
    while (*text) {
        const char *end = strchrnul(text, '\n');
        lines.items[lines.count++] = (struct line){text, (size_t)(end - text)};
        text = *end ? end + 1 : end;
    }
    qsort(lines.items, lines.count, sizeof *lines.items, compare_lines);
    return lines;
}

/* Uses up one copy of `line`. Lines must be asked for in sorted order. */
static bool take(struct lines *lines, const struct line *line)
{
    while (lines->next < lines->count && compare_lines(&lines->items[lines->next], line) < 0)
        lines->next++;
    if (lines->next == lines->count || compare_lines(&lines->items[lines->next], line) != 0)
        return false;
    lines->next++;
    return true;
}

static bool is_ignored(const struct expect *expect, const struct line *line)
{
    FOR_EACH (pattern, expect->ignore_output)
        if (pattern_matches(pattern, copy_text(line->text, line->length)))
            return true;
    return false;
}

static struct loss find_loss(const struct evidence *evidence)
{
    struct lines usual = sorted_lines(evidence->baseline);
    struct lines again = sorted_lines(evidence->second_baseline);
    struct lines actual = sorted_lines(evidence->run);
    struct loss loss = {0};

    for (const struct line *line = usual.items; line < usual.items + usual.count; line++) {
        bool stable = !evidence->second_baseline || take(&again, line);

        if (take(&actual, line) || is_ignored(&evidence->plan->expect, line))
            continue;
        loss.varying += !stable;
        loss.missing += stable;
        if (stable && (!loss.first.text || line->text < loss.first.text))
            loss.first = *line;
    }
    free(usual.items);
    free(again.items);
    free(actual.items);
    return loss;
}

static struct remark remark_on(const struct loss *loss, const struct run *run)
{
    size_t length = loss->first.length;
    const char *quote =
        copy_text(loss->first.text, length > QUOTED_LENGTH ? QUOTED_LENGTH : length);
    const struct site *fault = run_last_fault(run, NULL);

    return (struct remark){
        .kind = "wrong-output",
        .message = format("%s of the baseline's output missing or changed%s \"%s%s\"",
                          format_count(loss->missing, "line"), loss->missing > 1 ? ", first" : ":",
                          quote, length > QUOTED_LENGTH ? "..." : ""),
        .count = loss->missing,
        .stack = fault ? &fault->stack : NULL,
    };
}

void check_output(const struct evidence *evidence, struct verdict *verdict)
{
    if (verdict->outcome != OUTCOME_RECOVERED || !evidence->plan->expect.same_output)
        return;
    if (!evidence->baseline) {
        PUSH(verdict->unchecked, "the output, because there is no baseline to compare with");
        return;
    }
    if (evidence->baseline->out.truncated || evidence->run->out.truncated) {
        PUSH(verdict->unchecked, "the output, because it is too long to keep");
        return;
    }

    struct loss loss = find_loss(evidence);
    if (loss.missing)
        PUSH(verdict->findings, remark_on(&loss, evidence->run));
    if (loss.varying)
        PUSH(verdict->unchecked, format("%s of output that changed between two baselines",
                                        format_count(loss.varying, "line")));
}
