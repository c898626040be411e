#include "harness/verdict/ranges.h"

#include <string.h>

enum {
    SEARCHED_BYTES = 1 << 16, /* of the end of a stream */
    LONGEST_MESSAGE = 160,
    COMPARED_WORDS = 12, /* fewer than a shortened message keeps */
};

static bool mentions(const char *line, const char *words)
{
    text_list list = split(words, '|');

    FOR_EACH (word, list)
        if (strcasestr(line, *word))
            return true;
    return false;
}

/* The last line with one of the words, or with any if that is NULL, that the baseline lacks. */
static const char *last_new_line(const struct output *output, const struct output *usual,
                                 const char *words)
{
    size_t skipped = output->size > SEARCHED_BYTES ? output->size - SEARCHED_BYTES : 0;
    text_list lines = split(output->text ? output->text + skipped : "", '\n');

    for (size_t i = lines.count; i-- > 0;) {
        const char *line = lines.items[i] + strspn(lines.items[i], " \t\r");

        if (*line && (!words || mentions(line, words)) &&
            !(usual->text && strstr(usual->text, line)))
            return line;
    }
    return NULL;
}

const char *error_message(const struct evidence *evidence)
{
    static const char *const clues[] = {"out of memory|outofmemory|exhausted|alloc_failed",
                                        "error|fail|abort|assert"};
    const struct run *usual = evidence->baseline ? evidence->baseline : &(struct run){0};
    const char *line = NULL;

    for (size_t i = 0; i < COUNT_OF(clues) && !line; i++) {
        line = last_new_line(&evidence->run->err, &usual->err, clues[i]);
        line = line ? line : last_new_line(&evidence->run->out, &usual->out, clues[i]);
    }
    line = line ? line : last_new_line(&evidence->run->err, &usual->err, NULL);
    return line && strlen(line) > LONGEST_MESSAGE ? format("%.*s...", LONGEST_MESSAGE, line) : line;
}

/* Messages quote sizes, in whatever unit suits them, and those differ from cap to cap. */
static const char *without_numbers(const char *message)
{
    text_list words = split(message ? message : "", ' ');
    text_list kept = {0};
    bool after_number = false;

    FOR_EACH (word, words) {
        bool has_digit = strpbrk(*word, "0123456789") != NULL;

        if (!has_digit && !after_number && kept.count < COMPARED_WORDS)
            PUSH(kept, *word);
        after_number = has_digit;
    }
    return join(&kept, " ");
}

static const char *signature(const struct step *step)
{
    text_list parts = {0};

    PUSH(parts,
         format("%d %d %s %s", step->verdict->result, step->verdict->outcome,
                step->refused ? site_key(step->refused) : "", without_numbers(step->message)));
    FOR_EACH (finding, step->verdict->findings)
        add_once(&parts, format("%s %s", finding->kind,
                                finding->stack ? stack_key(finding->stack, false) : ""));
    return join(&parts, "\n");
}

static bool passes(const struct step *step)
{
    return step->verdict->outcome == OUTCOME_RECOVERED && step->verdict->result == RESULT_PASS;
}

struct ranges ranges_of(const step_list *steps)
{
    struct ranges ranges = {0};
    bool all_passed = true;

    FOR_EACH (step, *steps) {
        if (!ranges.list.count || !same(signature(step), signature(step - 1)))
            PUSH(ranges.list, (struct range){.first = (size_t)(step - steps->items)});
        ranges.list.items[ranges.list.count - 1].last = (size_t)(step - steps->items);
        all_passed &= passes(step);
        ranges.smallest_pass = passes(step) ? step->cap : ranges.smallest_pass;
        ranges.smallest_safe = all_passed ? step->cap : ranges.smallest_safe;
    }
    FOR_EACH (range, ranges.list) {
        const struct step *step = &steps->items[range->last];
        bool failed = !passes(step) && (step->verdict->result != RESULT_INCONCLUSIVE ||
                                        step->verdict->outcome != OUTCOME_RECOVERED);

        range->above_a_pass = failed && ranges.smallest_pass && step->cap > ranges.smallest_pass;
    }
    return ranges;
}
