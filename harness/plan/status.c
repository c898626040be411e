#include "harness/plan/status.h"

#include <fnmatch.h>

#include "harness/util/spelling.h"

enum {
    NAMED_CALLS = 8 /* in a warning */
};

/* Where there is a choice, that is the driver. */
static enum api first_of(unsigned apis)
{
    return (enum api)__builtin_ctz(apis);
}

static text_list names_in(unsigned apis, bool with_runtime_names)
{
    text_list names = {0};

    for (const struct status *status = statuses; status < statuses + status_count; status++) {
        if (!(apis >> status->api & 1))
            continue;
        PUSH(names, status->name);
        if (with_runtime_names && status->runtime_name)
            PUSH(names, status->runtime_name);
    }
    return names;
}

static const char *valid_text(unsigned apis)
{
    text_list names = names_in(apis, false);
    return format("the valid statuses are %s", join(&names, ", "));
}

static const struct status *find_status(const char *text, enum api api_of_numbers)
{
    for (const struct status *status = statuses; status < statuses + status_count; status++)
        if (same_word(text, status->name) || same_word(text, status->runtime_name) ||
            (status->api == api_of_numbers && same(text, format("%d", status->code))))
            return status;
    return NULL;
}

static bool refuse_unknown(struct field field, const char *text, unsigned apis)
{
    text_list names = names_in(apis, true);

    if (fnmatch("@(0|*_SUCCESS|cudaSuccess)", text, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        return FAIL_AT(field.error, field.node->place, "'error' must be a failure, not '%s'; %s",
                       text, valid_text(apis));
    return FAIL_AT(field.error, field.node->place, "unknown status '%s'%s", text,
                   suggest(text, &names, valid_text(apis)));
}

static bool check_calls(struct field field, const char *text, struct rule *rule,
                        const struct status *status)
{
    bool is_number = !same(text, status->name) && !same(text, status->runtime_name);

    FOR_EACH (name, rule->call_names) {
        struct selector alone = {0};

        selector_add(&alone, *name, TO_FAIL, field);
        /* "*Create" with a status of cuBLAS can only mean the calls of cuBLAS. */
        if (!is_number && status->api != API_DRIVER) {
            selector_widen(&alone, *name);
            selector_widen(&rule->selector, *name);
        }

        unsigned apis = selector_apis(&alone);
        if (!(apis >> status->api & 1))
            return FAIL_AT(field.error, field.node->place,
                           "%s is a status of %s, which '%s' does not return; %s", status->name,
                           api_names[status->api], *name, valid_text(apis));
        if (is_number && status->api != API_DRIVER && apis != 1U << status->api)
            return refuse(field,
                          format("a name, because '%s' has calls of several libraries", *name));
    }
    return true;
}

static void warn_if_undocumented(struct field field, const struct rule *rule,
                                 const struct status *status, text_list *warnings)
{
    text_list names = {0};

    for (enum call_id call = 0; call < CALL_COUNT; call++)
        if (selector_has(&rule->selector, call, calls[call].class) && !call_documents(call, status))
            add_once(&names, calls[call].name);
    if (names.count > NAMED_CALLS + 1) {
        names.items[NAMED_CALLS] = format("and %zu more", names.count - NAMED_CALLS);
        names.count = NAMED_CALLS + 1;
    }
    if (names.count)
        PUSH(*warnings, format("%s: warning: %s is not a documented status of %s",
                               field.node->place, status->name, join(&names, ", ")));
}

bool read_status(struct field entry, struct rule *rule, text_list *warnings)
{
    struct field field = field_of(entry, "error");
    unsigned apis = selector_apis(&rule->selector);
    const char *text = NULL;

    if (!field.node)
        return true;
    if (!read_text(field, &text))
        return false;

    const struct status *status = find_status(text, first_of(apis));
    if (!status)
        return refuse_unknown(field, text, apis);
    if (same_word(text, status->name))
        node_respell(field.node, status->name);
    if (same_word(text, status->runtime_name))
        node_respell(field.node, status->runtime_name);
    if (!check_calls(field, field.node->text, rule, status))
        return false;
    rule->per_call.status = status->code;
    rule->selector.excluded_apis = ~(1U << status->api);
    warn_if_undocumented(field, rule, status, warnings);
    return true;
}

const struct status *rule_status(const struct rule *rule, enum call_id call)
{
    int chosen = rule->per_call.status;
    return status_by_code(call_api(call), chosen ? chosen : calls[call].statuses[0]);
}
