/* Maps strings to pointers, with the C library's balanced trees. */
#ifndef CUFAULT_HARNESS_UTIL_TABLE_H
#define CUFAULT_HARNESS_UTIL_TABLE_H

/* It starts zeroed. Like all of the harness's memory, it lives until the program ends. */
struct table {
    void **root;
};

/* Returns the value under `key`, or NULL. */
void *table_get(const struct table *table, const char *key);

/* Keeps `key` itself, not a copy. */
void table_set(struct table *table, const char *key, void *value);

#endif
