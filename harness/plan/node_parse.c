/* Builds the tree from libyaml's events. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <yaml.h>

#include "common/sizes.h"
#include "harness/plan/lookalikes.h"
#include "harness/plan/merge_keys.h"
#include "harness/plan/node.h"
#include "harness/util/files.h"
#include "harness/util/table.h"

enum {
    MAX_TAGS = 1000
};

struct anchor {
    const struct node *node;
    struct extent extent;
};

struct reader {
    const char *name;
    const char *text;
    size_t size;
    yaml_parser_t parser;
    yaml_event_t event;
    struct table anchors; /* only of finished nodes, so that no node can contain itself */
    struct extent extent; /* so far; its depth is the greatest within the current node */
    struct error *error;
};

static const char *place_of(const struct reader *reader, yaml_mark_t mark)
{
    return format("%s:%zu:%zu", reader->name, mark.line + 1, mark.column + 1);
}

/* For a bad byte, libyaml gives only an offset. */
static yaml_mark_t mark_at(const char *text, size_t offset)
{
    yaml_mark_t mark = {0};
    char last = 0;

    for (const char *byte = text; byte < text + offset; byte++) {
        if (!*byte) /* half of a character of UTF-16 */
            continue;
        mark.line += *byte == '\r' || (*byte == '\n' && last != '\r');
        mark.column = *byte == '\r' || *byte == '\n' ? 0 : mark.column + ((*byte & 0xc0) != 0x80);
        last = *byte;
    }
    return mark;
}

static const char *hint_for(const struct reader *reader, const char *problem)
{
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

    yaml_mark_t mark = parser->error == YAML_READER_ERROR
                           ? mark_at(reader->text, parser->problem_offset)
                           : parser->problem_mark;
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

static bool read_scalar(struct reader *reader, struct node *node)
{
    const char *value = (const char *)reader->event.data.scalar.value;
    bool plain = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;

    if (strlen(value) != reader->event.data.scalar.length)
        return FAIL_AT(reader->error, node->place, "a value cannot hold a null character");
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

/* What a stray `---` starts, if only comments follow it. */
static bool is_blank(const struct node *document)
{
    return document->type == NODE_NULL && !*document->text;
}

static bool read_stream(struct reader *reader, const struct node **root)
{
    struct node *empty = node_new(NODE_NULL);

    empty->place = place_of(reader, (yaml_mark_t){0});
    *root = empty;
    if (!skip_events(reader, 2)) /* the start of the stream, then of a document if there is one */
        return false;
    while (reader->event.type != YAML_STREAM_END_EVENT) {
        yaml_mark_t start = reader->event.start_mark;
        const struct node *document;

        if (!next_event(reader) || !read_node(reader, 0, &document) || !skip_events(reader, 2))
            return false;
        if (is_blank(document))
            continue;
        if (*root != empty)
            return FAIL_AT(reader->error, place_of(reader, start),
                           "a second YAML document starts here; a plan is one document");
        *root = document;
    }
    return true;
}

/* libyaml compares each of these directives with every other, before it gives an event. */
static bool check_tags(const struct reader *reader)
{
    uint32_t last_four = 0;
    size_t count = 0;

    for (const char *byte = reader->text; byte < reader->text + reader->size; byte++) {
        last_four = *byte ? last_four << 8 | (unsigned char)*byte : last_four;
        count += *byte && last_four == ('%' << 24 | 'T' << 16 | 'A' << 8 | 'G');
    }
    return count <= MAX_TAGS || FAIL_AT(reader->error, place_of(reader, (yaml_mark_t){0}),
                                        "too many %%TAG directives: the limit is %d", MAX_TAGS);
}

bool node_parse(const char *name, const char *text, size_t size, const struct node **root,
                struct error *error)
{
    struct reader reader = {.name = name, .text = text, .size = size, .error = error};
    struct node *document = node_new(NODE_NULL);
    const struct node *content = NULL;

    if (!yaml_parser_initialize(&reader.parser))
        return FAIL(error, EXIT_INTERNAL, "out of memory");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, size);

    bool read = check_tags(&reader) && read_stream(&reader, &content);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    if (read)
        *document = *content;
    document->extent = (struct extent){reader.extent.values, most(reader.extent.bytes, size), 0};
    document->lookalike = find_lookalike(text, size);
    *root = document;
    return read || node_blame_lookalike(document, error);
}

/* `text` is NULL, with the reason in errno, if the file could not be read. */
static bool parse_file(const char *noun, const char *name, const char *text, size_t size,
                       const struct node **root, struct error *error)
{
    if (!text && errno == EFBIG)
        return FAIL(error, EXIT_USAGE, "the %s %s is too large: the limit is %s", noun, name,
                    format_size(MAX_BYTES));
    if (!text)
        return FAIL(error, EXIT_USAGE, "cannot read the %s %s: %m", noun, name);
    return node_parse(name, text, size, root, error);
}

bool node_load(const char *noun, const char *path, const struct node **root, struct error *error)
{
    size_t size;
    const char *text = read_file(path, MAX_BYTES, &size);

    return parse_file(noun, path, text, size, root, error);
}

bool node_load_operand(const char *noun, const char *path, const struct node **root,
                       struct error *error)
{
    if (!same(path, "-"))
        return node_load(noun, path, root, error);

    size_t size;
    const char *text = read_all(STDIN_FILENO, MAX_BYTES, &size);
    return parse_file(noun, "<stdin>", text, size, root, error);
}
