#include "harness/report/junit.h"

#include "common/sizes.h"
#include "harness/report/report.h"
#include "harness/util/escape.h"

/* An inconclusive test is an error, so that it does not pass for a skipped one. */
enum test_status {
    PASSED = RESULT_PASS,
    FAILED = RESULT_FAIL,
    IN_ERROR = RESULT_INCONCLUSIVE,
    WAS_SKIPPED,
    STATUS_COUNT
};

struct test {
    const char *group, *name;
    enum test_status status;
    const char *message, *type, *text;
    uint64_t milliseconds;
    const char *out, *err; /* Either may be NULL. */
};

struct tests {
    LIST(struct test) all;
    struct table names;
    uint64_t counts[STATUS_COUNT];
};

/* GitLab shows only the first of several tests with one name. */
static void add_test(struct tests *tests, struct test test)
{
    const char *key = format("%s\n%s", one_line(test.group), one_line(test.name));
    uint64_t *count = table_get(&tests->names, key);

    if (!count)
        table_set(&tests->names, key, count = NEW(uint64_t));
    if (++*count > 1)
        test.name = format("%s #%" PRIu64, test.name, *count);
    tests->counts[test.status]++;
    PUSH(tests->all, test);
}

static enum test_status status_of(json_object *object)
{
    return same(get_text(object, "verdict", NULL), SKIPPED)
               ? WAS_SKIPPED
               : (enum test_status)report_result(object);
}

/* Makes one test of a whole report, or of a suite's case. */
static struct test whole_test(json_object *report, const member_list *runs, const char *group,
                              const char *name)
{
    json_object *run = runs->count == 1 ? runs->items[0] : NULL;
    const char *text = get_text(report, "text", "");

    return (struct test){
        .group = group,
        .name = name,
        .status = status_of(report),
        .message = get_text(report, "headline", ""),
        .type = get_text(get_first(run ? run : report, "findings"), "kind",
                         get_text(report, "verdict", "")),
        .text = *text ? text : get_text(report, "headline", ""),
        .milliseconds = get_number(report, "milliseconds"),
        .out = get_text(run, "stdout_tail", NULL),
        .err = get_text(run, "stderr_tail", NULL),
    };
}

static void fail_with(struct test *test, json_object *finding)
{
    const char *text = get_text(finding, "text", "");

    if (test->status != FAILED) {
        test->status = FAILED;
        test->type = get_text(finding, "kind", "");
        test->message = format("%s: %s", test->type, get_text(finding, "message", ""));
        test->text = text;
    } else if (!strstr(test->text, text)) {
        test->text = format("%s\n%s", test->text, text);
    }
}

/* A name has no lines or offsets, so that a CI server can follow the test from build to build. */
static const char *site_name(json_object *site, bool with_process)
{
    const char *name =
        format("%s at %s", get_text(site, "call", ""), get_text(site, "place_without_lines", ""));

    return with_process ? format("%s [%s]", name, get_text(site, "process", "")) : name;
}

static void add_sites(struct tests *tests, json_object *report, const member_list *runs,
                      const char *group)
{
    member_list sites = get_items(get_object(report, "sweep"), "sites");
    member_list findings = get_items(report, "findings");
    bool is_shared = names_several_processes(&sites);
    struct test *by_site = allocate((sites.count + 1) * sizeof *by_site);

    for (size_t i = 0; i < sites.count; i++)
        by_site[i] = (struct test){group, site_name(sites.items[i], is_shared),
                                   get_flag(sites.items[i], "reached") ? PASSED : WAS_SKIPPED,
                                   .message = "the site was not reached"};
    FOR_EACH (run, *runs)
        by_site[min_u64(get_number(*run, "site"), sites.count)].milliseconds +=
            get_number(*run, "milliseconds");
    FOR_EACH (finding, findings) {
        number_list numbers = get_numbers(*finding, "in_runs");

        FOR_EACH (number, numbers)
            if (*number < runs->count)
                fail_with(&by_site[min_u64(get_number(runs->items[*number], "site"), sites.count)],
                          *finding);
    }
    for (size_t i = 0; i < sites.count; i++)
        if (get_flag(sites.items[i], "tried"))
            add_test(tests, by_site[i]);
}

