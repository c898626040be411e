#include "harness/util/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "common/clock.h"
#include "common/sizes.h"

/* All searches with one pattern share this much processor time, and more for each byte. */
#define BASE_TIME (5 * SECOND)
#define TIME_PER_BYTE (MICROSECOND / 2)
#define TIME_PER_SEARCH (20 * MICROSECOND)

enum {
    MAX_LENGTH = 10000,
    MAX_NESTING = 32,
    MAX_GROUPS = 9,
    CALLOUTS_PER_CHECK = 256,
    MAX_BACKTRACKS = 1000000, /* from one starting position */
    MAX_HEAP_KIB = 64 << 10,
    DFA_WORKSPACE = 1 << 15, /* in ints */
};

struct matcher {
    pcre2_code *code;
    pcre2_match_context *context;
    pcre2_match_data *match;
    uint64_t time_left;
    uint64_t deadline; /* of the current search, in processor time */
    unsigned callouts;
    int *dfa_workspace; /* NULL until backtracking has run into a limit */
    bool has_given_up;
};

/*
 * Copies a bracket expression, and returns the address of its last character. It keeps two rules of
 * POSIX that PCRE2 does not have: [^a] never matches a line end, and a backslash is an ordinary
 * character, unless it starts one of our escapes.
 */
static const char *copy_brackets(const char *at, FILE *stream)
{
    fputs(at[1] == '^' ? "[^\\n" : "[", stream);
    at += at[1] == '^' ? 2 : 1;
    if (*at == ']' || *at == '-')
        fprintf(stream, "\\%c", *at++);
    for (const char *end; *at && *at != ']'; at = end) {
        const char *class_end = starts_with(at, "[:") ? strstr(at, ":]") : NULL;

        end = class_end ? class_end + 2 : at + 1;
        if (*at == '\\' && !(at[1] && strchr("dswDSWtn", at[1])))
            fputc('\\', stream);
        fwrite(at, 1, (size_t)(end - at), stream);
    }
    if (*at)
        fputc(']', stream);
    return *at ? at : at - 1;
}

/*
 * Returns the text for PCRE2 to compile. Its match limit starts anew at each position in the text,
 * so it does not bound a search's time. A callout, (?C), at the start and after each group and
 * repeat lets check_time() do that.
 */
static const char *for_pcre2(const char *text)
{
    struct draft draft;
    FILE *stream = draft_begin(&draft);
    int depth = 0;

    fputs("(?C)", stream);
    for (const char *at = text; *at; at++) {
        if (*at == '[') {
            at = copy_brackets(at, stream);
        } else if (starts_with(at, "\\D")) {
            fputs("[^\\d\\n]", stream);
            at++;
        } else if (*at == ')' && !depth) {
            fputs("\\)", stream); /* POSIX takes a lone one literally. */
        } else if ((*at == '\\' && at[1]) || starts_with(at, "(?")) {
            depth += *at == '(';
            fwrite(at++, 1, 2, stream);
        } else {
            depth += (*at == '(') - (*at == ')');
            fputc(*at, stream);
            if (strchr("*+?})", *at) && !strchr("*+?{", at[1]))
                fputs("(?C)", stream);
        }
    }
    return draft_end(&draft);
}

static int check_time(pcre2_callout_block *block, void *data)
{
    struct matcher *matcher = data;

    (void)block;
    if (++matcher->callouts % CALLOUTS_PER_CHECK)
        return 0;
    return time_on(CLOCK_THREAD_CPUTIME_ID) > matcher->deadline ? PCRE2_ERROR_CALLOUT : 0;
}

static void clear_matcher(void *holder)
{
    struct matcher *matcher = holder;

    pcre2_code_free(matcher->code);
    pcre2_match_context_free(matcher->context);
    pcre2_match_data_free(matcher->match);
}

