/*
 * Reads typed values out of nodes. Quotes never matter: "3" is the number 3.
 *
 * Every reader leaves its result alone when the key is absent, so the caller sets defaults first.
 * Words may be in any letter case, and a reader leaves the node in its usual spelling.
 */
#ifndef CUFAULT_HARNESS_PLAN_VALUES_H
#define CUFAULT_HARNESS_PLAN_VALUES_H

#include "harness/plan/node.h"
#include "harness/util/pattern.h"

/* A value with the key that error messages call it by. */
struct field {
    const char *key;
    const struct node *node; /* NULL if absent */
    struct error *error;
};

typedef LIST(struct field) field_list;

struct field field_of(struct field map, const char *key);

/* Returns the text of a field that is present, or "" if it is no scalar. */
const char *scalar_of(struct field field);

/* Gives the items of a list, or the value itself if it is not one. */
field_list items_of(struct field field);

/* The first fails for an empty list. The second fails for a value that is no list at all. */
bool check_not_empty(struct field field);
bool check_list(struct field field, const char *noun);

/*
 * Checks that the field is a mapping with only known keys, which are space-separated. It leaves
 * them in that spelling and order, and drops empty sections.
 */
bool read_keys(struct field field, const char *known);

/* Does that for a plan or a suite. It drops `$schema` and `x-` keys, and adds a missing version. */
bool read_document_keys(struct field root, const char *known, int version);

/* Fails if an earlier key of the mapping is this one in another spelling. */
bool check_key_is_single(struct field map, const struct node *key);

bool read_text(struct field field, const char **text);
bool read_texts(struct field field, text_list *texts);

bool read_pattern(struct field field, struct pattern *pattern);
bool read_patterns(struct field field, pattern_list *patterns);

/* Reads a command: a list whose first word is not empty. */
bool read_words(struct field field, text_list *words);

bool read_flag(struct field field, bool *flag);
bool read_number(struct field field, uint64_t least, uint64_t most, uint64_t *number);
bool read_int(struct field field, int least, int most, int *number);
bool read_probability(struct field field, double *probability);
bool read_tolerance(struct field field, double *tolerance);
bool read_size(struct field field, uint64_t *bytes);

/* Reads a duration such as 30s, or 1m30s with its units from the largest down. */
bool read_duration(struct field field, uint64_t *nanoseconds);

/* True for "3s" and false for "3". Where a count could be meant, a duration needs its unit. */
bool has_a_unit(const char *text);

/* Reads one of `names`, which ends with NULL. `choice` may point to an enum in their order. */
bool read_choice(struct field field, const char *const *names, unsigned *choice);

/* Reads one of `names` or a list of them, and sets a bit for each. */
bool read_choices(struct field field, const char *const *names, unsigned *choices);

/* Checks a document's `version`, if it has one. */
bool read_version(struct field root, int known);

/* Fails if the mapping lacks the key, and says what it is for. */
bool require(struct field map, const char *key, const char *purpose);

/* Fails with "KEY must be WANTED, not VALUE". */
bool refuse(struct field field, const char *wanted);

#endif
