/* The members that every report has, whatever the command. */
#include "common/clock.h"
#include "harness/report/json.h"

json_object *json_begin(const struct overview *overview, const char *text)
{
    json_object *root = new_object();
    text_list command = {0};

    for (const char *const *word = overview->command; word && *word; word++)
        PUSH(command, *word);
    add_number(root, "format", JSON_FORMAT);
    add_text(root, "verdict", result_names[overview->result]);
    add_text(root, "headline", overview->headline);
    add_text(root, "mode", overview->mode);
    add_text(root, "cufault", CUFAULT_VERSION);
    add_text(root, "backend", backend_names[overview->backend]);
    add_text(root, "device", overview->device);
    add_text(root, "plan", overview->plan);
    add_number(root, "seed", overview->seed);
    add_texts(root, "command", &command);
    add_number(root, "milliseconds", overview->duration / MILLISECOND);
    add_texts(root, "inconclusive", &overview->doubts);
    add_texts(root, "unchecked", &overview->unchecked);

    json_object *array = add_array(root, "accept");
    FOR_EACH (accepted, overview->accepted) {
        json_object *entry = append_object(array);

        add_text(entry, "place", accepted->place);
        add_text(entry, "kind", accepted->kind);
        add_text(entry, "reason", accepted->reason);
        add_number(entry, "matches", accepted->matches);
    }
    add_text(root, "text", text);
    return root;
}

const char *json_end(json_object *root)
{
    return format("%s\n", finish_object(root, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED));
}

enum result json_read_result(json_object *object)
{
    const char *name = get_text(object, "verdict", NULL);

    if (same(name, result_names[RESULT_PASS]))
        return RESULT_PASS;
    return same(name, result_names[RESULT_FAIL]) ? RESULT_FAIL : RESULT_INCONCLUSIVE;
}

struct overview json_read_overview(json_object *root)
{
    text_list command = get_texts(root, "command");
    member_list entries = get_items(root, "accept");

    PUSH(command, NULL);

    struct overview overview = {
        .mode = get_text(root, "mode", ""),
        .command = command.items,
        .plan = get_text(root, "plan", NULL),
        .backend = same(get_text(root, "backend", NULL), backend_names[BACKEND_SIM]) ? BACKEND_SIM
                                                                                     : BACKEND_GPU,
        .seed = get_number(root, "seed"),
        .result = json_read_result(root),
        .headline = get_text(root, "headline", ""),
        .doubts = get_texts(root, "inconclusive"),
        .unchecked = get_texts(root, "unchecked"),
        .device = get_text(root, "device", NULL),
        .duration = get_number(root, "milliseconds") * MILLISECOND,
    };
    FOR_EACH (entry, entries)
        PUSH(overview.accepted,
             (struct accepted){get_text(*entry, "place", ""), get_text(*entry, "kind", ""),
                               get_text(*entry, "reason", ""), false,
                               get_number(*entry, "matches")});
    return overview;
}
