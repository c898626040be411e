/* Writes the tree through libyaml's emitter, which knows what needs quoting. */
#include <string.h>
#include <yaml.h>

#include "harness/plan/node.h"
#include "harness/util/escape.h"

enum {
    LONGEST_FLOW_LIST = 70
};

/* With valid UTF-8, libyaml fails only for lack of memory. */
static int must_succeed(int result)
{
    if (!result)
        must_exist(NULL);
    return result;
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
