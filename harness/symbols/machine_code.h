/* Reads what stripping leaves of an x86-64 module: its constants, and what each function calls. */
#ifndef CUFAULT_HARNESS_SYMBOLS_MACHINE_CODE_H
#define CUFAULT_HARNESS_SYMBOLS_MACHINE_CODE_H

#include "harness/util/text.h"

struct image {
    const unsigned char *bytes;
    size_t size;
};

/* A file that cannot be read, or is for another processor, gives an image with nothing in it. */
struct image image_open(const char *path);
void image_close(struct image *image);

/* True if a string among the module's constants ends in `text`. */
bool image_has_string(const struct image *image, const char *text);

/* The functions of other modules that the function around this address calls. */
text_list image_imports_called(const struct image *image, uint64_t address);

#endif