bool pattern_compile(struct pattern *pattern, struct error *error)
{
    struct matcher *matcher = allocate_holder(sizeof *matcher, clear_matcher);
    PCRE2_UCHAR reason[200];
    PCRE2_SIZE offset;
    int status;

    if (strlen(pattern->text) > MAX_LENGTH)
        return FAIL_AT(error, pattern->place,
                       "this pattern is too large: the limit is %d characters", MAX_LENGTH);

    pcre2_compile_context *context = must_exist(pcre2_compile_context_create(NULL));
    pcre2_set_newline(context, PCRE2_NEWLINE_LF);
    pcre2_set_parens_nest_limit(context, MAX_NESTING);
    matcher->code =
        pcre2_compile((PCRE2_SPTR)for_pcre2(pattern->text), PCRE2_ZERO_TERMINATED,
                      PCRE2_MULTILINE | PCRE2_ALT_CIRCUMFLEX, &status, &offset, context);
    pcre2_compile_context_free(context);
    if (!matcher->code) {
        pcre2_get_error_message(status, reason, sizeof reason);
        return FAIL_AT(error, pattern->place, "this pattern is too large or malformed: %s", reason);
    }
    matcher->match = must_exist(pcre2_match_data_create(MAX_GROUPS + 1, NULL));
    matcher->context = must_exist(pcre2_match_context_create(NULL));
    matcher->time_left = BASE_TIME;
    pcre2_set_match_limit(matcher->context, MAX_BACKTRACKS);
    pcre2_set_heap_limit(matcher->context, MAX_HEAP_KIB);
    pcre2_set_callout(matcher->context, check_time, matcher);
    pattern->matcher = matcher;
    return true;
}

/*
 * Backtracking is PCRE2's fast way, and the only one that finds groups. A pattern such as (a+)+b
 * makes it run into a limit, and then gets the DFA matcher, which tries all paths side by side.
 */
static bool search(struct matcher *matcher, const char *text, size_t length, size_t start,
                   uint32_t options, bool needs_groups)
{
    PCRE2_SPTR subject = (PCRE2_SPTR)text;
    int status = PCRE2_ERROR_MATCHLIMIT;

    if (matcher->has_given_up)
        return false;
    matcher->time_left += TIME_PER_SEARCH + length * TIME_PER_BYTE;
    matcher->deadline = time_on(CLOCK_THREAD_CPUTIME_ID) + matcher->time_left;
    if (needs_groups || !matcher->dfa_workspace)
        status = pcre2_match(matcher->code, subject, length, start, options, matcher->match,
                             matcher->context);
    if (status < PCRE2_ERROR_NOMATCH && !needs_groups) {
        if (!matcher->dfa_workspace)
            matcher->dfa_workspace = allocate(DFA_WORKSPACE * sizeof(int));
        /* This matcher counts every starting position against the match limit. */
        pcre2_set_match_limit(matcher->context, UINT32_MAX);
        status = pcre2_dfa_match(matcher->code, subject, length, start, PCRE2_DFA_SHORTEST,
                                 matcher->match, matcher->context, matcher->dfa_workspace,
                                 DFA_WORKSPACE);
    }
    /* Time that is left over is kept only up to the base, so that it cannot add up to a stall. */
    matcher->time_left =
        min_u64(sub_sat(matcher->deadline, time_on(CLOCK_THREAD_CPUTIME_ID)), BASE_TIME);
    matcher->has_given_up = status < PCRE2_ERROR_NOMATCH;
    return status >= 0;
}

bool pattern_matches(const struct pattern *pattern, const char *text)
{
    return search(pattern->matcher, text, strlen(text), 0, 0, false);
}

bool text_matches(const char *text, const char *expression)
{
    struct pattern pattern = {.text = expression, .place = ""};
    struct error error;

    return pattern_compile(&pattern, &error) && pattern_matches(&pattern, text);
}

text_list pattern_groups(const struct pattern *pattern, const char *line)
{
    struct matcher *matcher = pattern->matcher;
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(matcher->match);
    text_list groups = {0};
    uint32_t count = 0;

    if (!pattern_matches(pattern, line))
        return groups;

    /* POSIX takes the longest match, where PCRE2 would end 80|8080 early. So try each end. */
    size_t start = offsets[0];
    size_t end = strlen(line);
    while (!search(matcher, line, end, start,
                   PCRE2_ANCHORED | PCRE2_ENDANCHORED | (line[end] ? PCRE2_NOTEOL : 0), true))
        if (end-- == start)
            return groups;
    pcre2_pattern_info(matcher->code, PCRE2_INFO_CAPTURECOUNT, &count);
    for (const PCRE2_SIZE *group = offsets; groups.count <= min_u64(count, MAX_GROUPS); group += 2)
        PUSH(groups,
             group[0] == PCRE2_UNSET ? "" : copy_text(line + group[0], group[1] - group[0]));
    return groups;
}

bool pattern_check(const struct pattern *pattern, struct error *error)
{
    return !pattern->matcher || !pattern->matcher->has_given_up ||
           FAIL_AT(
               error, pattern->place,
               "the pattern '%s' takes too long on what the program printed; simplify its repeats",
               pattern->text);
}
