/* Reads and writes trees of nodes as YAML. libyaml does all decoding, lexing and quoting. */
#include <errno.h>
#include <unistd.h>
#include <yaml.h>

#include "common/sizes.h"
#include "harness/plan/node.h"
#include "harness/util/escape.h"
#include "harness/util/files.h"
#include "harness/util/table.h"

enum {
    MAX_DEPTH = 16,
    MAX_VALUES = 200000,
    MAX_BYTES = 16 << 20,
    MAX_TAGS = 1000,
    LONGEST_FLOW_LIST = 70,
};

struct anchor {
    const struct node *node;
    struct extent extent;
};

struct reader {
    const char *name;
    const char *text;
    size_t size, offset;
    yaml_parser_t parser;
    yaml_event_t event;
    struct table anchors; /* Only finished nodes are here, so no node can contain itself. */
    struct extent extent; /* of all so far, but with the depth of the current node alone */
    const char *lookalike;
    struct error *error;
};

bool extent_grow(struct extent *extent, struct extent more, const char *place, const char *repeats,
                 struct error *error)
{
    extent->values += more.values;
    extent->bytes += more.bytes;
    extent->depth = more.depth > extent->depth ? more.depth : extent->depth;
    if (extent->depth > MAX_DEPTH)
        return FAIL_AT(error, place, "nested too deeply: the limit is %d levels", MAX_DEPTH);
    if (extent->values > MAX_VALUES)
        return FAIL_AT(error, place,
                       "too many keys and values: the limit is %d, with %s written out", MAX_VALUES,
                       repeats);
    return extent->bytes <= MAX_BYTES ||
           FAIL_AT(error, place, "too much text: the limit is %s, with %s written out",
                   format_size(MAX_BYTES), repeats);
}

/* This is for the calls of libyaml that, given valid UTF-8, fail only for lack of memory. */
static int must_succeed(int result)
{
    if (!result)
        must_exist(NULL);
    return result;
}

static const char *place_of(const struct reader *reader, yaml_mark_t mark)
{
    return format("%s:%zu:%zu", reader->name, mark.line + 1, mark.column + 1);
}

/*
 * Gives libyaml the next piece of the text. libyaml compares each %TAG directive with every other
 * before it returns an event, so a flood of them can only be stopped from here.
 */
static int feed_parser(void *data, unsigned char *buffer, size_t size, size_t *length)
{
    struct reader *reader = data;

    *length = min_u64(size, reader->size - reader->offset);
    memcpy(buffer, reader->text + reader->offset, *length);
    reader->offset += *length;
    return reader->parser.tag_directives.top - reader->parser.tag_directives.start <= MAX_TAGS;
}

/* For a bad byte libyaml gives only an offset, from which lines can be counted in UTF-8. */
static yaml_mark_t mark_of_bad_byte(const struct reader *reader)
{
    const char *end = reader->text + reader->parser.problem_offset;
    yaml_mark_t mark = {0};

    if (reader->parser.encoding != YAML_UTF8_ENCODING)
        return mark;
    for (const char *byte = reader->text; byte < end; byte++) {
        mark.line += *byte == '\n' || (*byte == '\r' && byte[1] != '\n');
        mark.column = *byte == '\r' || *byte == '\n' ? 0 : mark.column + ((*byte & 0xc0) != 0x80);
    }
    return mark;
}

static const char *hint_for(const struct reader *reader, const char *problem)
{
    if (same(problem, "input error") || strstr(problem, "duplicate %TAG"))
        return "; there are too many %TAG directives, and a plan needs none";
    if (reader->parser.error == YAML_READER_ERROR)
        return "; save the file as plain text in UTF-8";
    if (strstr(problem, "cannot start any token") && memmem(reader->text, reader->size, "```", 3))
        return "; remove Markdown's ``` lines";
    if (strstr(problem, "cannot start any token"))
        return "; indent with spaces, not tabs, and quote a value that starts with @, ` or %";
    if (strstr(problem, "alphabetic or numeric"))
        return "; quote a value that starts with * or &";
    if (strstr(problem, "unknown escape"))
        return "; put a regular expression in single quotes";
    if (strstr(problem, "mapping values are not allowed"))
        return "; check the indentation, and quote a value that has ': ' in it";
    return "";
}

