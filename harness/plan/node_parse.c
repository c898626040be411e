/* Builds the tree from libyaml's events. */
#include <string.h>
#include <yaml.h>

#include "harness/plan/node.h"
#include "harness/util/files.h"
#include "harness/util/table.h"

enum {
    MAX_DEPTH = 16
};

struct reader {
    const char *name;
    const char *text;
    yaml_parser_t parser;
    yaml_event_t event;
    struct table anchors; /* only of finished nodes, so that no node can contain itself */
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

    for (size_t i = 0; i < offset; i++) {
        mark.line += text[i] == '\n';
        mark.column = text[i] == '\n' ? 0 : mark.column + ((text[i] & 0xc0) != 0x80);
    }
    return mark;
}

static const char *hint_for(const char *problem)
{
    if (strstr(problem, "cannot start any token"))
        return "; indent with spaces, not tabs, and quote a value that starts with @, ` or %";
    if (strstr(problem, "alphabetic or numeric"))
        return "; quote a value that starts with * or &";
    if (strstr(problem, "unknown escape"))
        return "; put a regular expression in single quotes";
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
                   context, hint_for(problem));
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
    return true;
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

    if (depth > MAX_DEPTH)
        return FAIL_AT(reader->error, node->place, "nested too deeply");
    node->type = reader->event.type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
    while (next_event(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT ||
            reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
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

/* Reads the node that starts at the current event. */
static bool read_node(struct reader *reader, int depth, const struct node **result)
{
    struct node *node = node_new(NODE_NULL);
    const char *anchor = anchor_of(&reader->event);

    node->place = place_of(reader, reader->event.start_mark);
    if (reader->event.type == YAML_ALIAS_EVENT) {
        *result = table_get(&reader->anchors, anchor);
        return *result || FAIL_AT(reader->error, node->place,
                                  "unknown alias '*%s'; quote a value that starts with *", anchor);
    }
    *result = node;
    if (!(reader->event.type == YAML_SCALAR_EVENT ? read_scalar(reader, node)
                                                  : read_children(reader, node, depth + 1)))
        return false;
    if (anchor)
        table_set(&reader->anchors, anchor, node);
    return true;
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
    if (!skip_events(reader, 2)) /* the start of the stream, then of a document if there is one */
        return false;
    if (reader->event.type == YAML_STREAM_END_EVENT)
        return true;
    if (!next_event(reader) || !read_node(reader, 0, root) || !skip_events(reader, 2))
        return false;
    return reader->event.type == YAML_STREAM_END_EVENT ||
           FAIL_AT(reader->error, place_of(reader, reader->event.start_mark),
                   "a second YAML document starts here; a plan is one document");
}

bool node_parse(const char *name, const char *text, size_t size, const struct node **root,
                struct error *error)
{
    struct reader reader = {.name = name, .text = text, .error = error};

    if (!yaml_parser_initialize(&reader.parser))
        return FAIL(error, EXIT_INTERNAL, "out of memory");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, size);

    bool read = read_stream(&reader, root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return read;
}

bool node_load(const char *noun, const char *path, const struct node **root, struct error *error)
{
    enum {
        LARGEST_FILE = 16 << 20
    };
    size_t size;
    const char *text = read_file(path, LARGEST_FILE, &size);

    if (!text)
        return FAIL(error, EXIT_USAGE, "cannot read the %s %s: %m", noun, path);
    return node_parse(path, text, size, root, error);
}
