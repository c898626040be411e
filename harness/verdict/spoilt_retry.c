/*
 * A retry mostly fails inside a library or the runtime, where no hook sees it. And a program may
 * rightly go on with other work after a failure, and exit with an error at the end. So there must
 * be signs both of a retry and of its failure, in the program's calls or in its own words.
 */
#include "harness/verdict/spoilt_retry.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/calls/statuses.h"
#include "harness/verdict/course.h"
#include "harness/verdict/error_message.h"

enum {
    STUDIED_LINES = 100
};

/* Its first group is what comes before the number of a try, and its third that number. */
static const char numbered_try[] =
    "(?i)^(.*\\b(try|attempt|retry|retrying|retries)\\W{1,3}|.*fail[^(]*\\()([0-9]{1,3})\\b";
static const char words_of_retrying[] = "(?i)retrying|trying (again|once more)";
static const char words_of_not_retrying[] = "(?i)\\b(not|without|before|after) (re)?trying";
static const char words_of_success[] =
    "(?i)\\b(ok|passed|succe[a-z]*|works|worked|done|recovered)\\b";

/* These are the statuses that any library may give for a failure inside it. */
static const char words_of_any_failure[] = "ALLOC|MEMORY|RESOURCES|INTERNAL|INITIALI|SETUP";

static bool tells_of_an_error(const char *line)
{
    return tells_of_a_failure(line) || text_matches(line, "(?i)error|fail");
}

static bool announces_retry(const char *line)
{
    return text_matches(line, words_of_retrying) && !text_matches(line, words_of_not_retrying);
}

static const char *without_digits(const char *text)
{
    char *copy = format("%s", text);
    char *end = copy;

    for (; *text; text++)
        if (!isdigit((unsigned char)*text))
            *end++ = *text;
    *end = '\0';
    return copy;
}

/* True if `later` tells of the try after that of `line`, and not of its success. */
static bool tells_of_next_try(const struct pattern *numbered, const char *line, const char *later)
{
    bool is_alike = same(without_digits(line), without_digits(later));

    if (is_alike && announces_retry(line))
        return true;

    text_list first = pattern_groups(numbered, line);
    text_list second = pattern_groups(numbered, later);
    return first.count && second.count &&
           same(without_digits(first.items[1]), without_digits(second.items[1])) &&
           strtoul(second.items[3], NULL, 10) == strtoul(first.items[3], NULL, 10) + 1 &&
           !text_matches(later, words_of_success) && (is_alike || tells_of_an_error(line));
}

/* Leaves out lines that the baseline has with other numbers, and the source in a traceback. */
static text_list unusual_lines(const struct output *output, const struct output *usual)
{
    text_list lines = new_lines(output, usual);
    const char *forms = without_digits(usual->text ? output_tail(usual) : "");
    text_list unusual = {0};

    FOR_EACH (line, lines)
        if (!isspace((unsigned char)**line) && !strstr(forms, without_digits(*line)) &&
            unusual.count < STUDIED_LINES)
            PUSH(unusual, *line);
    return unusual;
}

/*
 * Returns the line in which the program tells of a second failure, in a retry, or NULL. One line
 * may only be advice, so it takes two that count the tries. Or it takes a retry that is announced,
 * and that the program's calls bear out.
 */
static const char *admission_in(const text_list *lines, bool has_gone_on)
{
    struct pattern numbered = {.text = numbered_try};
    bool is_retrying = false;

    pattern_compile(&numbered, &(struct error){0});
    FOR_EACH (line, *lines) {
        if (is_retrying && has_gone_on && tells_of_an_error(*line))
            return *line;
        is_retrying |= announces_retry(*line);
        if (!pattern_matches(&numbered, *line) && !announces_retry(*line))
            continue;
        for (const char *const *earlier = lines->items; earlier < line; earlier++)
            if (tells_of_next_try(&numbered, *earlier, *line))
                return *line;
    }
    return NULL;
}