static bool next_event(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;

    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;

    yaml_mark_t mark =
        parser->error == YAML_READER_ERROR ? mark_of_bad_byte(reader) : parser->problem_mark;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    const char *context = parser->context ? format(" %s from line %zu", parser->context,
                                                   parser->context_mark.line + 1)
                                          : "";
    return FAIL_AT(reader->error, place_of(reader, mark), "not valid YAML: %s%s%s", problem,
                   context, hint_for(reader, problem));
}

static bool grow(struct reader *reader, const char *place, struct extent more)
{
    return extent_grow(&reader->extent, more, place, "each alias", reader->error);
}

static bool read_node(struct reader *reader, int depth, const struct node **result);

/*
 * Web pages and word processors put these in the place of YAML's own characters. They end up in
 * unquoted values, where they are hard to see. Returns a hint for a text that starts on `line`, or
 * NULL.
 */
static const char *find_lookalike(const char *text, size_t line)
{
    static const struct {
        const char *bytes, *name;
        bool only_at_start; /* Further on in a value it is likely to be prose. */
    } lookalikes[] = {
        {"\u00a0", "a no-break space", false},   {"\u202f", "a no-break space", false},
        {"\u200b", "a zero-width space", false}, {"\ufeff", "a stray byte order mark", false},
        {"\u201c", "a curly quote", true},       {"\u201d", "a curly quote", true},
        {"\u201e", "a curly quote", true},       {"\u2018", "a curly quote", true},
        {"\uff1a", "a full-width colon", false}, {"\u3000", "a wide space", false},
        {"\u2013", "an en dash", true},          {"\u2014", "an em dash", true},
    };

    for (size_t i = 0; i < COUNT_OF(lookalikes); i++) {
        const char *found = strstr(text, lookalikes[i].bytes);

        if (!found || (found > text && lookalikes[i].only_at_start))
            continue;
        for (; text < found; text++)
            line += *text == '\n';
        return format("line %zu has %s, which YAML takes as part of a word: retype it in ASCII",
                      line, lookalikes[i].name);
    }
    return NULL;
}

static bool read_scalar(struct reader *reader, struct node *node)
{
    const char *value = (const char *)reader->event.data.scalar.value;
    bool plain = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;

    if (strlen(value) != reader->event.data.scalar.length)
        return FAIL_AT(reader->error, node->place, "a value cannot hold a null character");
    if (plain && !reader->lookalike)
        reader->lookalike = find_lookalike(value, reader->event.start_mark.line + 1);
    node->text = format("%s", value);
    node->type =
        plain && (!*value || same(value, "~") || same(value, "null")) ? NODE_NULL : NODE_SCALAR;
    return grow(reader, node->place, (struct extent){1, strlen(value), 0});
}

static bool read_key(struct reader *reader, struct node *map, struct table *seen, int depth)
{
    const struct node *key;

    if (!read_node(reader, depth, &key))
        return false;
    if (!key->text)
        return FAIL_AT(reader->error, key->place, "a key must be a word, not a list or a mapping");

    const struct node *first = table_get(seen, key->text);
    if (first)
        return FAIL_AT(reader->error, key->place, "duplicate key '%s'; it is also at %s", key->text,
                       first->place);
    table_set(seen, key->text, (void *)key);
    PUSH(map->keys, key);
    return next_event(reader);
}

/* With text as its value, `<<` is a key like any other. */
static bool is_merge(const struct node *map, size_t index)
{
    enum node_type type = map->items.items[index]->type;

    return same(map->keys.items[index]->text, "<<") && (type == NODE_MAP || type == NODE_LIST);
}

static void add_missing(struct node *map, const struct node *source, struct table *taken)
{
    for (size_t i = 0; i < source->keys.count; i++) {
        struct node *key = node_copy(source->keys.items[i]);

        if (table_get(taken, key->text))
            continue;
        table_set(taken, key->text, key);
        key->is_merged = true;
        PUSH(map->keys, key);
        PUSH(map->items, source->items.items[i]);
    }
}

