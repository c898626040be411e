#include "harness/state/requests.h"

#include <stdio.h>
#include <string.h>

#include "harness/plan/faults.h"
#include "harness/symbols/stack_text.h"
#include "harness/util/escape.h"

enum {
    LONGEST_CALL = 100
};

static bool read_armed_rule(const char *text, struct rule *rule, struct error *error)
{
    struct node *list = node_new(NODE_LIST);
    const struct node *node = NULL;
    rule_list rules = {0};

    if (!node_parse("rule", text, strlen(text), &node, error))
        return false;
    if (node_get(node, "after") || node_get(node, "until"))
        return FAIL_AT(error, node->place,
                       "an armed rule has no 'after' or 'until': arm and lift it at those moments");
    node_append(list, node->type == NODE_MAP ? node : node_with(NULL, "call", node));
    if (!read_rules((struct field){"rule", list, error}, &rules, &(text_list){0}))
        return false;
    *rule = rules.items[0];
    return rule->spans.count <= MAX_ARMED_SPANS ||
           FAIL_AT(error, node->place, "an armed rule lists at most %d occurrences",
                   MAX_ARMED_SPANS);
}

/* NULL, with the reason in the request, if it is not valid. */
static const struct rule *find_rule(struct table *rules, struct request_record *request)
{
    const char *text = COPY_FIELD(request->text);
    struct rule *rule = table_get(rules, text);
    struct error error;

    if (rule)
        return rule;
    rule = NEW(struct rule);
    if (!read_armed_rule(text, rule, &error)) {
        snprintf(request->text, sizeof request->text, "%s: %s", error.place ? error.place : "rule",
                 valid_utf8(error.message));
        return NULL;
    }
    table_set(rules, text, rule);
    return rule;
}

static void write_place(struct request_record *request, const struct candidate *site)
{
    int length = snprintf(request->text, LONGEST_CALL, "%.*s", LONGEST_CALL - 1,
                          stack_call_name(site->stack, site->call));

    snprintf(request->text + length + 1, sizeof request->text - LONGEST_CALL, "%s",
             valid_utf8(stack_text(site->stack)));
}

void requests_answer(struct table *rules, struct request_record *request,
                     const struct candidate *site)
{
    const struct rule *rule = request->type == REQUEST_PLACE ? NULL : find_rule(rules, request);

    if (request->type == REQUEST_PLACE && site) {
        write_place(request, site);
        request->granted = true;
    } else if (request->type == REQUEST_MATCH && site && rule) {
        request->granted = rule_applies(rule, site);
    } else if (request->type == REQUEST_RULE && rule) {
        request->rule = rule->per_call;
        request->calls = selector_rows(&rule->selector);
        for (size_t i = 0; i < rule->spans.count; i++)
            request->spans[i] = rule->spans.items[i];
        request->granted = true;
    }
}
