/* A summary as JSON, for a worker's pipe, the file of --resume and a shard's report. */
#include "harness/report/json_values.h"
#include "harness/report/summary.h"

static void write_rows(json_object *object, const row_list *rows)
{
    json_object *array = add_array(object, "rows");

    FOR_EACH (row, *rows) {
        json_object *entry = append_object(array);

        add_text(entry, "label", row->label);
        add_text(entry, "text", row->text);
        add_text(entry, "place", row->place);
    }
}

static void write_lists(const struct summary *summary, json_object *object)
{
    json_object *findings = add_array(object, "findings");
    json_object *rules = add_array(object, "rules");
    json_object *stretches = add_array(object, "stretches");

    FOR_EACH (finding, summary->findings) {
        json_object *entry = append_object(findings);

        add_text(entry, "name", finding->sign.name);
        add_number(entry, "severity", (uint64_t)finding->sign.severity);
        add_text(entry, "place", finding->sign.place);
        add_text(entry, "cause", finding->sign.cause);
        add_text(entry, "sort", finding->sign.sort);
        add_text(entry, "fault_place", finding->fault_place);
        write_rows(entry, &finding->rows);
    }
    FOR_EACH (rule, summary->rules) {
        json_object *entry = append_object(rules);

        add_number(entry, "matched", rule->matched);
        add_number(entry, "fired", rule->fired);
    }
    FOR_EACH (stretch, summary->named.stretches) {
        json_object *entry = append_object(stretches);

        add_number(entry, "rule", stretch->rule);
        add_number(entry, "first", stretch->span.first);
        add_number(entry, "last", stretch->span.last);
    }
}

void summary_write(const struct summary *summary, json_object *object)
{
    add_text(object, "json", summary->json);
    add_number(object, "outcome", summary->outcome);
    add_flag(object, "forked", summary->forked);
    add_flag(object, "cut_short", summary->cut_short);
    add_flag(object, "wants_repeats", summary->wants_repeats);
    add_text(object, "way", summary->way);
    add_text(object, "announcement", summary->announcement);
    add_text(object, "results", summary->results);
    add_number(object, "faults_fired", summary->faults_fired);
    add_texts(object, "doubts", &summary->doubts);
    add_texts(object, "unchecked", &summary->unchecked);
    add_numbers(object, "accepted", &summary->accepted);
    add_text(object, "cause_text", summary->cause_text);
    add_text(object, "outcome_text", summary->outcome_text);
    add_text(object, "message", summary->message);
    add_text(object, "replay_command", summary->replay_command);
    add_text(object, "named_rules", summary->named.rules);
    write_rows(object, &summary->fault_rows);
    write_lists(summary, object);
}

const char *summary_text(const struct summary *summary)
{
    json_object *object = new_object();

    summary_write(summary, object);
    return finish_object(object, JSON_C_TO_STRING_PLAIN);
}

static row_list read_rows(json_object *object)
{
    member_list entries = get_items(object, "rows");
    row_list rows = {0};

    FOR_EACH (entry, entries)
        PUSH(rows, (struct row){get_text(*entry, "label", ""), get_text(*entry, "text", ""),
                                get_text(*entry, "place", NULL)});
    return rows;
}

static void read_lists(json_object *object, struct summary *summary)
{
    member_list findings = get_items(object, "findings");
    member_list rules = get_items(object, "rules");
    member_list stretches = get_items(object, "stretches");

    FOR_EACH (entry, findings) {
        struct sign sign = {get_text(*entry, "name", ""), (int)get_number(*entry, "severity"),
                            get_text(*entry, "place", ""), get_text(*entry, "cause", ""),
                            get_text(*entry, "sort", "")};
        PUSH(summary->findings, (struct summary_finding){sign, read_rows(*entry),
                                                         get_text(*entry, "fault_place", NULL)});
    }
    FOR_EACH (entry, rules)
        PUSH(summary->rules, (struct rule_counts){.matched = get_number(*entry, "matched"),
                                                  .fired = get_number(*entry, "fired")});
    FOR_EACH (entry, stretches)
        PUSH(summary->named.stretches,
             (struct stretch){.rule = get_number(*entry, "rule"),
                              .span = {get_number(*entry, "first"), get_number(*entry, "last")}});
}

struct summary *summary_read(json_object *object)
{
    uint64_t outcome = get_number(object, "outcome");

    if (outcome >= OUTCOME_COUNT ||
        !json_object_is_type(json_object_object_get(object, "json"), json_type_string))
        return NULL;

    struct summary *summary = NEW(struct summary);
    *summary = (struct summary){
        .outcome = (enum outcome)outcome,
        .forked = get_flag(object, "forked"),
        .cut_short = get_flag(object, "cut_short"),
        .wants_repeats = get_flag(object, "wants_repeats"),
        .way = get_text(object, "way", NULL),
        .announcement = get_text(object, "announcement", NULL),
        .results = get_text(object, "results", NULL),
        .faults_fired = get_number(object, "faults_fired"),
        .doubts = get_texts(object, "doubts"),
        .unchecked = get_texts(object, "unchecked"),
        .accepted = get_numbers(object, "accepted"),
        .json = get_text(object, "json", NULL),
        .fault_rows = read_rows(object),
        .cause_text = get_text(object, "cause_text", ""),
        .outcome_text = get_text(object, "outcome_text", ""),
        .message = get_text(object, "message", NULL),
        .replay_command = get_text(object, "replay_command", ""),
        .named.rules = get_text(object, "named_rules", NULL),
    };
    read_lists(object, summary);
    return summary;
}

const struct summary *summary_parse(const char *text)
{
    json_object *object = parse_object(text);
    const struct summary *summary = summary_read(object);

    json_object_put(object);
    return summary;
}
