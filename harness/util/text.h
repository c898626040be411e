/* Builds and formats strings. The results live until the program ends. */
#ifndef CUFAULT_HARNESS_UTIL_TEXT_H
#define CUFAULT_HARNESS_UTIL_TEXT_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "harness/util/memory.h"

typedef LIST(const char *) text_list;
typedef LIST(uint64_t) number_list;

char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *copy_text(const char *text, size_t length) __attribute__((returns_nonnull));

/* Copies a character array that another process wrote, and may not have terminated. */
#define COPY_FIELD(field) copy_text(field, strnlen(field, sizeof(field)))

const char *join(const text_list *parts, const char *separator);
text_list split(const char *text, char separator);

bool same(const char *a, const char *b);
bool starts_with(const char *text, const char *prefix);
bool list_has(const text_list *list, const char *text);
void add_once(text_list *list, const char *text);
void add_all_once(text_list *list, const text_list *more);
int compare_texts(const void *left, const void *right); /* This is for SORT. */
const char *file_name(const char *path);

/* Gives "64 MiB", "1.5 GiB" or "12 bytes". */
const char *format_size(uint64_t bytes);
/* Gives "8 GiB" or "7936 MiB". It never rounds, so that the size can be typed again. */
const char *format_cap(uint64_t bytes);
/* Gives "0.7 s" or "25 ms". */
const char *format_duration(uint64_t nanoseconds);
/* Gives "1 block" or "2 blocks". */
const char *format_count(uint64_t count, const char *noun);

/* Gives 16 hexadecimal digits that stand for the text, on any machine. */
const char *format_hash(const char *text);

/* Collects what is printed to `stream`, which is open from the first call to the second. */
struct draft {
    FILE *stream;
    char *buffer;
    size_t size;
};

FILE *draft_begin(struct draft *draft);
const char *draft_end(struct draft *draft);

#endif
