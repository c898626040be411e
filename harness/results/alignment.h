/*
 * Finds the line of one text that stands for each line of another. The order of lines does not
 * count, because threads and processes print in any order.
 */
#ifndef CUFAULT_HARNESS_RESULTS_ALIGNMENT_H
#define CUFAULT_HARNESS_RESULTS_ALIGNMENT_H

#include "harness/results/numbers.h"
#include "harness/results/variation.h"

/* A line as it was printed, and its tokens with the volatile ones masked. */
struct parsed_line {
    struct bytes text;
    struct tokens tokens;
    bool is_progress;
};

/*
 * A visitor is called for a line that has changed, for one that is missing (`actual` is NULL), and
 * for one that is new (`expected` is NULL). The two lines of a change have the same number of
 * tokens.
 */
typedef void difference_visitor(const struct parsed_line *expected,
                                const struct parsed_line *actual, void *data);

struct alignment {
    struct tolerance tolerance;
    const struct variation *variation;
    difference_visitor *visitor;
    void *data;
};

/* Visits the differences in the order of the expected text, and then the new lines. */
void align_texts(const struct alignment *alignment, struct bytes expected, struct bytes actual);

/* Fills in a line that starts zeroed. The caller frees its tokens in the end. */
void line_parse(struct parsed_line *line, struct bytes text);

/* Takes the first line off a text, and returns it without its line feed. */
struct bytes take_line(struct bytes *text);

/* True if the two tokens are the same, or agree within the tolerance. */
bool tokens_agree(struct tolerance tolerance, const struct token *expected,
                  const struct token *actual);

#endif
