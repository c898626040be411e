#include "inject/record/modules.h"

#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inject/record/journal.h"
#include "inject/record/segments.h"
#include "inject/record/session.h"

/* A module by the name that the loader knows it under, which may be relative or empty. */
struct known_module {
    uint32_t record;
    const char *name;
};

static void *known_modules;

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct known_module *)left)->name,
                  ((const struct known_module *)right)->name);
}

/* The kernel's name for the file mapped at `address`: right even after a change of directory. */
static bool find_mapped_path(uintptr_t address, char *path, size_t size)
{
    FILE *maps = fopen("/proc/self/maps", "rce"); /* c: with no cancellation points */
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;

    while (maps && !found && getline(&line, &capacity, maps) > 0) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16);
        uintptr_t end = strtoull(rest + 1, &rest, 16);
        const char *name = strchr(rest, '/');

        found = name && address >= start && address < end;
        if (found)
            snprintf(path, size, "%.*s", (int)strcspn(name, "\n"), name);
    }
    free(line);
    if (maps)
        fclose(maps);
    return found;
}

static uint32_t write_module(const struct segment *segment)
{
    static char path[PATH_MAX]; /* too large for a thread with a small stack */

    if (segment->name[0] == '/' || !find_mapped_path(segment->start, path, sizeof path))
        snprintf(path, sizeof path, "%s", segment->name);

    size_t size = strlen(path) + 1;
    struct module_record *module = journal_begin(RECORD_MODULE, sizeof *module + size);
    if (!module)
        return 0;
    memcpy(module->path, path, size);
    return journal_commit(&module->record);
}

static uint32_t record_of(const struct segment *segment)
{
    struct known_module key = {.name = segment->name};
    struct known_module **node = tfind(&key, &known_modules, compare_names);
    if (node)
        return (*node)->record;

    uint32_t record = write_module(segment);
    size_t size = strlen(segment->name) + 1;
    struct known_module *entry = malloc(sizeof *entry + size);
    if (entry) {
        *entry = (struct known_module){record, memcpy(entry + 1, segment->name, size)};
        if (!tsearch(entry, &known_modules, compare_names))
            free(entry);
    }
    return record;
}

struct frame_record modules_locate(uintptr_t address)
{
    struct segment segment;

    if (!segment_find(address, &segment))
        return (struct frame_record){0};
    return (struct frame_record){.module = record_of(&segment), .offset = address - segment.base};
}

void modules_forget(void)
{
    tdestroy(known_modules, free);
    known_modules = NULL;
}
