#include "harness/state/journal.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "harness/util/files.h"

bool journal_map(struct journal *journal, const char *folder, uint32_t process)
{
    int file = open(format(JOURNAL_FILE_FORMAT, folder, process), O_RDWR | O_CLOEXEC);
    struct stat info = {0};
    void *mapping = MAP_FAILED;

    if (file >= 0 && fstat(file, &info) == 0 && (size_t)info.st_size >= sizeof *journal->header)
        mapping = mmap(NULL, (size_t)info.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close_file(&file);
    if (mapping == MAP_FAILED)
        return false;

    *journal = (struct journal){.header = mapping, .mapped = (size_t)info.st_size};
    journal->used = journal->header->used;
    if (journal->header->version == STATE_VERSION && journal->used <= journal->mapped &&
        journal->used >= sizeof *journal->header)
        return true;
    journal_unmap(journal);
    return false;
}

void journal_unmap(struct journal *journal)
{
    munmap(journal->header, journal->mapped);
}

static bool is_sound_site(const struct site_record *site)
{
    return site->record.size >= sizeof *site && site->frame_count <= 2 * MAX_FRAMES &&
           site->record.size >= sizeof *site + site->frame_count * sizeof *site->frames &&
           site->call < CALL_COUNT && site->enclosing <= CALL_COUNT && site->class < CLASS_COUNT;
}

static bool is_sound(const struct record *record)
{
    const struct span_record *span = (const void *)record;
    const struct misuse_record *misuse = (const void *)record;
    const struct shortage_record *shortage = (const void *)record;

    switch (record->type) {
    case RECORD_MODULE:
    case RECORD_FUNCTION:
        return record->size > sizeof *record && !((const char *)record)[record->size - 1];
    case RECORD_SITE:
        return is_sound_site((const void *)record);
    case RECORD_SPAN:
        return record->size == sizeof *span && span->grouping < GROUPING_COUNT;
    case RECORD_MISUSE:
        return record->size == sizeof *misuse && misuse->type < MISUSE_COUNT;
    case RECORD_REQUEST:
        return record->size == sizeof(struct request_record);
    case RECORD_STALE:
        return record->size == sizeof(struct stale_record);
    case RECORD_SHORTAGE:
        return record->size == sizeof *shortage && shortage->card >= 0 &&
               shortage->card < MAX_CARDS;
    default:
        return false;
    }
}

struct record *journal_record(const struct journal *journal, uint32_t offset)
{
    if (offset < sizeof *journal->header || offset % 8 ||
        offset + sizeof(struct record) > journal->used)
        return NULL;

    struct record *record = (void *)((char *)journal->header + offset);
    bool fits = record->size % 8 == 0 && record->size <= journal->used - offset;
    return fits && is_sound(record) ? record : NULL;
}

void *journal_typed_record(const struct journal *journal, uint32_t offset, enum record_type type)
{
    struct record *record = journal_record(journal, offset);
    return record && record->type == type ? record : NULL;
}

/* Copies its text, which the journal will not keep mapped. */
static struct frame python_frame(const struct function_record *function, uint64_t line)
{
    const char *file = function->text + strlen(function->text) + 1;
    bool has_file = file < (const char *)function + function->record.size;

    return (struct frame){
        .function = format("%s", function->text),
        .file = format("%s", has_file ? file : ""),
        .line = (int)line,
        .is_python = true,
    };
}

struct stack journal_stack(const struct journal *journal, const struct site_record *site,
                           struct symbolizer *symbolizer)
{
    frame_list frames = {0};

    for (uint32_t i = 0; i < site->frame_count; i++) {
        const struct frame_record *frame = &site->frames[i];
        const struct module_record *module =
            journal_typed_record(journal, frame->module, RECORD_MODULE);
        const struct function_record *function =
            journal_typed_record(journal, frame->module, RECORD_FUNCTION);

        if (function)
            PUSH(frames, python_frame(function, frame->offset));
        else
            symbolize(symbolizer, module ? module->path : NULL, frame->offset, &frames);
    }

    /* A library has helpers whose names say nothing. A frame with a line is a callback. */
    struct stack stack = stack_from_frames(frames);
    if (!stack.library && site->enclosing != CALL_COUNT && stack.native.count &&
        !stack.native.items[0].file)
        stack.library = api_names[call_api(site->enclosing)];
    return stack;
}
