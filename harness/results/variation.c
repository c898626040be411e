#include "harness/results/variation.h"

#include "common/hash.h"

/* The hash takes in the text of the tokens whose type comes up to `last`. */
static uint64_t hash_tokens(const struct tokens *tokens, enum token_type last)
{
    uint64_t hash = HASH_START;

    for (size_t i = 0; i < tokens->count; i++) {
        const struct token *token = &tokens->items[i];

        if (token->type <= last)
            hash = hash_bytes(hash, token->text, token->length);
        hash = hash_mix(hash, token->type == TOKEN_VOLATILE);
    }
    return hash;
}

uint64_t shape_of(const struct tokens *tokens)
{
    return hash_tokens(tokens, TOKEN_WORD);
}

static struct varying_shape *entry_for(const struct variation *variation, const struct tokens *line)
{
    size_t number = variation->shapes.count ? int_map_get(&variation->by_shape, shape_of(line)) : 0;
    struct varying_shape *shape = number ? variation->shapes.items[number - 1] : NULL;

    return shape && shape->token_count == line->count ? shape : NULL;
}

const struct varying_shape *variation_find(const struct variation *variation,
                                           const struct tokens *line)
{
    const struct varying_shape *shape = entry_for(variation, line);

    return shape && (shape->is_general || shape->line == hash_tokens(line, TOKEN_REAL)) ? shape
                                                                                        : NULL;
}

struct varying_shape *variation_note(struct variation *variation, const struct tokens *line)
{
    struct varying_shape *shape = entry_for(variation, line);

    if (!shape) {
        shape = allocate(sizeof *shape + line->count);
        shape->line = hash_tokens(line, TOKEN_REAL);
        shape->token_count = line->count;
        PUSH(variation->shapes, shape);
        *int_map_at(&variation->by_shape, shape_of(line)) = variation->shapes.count;
    }
    shape->is_general |= shape->line != hash_tokens(line, TOKEN_REAL);
    return shape;
}

bool variation_excuses(const struct varying_shape *shape, size_t index,
                       const struct token *expected, const struct token *actual)
{
    return shape && shape->varies[index] &&
           (shape->may_be_not_a_number || !token_is_number(expected) ||
            !token_names(actual, "nan inf"));
}

void variation_free(struct variation *variation)
{
    int_map_free(&variation->by_shape);
    *variation = (struct variation){0};
}