/* Of several mappings, the first that has a key gives its value. */
static bool add_sources(struct node *map, const struct node *value, struct table *taken,
                        struct error *error)
{
    if (value->type == NODE_MAP) {
        add_missing(map, value, taken);
        return true;
    }
    FOR_EACH (source, value->items) {
        if ((*source)->type != NODE_MAP)
            return FAIL_AT(error, (*source)->place, "'<<' takes a mapping, or a list of mappings");
        add_missing(map, *source, taken);
    }
    return true;
}

/* YAML's merge key, as in `<<: *other`, gives a mapping those keys of another that it lacks. */
static bool merge_keys(struct node *map, struct error *error)
{
    if (!node_get(map, "<<"))
        return true;

    const struct node written = *map;
    struct table taken = {0};
    for (size_t i = 0; i < written.keys.count; i++)
        if (!is_merge(&written, i))
            table_set(&taken, written.keys.items[i]->text, map);
    map->keys = map->items = (node_list){0};
    for (size_t i = 0; i < written.keys.count; i++) {
        if (!is_merge(&written, i)) {
            PUSH(map->keys, written.keys.items[i]);
            PUSH(map->items, written.items.items[i]);
        } else if (!add_sources(map, written.items.items[i], &taken, error)) {
            return false;
        }
    }
    return true;
}

static bool read_children(struct reader *reader, struct node *node, int depth)
{
    struct table seen = {0};
    const struct node *item;

    if (!grow(reader, node->place, (struct extent){1, 0, depth}))
        return false;
    node->type = reader->event.type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
    while (next_event(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT ||
            reader->event.type == YAML_SEQUENCE_END_EVENT)
            return merge_keys(node, reader->error);
        if (node->type == NODE_MAP && !read_key(reader, node, &seen, depth))
            return false;
        if (!read_node(reader, depth, &item))
            return false;
        node_append(node, item);
    }
    return false;
}

static const char *anchor_of(const yaml_event_t *event)
{
    const yaml_char_t *anchor = event->data.mapping_start.anchor;

    if (event->type == YAML_ALIAS_EVENT)
        anchor = event->data.alias.anchor;
    else if (event->type == YAML_SCALAR_EVENT)
        anchor = event->data.scalar.anchor;
    else if (event->type == YAML_SEQUENCE_START_EVENT)
        anchor = event->data.sequence_start.anchor;
    return anchor ? format("%s", (const char *)anchor) : NULL;
}

static bool read_alias(struct reader *reader, const char *name, int depth,
                       const struct node **result)
{
    const struct anchor *anchor = table_get(&reader->anchors, name);
    const char *place = place_of(reader, reader->event.start_mark);

    if (!anchor)
        return FAIL_AT(reader->error, place,
                       "unknown alias '*%s'; quote a value that starts with *", name);

    struct extent extent = anchor->extent;
    extent.depth += depth;
    if (!grow(reader, place, extent))
        return false;
    *result = node_copy(anchor->node);
    return true;
}

/* Reads the node that starts at the current event. */
static bool read_node(struct reader *reader, int depth, const struct node **result)
{
    const char *name = anchor_of(&reader->event);
    struct extent before = reader->extent;
    const struct extent *after = &reader->extent;

    if (reader->event.type == YAML_ALIAS_EVENT)
        return read_alias(reader, name, depth, result);

    struct node *node = node_new(NODE_NULL);
    node->place = place_of(reader, reader->event.start_mark);
    *result = node;
    reader->extent.depth = depth;
    if (!(reader->event.type == YAML_SCALAR_EVENT ? read_scalar(reader, node)
                                                  : read_children(reader, node, depth + 1)))
        return false;
    if (name) {
        struct anchor *anchor = NEW(struct anchor);

        *anchor = (struct anchor){
            node,
            {after->values - before.values, after->bytes - before.bytes, after->depth - depth}};
        table_set(&reader->anchors, name, anchor);
    }
    return grow(reader, node->place, (struct extent){.depth = before.depth});
}

static bool skip_events(struct reader *reader, int count)
{
    while (count--)
        if (!next_event(reader))
            return false;
    return true;
}

