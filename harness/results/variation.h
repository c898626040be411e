/*
 * Remembers which values of a text have differed between runs with no fault.
 *
 * Lines that are alike but for their values have one shape: "step 1 loss 0.5" and "step 2 loss
 * 0.4" do. What has varied on one line is excused on that line. Once two lines of a shape have
 * varied, it is excused on all of them, since the others only agreed by chance.
 */
#ifndef CUFAULT_HARNESS_RESULTS_VARIATION_H
#define CUFAULT_HARNESS_RESULTS_VARIATION_H

#include <stdint.h>

#include "harness/results/tokens.h"
#include "harness/util/int_map.h"
#include "harness/util/memory.h"

struct varying_shape {
    uint64_t line; /* The hash of the first line that varied. */
    bool is_general;
    bool may_be_missing;
    bool may_be_not_a_number;
    size_t token_count;
    bool varies[]; /* There is one for each token. */
};

/* It starts zeroed, and is freed with variation_free(). */
struct variation {
    struct int_map by_shape;
    LIST(struct varying_shape *) shapes;
};

uint64_t shape_of(const struct tokens *tokens);

/* What has varied on this line, or NULL if nothing has. */
const struct varying_shape *variation_find(const struct variation *variation,
                                           const struct tokens *line);

/* The entry in which to note what has varied on this line. */
struct varying_shape *variation_note(struct variation *variation, const struct tokens *line);

/* True if the token at `index` has varied, and `actual` is a value that it might take. */
bool variation_excuses(const struct varying_shape *shape, size_t index,
                       const struct token *expected, const struct token *actual);

void variation_free(struct variation *variation);

#endif