static void add_report(struct tests *tests, json_object *report)
{
    struct overview overview = overview_read(report);
    member_list cases = get_items(report, "cases");
    member_list runs = get_items(report, "runs");
    const char *group = format("cufault.%s", overview.mode);
    const char *name = *overview.command ? shell_line(overview.command) : "the whole suite";

    FOR_EACH (entry, cases) {
        member_list own = suite_runs_of(report, *entry);
        const char *file = file_name(get_text(*entry, "file", ""));

        add_test(tests,
                 whole_test(*entry, &own, format("cufault.%.*s", (int)strcspn(file, "."), file),
                            get_text(*entry, "name", "")));
    }
    add_sites(tests, report, &runs,
              *overview.command ? format("%s.%s", group, file_name(*overview.command)) : group);

    /* The tests so far need not show the verdict: a shard may be missing, or a site not reached. */
    enum test_status status = status_of(report);
    if (!tests->counts[status])
        add_test(tests, whole_test(report, &runs, group,
                                   overview.plan ? format("%s -- %s", overview.plan, name) : name));
}

static const char *attribute(const char *text)
{
    return markup(one_line(text));
}

static const char *seconds(uint64_t milliseconds)
{
    return format("%" PRIu64 ".%03" PRIu64, milliseconds / 1000, milliseconds % 1000);
}

static void print_test(const struct test *test, FILE *stream)
{
    const char *tag = test->status == FAILED ? "failure" : "error";

    fprintf(stream, "    <testcase classname=\"%s\" name=\"%s\" time=\"%s\">\n",
            attribute(test->group), attribute(test->name), seconds(test->milliseconds));
    if (test->status == WAS_SKIPPED)
        fprintf(stream, "      <skipped message=\"%s\"/>\n", attribute(test->message));
    else if (test->status != PASSED)
        fprintf(stream, "      <%s type=\"%s\" message=\"%s\">%s</%s>\n", tag,
                attribute(test->type), attribute(test->message), markup(test->text), tag);
    if (test->out && *test->out)
        fprintf(stream, "      <system-out>%s</system-out>\n", markup(test->out));
    if (test->err && *test->err)
        fprintf(stream, "      <system-err>%s</system-err>\n", markup(test->err));
    fputs("    </testcase>\n", stream);
}

const char *junit_render(json_object *report)
{
    struct tests tests = {0};
    struct draft draft;
    FILE *stream = draft_begin(&draft);

    add_report(&tests, report);

    const char *totals =
        format("tests=\"%zu\" failures=\"%" PRIu64 "\" errors=\"%" PRIu64 "\" time=\"%s\"",
               tests.all.count, tests.counts[FAILED], tests.counts[IN_ERROR],
               seconds(get_number(report, "milliseconds")));
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"cufault\" %s>\n",
            totals);
    fprintf(stream, "  <testsuite name=\"cufault %s\" %s skipped=\"%" PRIu64 "\">\n",
            attribute(get_text(report, "mode", "")), totals, tests.counts[WAS_SKIPPED]);
    fprintf(stream,
            "    <properties>\n      <property name=\"backend\" value=\"%s\"/>\n      <property "
            "name=\"device\" value=\"%s\"/>\n    </properties>\n",
            attribute(get_text(report, "backend", "")), attribute(get_text(report, "device", "")));
    FOR_EACH (test, tests.all)
        print_test(test, stream);
    fprintf(stream, "    <system-out>%s</system-out>\n  </testsuite>\n</testsuites>\n",
            markup(get_text(report, "text", "")));
    return draft_end(&draft);
}