static bool read_stream(struct reader *reader, const struct node **root)
{
    struct node *empty = node_new(NODE_NULL);

    empty->place = place_of(reader, (yaml_mark_t){0});
    *root = empty;
    /* The first event starts the stream. The second starts a document, or ends the stream. */
    if (!skip_events(reader, 2))
        return false;
    while (reader->event.type != YAML_STREAM_END_EVENT) {
        yaml_mark_t start = reader->event.start_mark;
        const struct node *document;

        if (!next_event(reader) || !read_node(reader, 0, &document) || !skip_events(reader, 2))
            return false;
        /* A stray `---` with only comments after it starts a blank document. */
        if (document->type == NODE_NULL && !*document->text)
            continue;
        if (*root != empty)
            return FAIL_AT(reader->error, place_of(reader, start),
                           "a second YAML document starts here; a plan is one document");
        *root = document;
    }
    return true;
}

bool node_parse(const char *name, const char *text, size_t size, const struct node **root,
                struct error *error)
{
    struct reader reader = {.name = name, .text = text, .size = size, .error = error};
    struct node *document = node_new(NODE_NULL);
    const struct node *content = NULL;

    must_succeed(yaml_parser_initialize(&reader.parser));
    yaml_parser_set_input(&reader.parser, feed_parser, &reader);

    bool read = read_stream(&reader, &content);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    if (read)
        *document = *content;
    else if (!reader.lookalike && size) /* The error may have come before the value was read. */
        reader.lookalike = find_lookalike(copy_text(text + 1, size - 1), 1);
    document->extent = (struct extent){reader.extent.values, max_u64(reader.extent.bytes, size), 0};
    document->lookalike = reader.lookalike;
    *root = document;
    return read || node_blame_lookalike(document, error);
}

bool node_load(const char *noun, const char *path, const struct node **root, struct error *error)
{
    size_t size;
    bool is_input = same(path, "-");
    const char *name = is_input ? "<stdin>" : path;
    const char *text =
        is_input ? read_all(STDIN_FILENO, MAX_BYTES, &size) : read_file(path, MAX_BYTES, &size);

    if (!text && errno == EFBIG)
        return FAIL(error, EXIT_USAGE, "the %s %s is too large: the limit is %s", noun, name,
                    format_size(MAX_BYTES));
    if (!text)
        return FAIL(error, EXIT_USAGE, "cannot read the %s %s: %m", noun, name);
    return node_parse(name, text, size, root, error);
}

static int add_scalar(yaml_document_t *document, const char *text)
{
    bool looks_null = !*text || same(text, "~") || same(text, "null");

    return must_succeed(yaml_document_add_scalar(
        document, NULL, (const yaml_char_t *)valid_utf8(text), -1,
        looks_null ? YAML_SINGLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE));
}

static yaml_sequence_style_t style_of(const struct node *list)
{
    size_t width = 0;

    FOR_EACH (item, list->items)
        width += (*item)->text ? strlen((*item)->text) + 2 : LONGEST_FLOW_LIST;
    return width < LONGEST_FLOW_LIST ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE;
}

static int add_node(yaml_document_t *document, const struct node *node)
{
    if (node->type != NODE_LIST && node->type != NODE_MAP)
        return add_scalar(document, node->text);

    int id = must_succeed(node->type == NODE_LIST
                              ? yaml_document_add_sequence(document, NULL, style_of(node))
                              : yaml_document_add_mapping(document, NULL, YAML_ANY_MAPPING_STYLE));
    for (size_t i = 0; i < node->items.count; i++) {
        int item = add_node(document, node->items.items[i]);
        if (node->type == NODE_LIST)
            must_succeed(yaml_document_append_sequence_item(document, id, item));
        else
            must_succeed(yaml_document_append_mapping_pair(
                document, id, add_scalar(document, node->keys.items[i]->text), item));
    }
    return id;
}

const char *node_to_yaml(const struct node *root)
{
    yaml_document_t document;
    yaml_emitter_t emitter;
    struct draft draft;

    must_succeed(yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1));
    add_node(&document, root);
    must_succeed(yaml_emitter_initialize(&emitter));
    yaml_emitter_set_output_file(&emitter, draft_begin(&draft));
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    must_succeed(yaml_emitter_dump(&emitter, &document));
    yaml_emitter_delete(&emitter);
    return draft_end(&draft);
}
