#include "harness/results/announcements.h"

#include <string.h>

/* These name how much work is done at a time, or where. */
static const char settings[] =
    "b batch batches batchsize bs microbatch* minibatch* accum* chunk* tile* tiling block blocks "
    "blocksize slice* slab* split* piece* part parts pass passes window workspace scratch buffer "
    "buffers cache capacity pool resolution precision dtype streams workers layers context ctx "
    "beam beams algo* mode method path strategy device backend using";

static const char changes[] =
    "fall falls falling fell fallback reduc* halv* shrink* shrunk smaller "
    "lower* decreas* less fewer downsiz* downscal* switch* offload* "
    "adapt* adjust* instead cpu half limiting cutting scaling backing splitting checkpointing low";

/* A program that leaves work out has not adapted. */
static const char losses[] = "skip* drop* ignor* discard*";

/* True if the line has one of the words. A part of a name such as all_reduce does not count. */
static bool mentions(const struct tokens *tokens, const char *words)
{
    for (const struct token *token = tokens->items; token < tokens->items + tokens->count; token++)
        if (token_names(token, words) && !memchr(token->text, '_', token->length))
            return true;
    return false;
}

/* True for the value in "batch size 32", "4 chunks" or "mode: streaming", not "batch loss 0.5". */
static bool is_setting(const struct tokens *tokens, size_t index)
{
    const struct token *token = &tokens->items[index];
    const struct token *label = tokens_label(tokens, index);
    const struct token *after_noun = token_at(tokens, index + 2);

    if (token->type == TOKEN_MARK || token_names(label, "sum checksum hash loss result total"))
        return false;
    if (token->type == TOKEN_REAL)
        return token_names(label, settings) &&
               token_names(token_at(tokens, index + 1), "mb gb mib gib");
    return token_names(label, settings) || token_names(token, changes) ||
           (token_names(token_at(tokens, index + 1), settings) &&
            !token_is_mark(after_noun, ":=") && !token_is_number(after_noun) &&
            !token_names(after_noun, "size"));
}

/* "retrying with 32" and "in 4 passes" name a setting, but "retry 1 of 3" does not. */
static bool names_a_setting(const struct tokens *tokens)
{
    bool is_introduced = false;

    for (size_t i = 0; i < tokens->count; i++) {
        const struct token *token = &tokens->items[i];
        const struct token *before = token_at(tokens, i - 1);

        is_introduced |= token_names(token, "retry* trying try again now using continuing");
        if (token_is_number(token) && is_setting(tokens, i) &&
            (is_introduced || token_names(before, "to") ||
             !(mentions(tokens, losses) || mentions(tokens, "fail* error"))))
            return true;
        if (is_introduced &&
            (token_names(token, "chunk* tile* stream*") ||
             (token_is_number(token) && token_names(before, "with trying at to size"))))
            return true;
    }
    return false;
}

bool is_announcement(const struct parsed_line *expected, const struct parsed_line *actual)
{
    const struct tokens *tokens = &actual->tokens;

    if (!expected)
        return names_a_setting(tokens) || (mentions(tokens, changes) && !mentions(tokens, losses));
    for (size_t i = 0; i < tokens->count; i++)
        if (!tokens_are_same(&expected->tokens.items[i], &tokens->items[i]) &&
            is_setting(tokens, i))
            return true;
    return false;
}

bool tells_only_the_method(const struct parsed_line *expected, const struct parsed_line *actual)
{
    const struct tokens *tokens = &expected->tokens;

    for (size_t i = 0; i < tokens->count; i++) {
        const struct token *token = &tokens->items[i];

        if (actual ? !tokens_are_same(token, &actual->tokens.items[i]) &&
                         (token_is_number(token) || !is_setting(&actual->tokens, i))
                   : token_is_number(token) && !is_setting(tokens, i))
            return false;
    }
    return actual || mentions(tokens, "gpu cuda device cache using");
}
