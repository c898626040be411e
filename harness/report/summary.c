#include "harness/report/summary.h"

#include "harness/report/json.h"
#include "harness/report/rows.h"
#include "harness/verdict/message.h"

static void add_rows(json_object *object, const struct page *page)
{
    json_object *array = add_array(object, "rows");

    FOR_EACH (row, page->rows) {
        json_object *entry = append_object(array);

        add_text(entry, "label", row->label);
        add_text(entry, "text", row->text);
        add_text(entry, "place", row->place);
    }
}

static struct page page_for(const struct run *run)
{
    return (struct page){.names_processes = run_cuda_processes(run) > 1};
}

static void add_findings(json_object *object, const struct report *report)
{
    json_object *array = add_array(object, "findings");

    FOR_EACH (finding, report->verdict.findings) {
        struct sign sign = sign_of(&report->evidence, &report->verdict, finding);
        struct page page = page_for(report->evidence.run);
        json_object *entry = append_object(array);

        add_text(entry, "name", sign.name);
        add_number(entry, "severity", (uint64_t)sign.severity);
        add_text(entry, "place", sign.place);
        add_text(entry, "cause", sign.cause);
        add_text(entry, "sort", sign.sort);
        rows_add_remark(&page, finding);
        add_rows(entry, &page);
    }
}

static void add_named_faults(json_object *object, const struct evidence *evidence)
{
    struct named_faults named = replay_name_faults(evidence);
    json_object *array = add_array(object, "stretches");

    add_text(object, "named_rules", named.rules);
    FOR_EACH (stretch, named.stretches) {
        json_object *entry = append_object(array);

        add_number(entry, "rule", stretch->rule);
        add_number(entry, "first", stretch->span.first);
        add_number(entry, "last", stretch->span.last);
    }
}

const char *summary_text(const struct report *report, json_object *extra)
{
    const struct run *run = report->evidence.run;
    const struct verdict *verdict = &report->verdict;
    struct page page = page_for(run);
    json_object *object = new_object();

    add_flag(extra, "forked", run->forked);
    json_fill_run(extra, report);
    add_text(object, "json", finish_object(extra, JSON_C_TO_STRING_PLAIN));
    add_number(object, "outcome", verdict->outcome);
    add_flag(object, "forked", run->forked);
    add_flag(object, "cut_short", run->cut_short);
    add_number(object, "faults_fired", run_faults_fired(run));
    add_texts(object, "doubts", &verdict->doubts);
    add_texts(object, "unchecked", &verdict->unchecked);
    add_text(object, "cause_text", rows_cause_text(&report->evidence));
    add_text(object, "outcome_text", verdict_outcome_text(verdict));
    add_text(object, "message",
             verdict->outcome == OUTCOME_RECOVERED ? NULL : error_message(&report->evidence));
    /* As it is, because a command may have bytes that are not UTF-8. */
    json_object_object_add(object, "replay_command",
                           json_object_new_string(report->replay_command));
    rows_add_faults(&page, run);
    add_rows(object, &page);
    add_findings(object, report);
    if (verdict->findings.count && !report->evidence.plan->shortage_lasts)
        add_named_faults(object, &report->evidence);

    json_object *rules = add_array(object, "rules");
    FOR_EACH (rule, run->rules) {
        json_object *entry = append_object(rules);

        add_number(entry, "matched", rule->matched);
        add_number(entry, "fired", rule->fired);
    }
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
        PUSH(summary->findings, (struct summary_finding){sign, read_rows(*entry)});
    }
    FOR_EACH (entry, rules)
        PUSH(summary->rules, (struct rule_counts){.matched = get_number(*entry, "matched"),
                                                  .fired = get_number(*entry, "fired")});
    FOR_EACH (entry, stretches)
        PUSH(summary->named.stretches,
             (struct stretch){.rule = get_number(*entry, "rule"),
                              .span = {get_number(*entry, "first"), get_number(*entry, "last")}});
}

const struct summary *summary_parse(const char *text)
{
    json_object *object = json_tokener_parse(text);
    struct summary *summary = NEW(struct summary);

    *summary = (struct summary){
        .outcome = (enum outcome)(get_number(object, "outcome") % OUTCOME_COUNT),
        .forked = get_number(object, "forked"),
        .cut_short = get_number(object, "cut_short"),
        .faults_fired = get_number(object, "faults_fired"),
        .doubts = get_texts(object, "doubts"),
        .unchecked = get_texts(object, "unchecked"),
        .json = get_text(object, "json", NULL),
        .fault_rows = read_rows(object),
        .cause_text = get_text(object, "cause_text", ""),
        .outcome_text = get_text(object, "outcome_text", ""),
        .message = get_text(object, "message", NULL),
        .replay_command = get_text(object, "replay_command", ""),
        .named.rules = get_text(object, "named_rules", NULL),
    };
    read_lists(object, summary);
    json_object_put(object);
    return summary->json ? summary : NULL;
}

const struct sign *summary_find(const struct summary *summary, const struct sign *sign)
{
    FOR_EACH (finding, summary->findings)
        if (sign_recurs(sign, &finding->sign))
            return &finding->sign;
    return NULL;
}