/* `result` is what the library's call returned for the fault, or NULL if no hook has seen that. */
static bool is_explained(const struct status *status, const struct status *result,
                         const struct site *site)
{
    if (status->api == call_api(site->call) && status->code == site->faults.status)
        return true;
    if (result && status->api == result->api)
        return status->code == result->code;
    return text_matches(status->name, words_of_any_failure);
}

/* Returns a line that names a status to which the fault cannot have led directly, or NULL. */
static const char *other_status_in(const text_list *lines, const struct site *site)
{
    const struct status *result =
        site->library_call != CALL_COUNT && site->library_result.known
            ? status_by_code(call_api(site->library_call), site->library_result.status)
            : NULL;

    FOR_EACH (line, *lines)
        for (const struct status *status = statuses; status < statuses + status_count; status++)
            if ((strstr(*line, status->name) ||
                 (status->runtime_name && strstr(*line, status->runtime_name))) &&
                !is_explained(status, result, site))
                return *line;
    return NULL;
}

/* Returns the program's words for the failure of its retry, "" if it has none, or else NULL. */
static const char *failure_of_retry(const struct evidence *evidence, const struct fault *fault)
{
    struct course course = course_after(evidence, fault);
    const struct site *site = fault->site;
    const text_list streams[] = {unusual_lines(&evidence->run->err, &evidence->baseline->err),
                                 unusual_lines(&evidence->run->out, &evidence->baseline->out)};
    bool is_retried = course.has_repeated || (course.has_come_again && site->library_result.known);
    const char *line = NULL;

    for (size_t i = 0; i < COUNT_OF(streams) && !line; i++) {
        line = admission_in(&streams[i], course.has_gone_on && !course.has_finished);
        line = !line && is_retried ? other_status_in(&streams[i], site) : line;
    }
    if (line || !course.has_repeated || course.has_finished)
        return line;
    line = error_message(evidence);
    return line ? line : "";
}

/*
 * The runtime, and each library's copy of it, never repeats a failed load of its kernels. But a
 * full card does not fail that call. It fails a later step of the launch, whose retry works.
 */
static bool is_load_of_kernels(const struct site *site)
{
    return stack_is_runtimes_own(&site->stack, site->call) ||
           (site->stack.library && site->call == CALL_cuLibraryLoadData);
}

/*
 * Returns the run's only fault, or NULL. A sticky error, a shortage and a failed start all last,
 * and a program that has settled for a smaller block may rightly find it too small. Where a health
 * watch has repeated a server's drive, a second attempt need not be the program's own.
 */
static const struct fault *passing_fault(const struct evidence *evidence)
{
    const struct run *run = evidence->run;
    fault_list faults = run_faults(run);

    if (faults.count != 1 || run_faults_fired(run) != 1 || fault_is_refusal(faults.items) ||
        run->server.health.repeats || run_met_sticky_error(run) ||
        memory_is_limited(&evidence->plan->memory))
        return NULL;

    const struct site *site = faults.items->site;
    bool has_shrunk = site->sizes.retried && site->sizes.retried < site->faults.size;
    return has_shrunk || site->class == CLASS_INIT || is_load_of_kernels(site) ||
                   evidence->plan->rules.items[site->faults.rule].per_call.starts_shortage
               ? NULL
               : faults.items;
}

bool find_spoilt_retry(const struct evidence *evidence, struct finding *finding)
{
    const struct fault *fault = evidence->baseline ? passing_fault(evidence) : NULL;
    const char *words = fault ? failure_of_retry(evidence, fault) : NULL;

    if (!words)
        return false;

    const char *owner = stack_library_of(&fault->site->stack, fault->site->call);
    *finding = (struct finding){
        .message =
            format("the retry failed by itself, after one fault%s%s%s%s", owner ? " in " : "",
                   owner ? owner : "", *words ? ": " : "", shortened_message(words)),
        .check = "spoilt retry",
        .subject = owner ? owner : message_without_numbers(words),
    };
    return true;
}
