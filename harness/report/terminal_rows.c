/* Words the faults, findings and notes of a run as rows of the terminal's text. */
#include "common/sizes.h"
#include "harness/report/terminal_parts.h"

enum {
    SHOWN_HOLDERS = 4,
    SHOWN_FAULTS = 6,
    SHOWN_SUSPECTS = 3,
    SHOWN_LEAKS = 3,  /* These are the largest of those that are folded. */
    SHOWN_NOTES = 10, /* This many of each kind are shown. */
};

struct run_page page_for(json_object *run, const struct places *places)
{
    return (struct run_page){.places = places,
                             .names_processes = get_number(run, "cuda_processes") > 1};
}

const char *in_process(const struct run_page *page, const char *text, json_object *entry)
{
    const char *process = page->names_processes ? get_text(entry, "process", NULL) : NULL;

    return process ? format("%s [%s]", text, process) : text;
}

static void add_in_tone(struct run_page *page, enum tone tone, const char *label, const char *text,
                        json_object *entry)
{
    PUSH(page->page.rows, (struct row){label, in_process(page, text, entry),
                                       place_of(page->places, entry), .tone = tone});
}

void add_entry(struct run_page *page, const char *label, const char *text, json_object *entry)
{
    add_in_tone(page, TONE_PLAIN, label, text, entry);
}

void add_replay(struct page *page, json_object *run)
{
    PUSH(page->rows, (struct row){"replay", get_text(run, "replay_command", ""),
                                  .tone = TONE_STRONG, .is_command = true});
}

static bool is_suspects_place(const struct folded *folded, const char *place)
{
    for (size_t i = 0; folded && i < min_u64(folded->suspects.count, SHOWN_SUSPECTS); i++)
        if (same(get_text(folded->suspects.items[i], "place", ""), place))
            return true;
    return false;
}

/* A place that has its row as a suspect is not repeated. `folded` may be NULL. */
static void add_related(struct run_page *page, json_object *finding, const struct folded *folded)
{
    member_list places = get_items(finding, "related");

    FOR_EACH (related, places) {
        const char *place = place_of(page->places, *related);

        if (!is_suspects_place(folded, place))
            page_add(&page->page, "",
                     format("  %s%s", get_text(*related, "role", ""), place ? " at" : ""), place);
    }
}

/* Adds what was free when a call was refused, and the largest holders of the rest. */
void add_holders(struct run_page *page, json_object *refusal)
{
    member_list holders = get_items(refusal, "holders");
    uint64_t cap = get_number(refusal, "cap_bytes");
    uint64_t rest = 0;

    page_add(&page->page, "free",
             format("%s%s at that moment", format_size(get_number(refusal, "free_bytes")),
                    cap ? format(" of %s", format_cap(cap)) : ""),
             NULL);
    for (size_t i = 0; i < holders.count; i++) {
        if (i < SHOWN_HOLDERS)
            add_entry(page, i ? "" : "held", holder_text(holders.items[i]), holders.items[i]);
        else
            rest += get_number(holders.items[i], "bytes");
    }
    if (rest)
        page_add(&page->page, "", format("%s elsewhere", format_size(rest)), NULL);
}

void add_faults(struct run_page *page, json_object *run)
{
    member_list faults = get_items(run, "faults");
    json_object *refusal = get_first(run, "refusals");

    for (size_t i = 0; i < min_u64(faults.count, SHOWN_FAULTS); i++) {
        json_object *fault = faults.items[i];

        add_in_tone(page, TONE_WARNING, "fault", fault_text(fault), fault);
        if (fault_effect_text(fault))
            page_add(&page->page, "", format("  %s", fault_effect_text(fault)), NULL);
        /* Both lists start with the earliest, so this fault is the first refusal. */
        if (refusal && !get_number(fault, "rule")) {
            add_holders(page, refusal);
            refusal = NULL;
        }
    }
    if (faults.count > SHOWN_FAULTS)
        page_add(&page->page, "fault",
                 format("and at %s", format_count(faults.count - SHOWN_FAULTS, "other site")),
                 NULL);
}

void add_suspects(struct run_page *page, const struct folded *folded)
{
    for (size_t i = 0; i < min_u64(folded->suspects.count, SHOWN_SUSPECTS); i++)
        add_in_tone(page, TONE_WARNING, "suspect", "this function, or one that it calls",
                    folded->suspects.items[i]);
    page_add_more(&page->page, folded->suspects.count, SHOWN_SUSPECTS, "other place");
}

/* `finding` is NULL if the outcome is none. The faults above this row name the failed call. */
void add_outcome(struct run_page *page, json_object *run, json_object *finding)
{
    const char *text =
        format("%s (%s)", get_text(run, "outcome", ""), get_text(run, "outcome_detail", ""));

    PUSH(page->page.rows,
         (struct row){finding_traits[FINDING_OUTCOME].name, get_text(finding, "message", text),
                      get_flag(finding, "at_crash") ? place_of(page->places, finding)
                                                    : get_text(run, "retry_loop", NULL),
                      .tone = finding ? TONE_BAD : TONE_PLAIN});
    if (get_choice(run, "outcome", outcome_names, OUTCOME_COUNT) == OUTCOME_HANG)
        add_related(page, finding, NULL);
}

void add_findings(struct run_page *page, const struct folded *folded, json_object *left_out)
{
    FOR_EACH (finding, folded->singles) {
        if (*finding == left_out)
            continue;
        add_in_tone(page, TONE_BAD, get_text(*finding, "kind", ""),
                    get_text(*finding, "message", ""), *finding);
        add_related(page, *finding, folded);
    }
    if (!folded->leaks.count)
        return;
    add_in_tone(page, TONE_BAD, finding_traits[FINDING_LEAK].name, folded->leak_sum, NULL);
    for (size_t i = 0; i < SHOWN_LEAKS; i++)
        add_entry(page, "", format("  %s", get_text(folded->leaks.items[i], "message", "")),
                  folded->leaks.items[i]);
    page_add(
        &page->page, "",
        format("  and %zu more, which --html and --json list", folded->leaks.count - SHOWN_LEAKS),
        NULL);
}

/* Notes of one kind stay together. A profile needs no leftovers, as its table of sites has them. */
void add_notes(struct run_page *page, json_object *run, bool is_profile)
{
    member_list notes = get_items(run, "notes");
    text_list kinds_noted = {0};

    FOR_EACH (note, notes)
        if (!is_profile || !has_kind(*note, NOTE_LEFTOVER))
            add_once(&kinds_noted, get_text(*note, "kind", ""));
    FOR_EACH (kind, kinds_noted) {
        size_t count = 0;

        FOR_EACH (note, notes) {
            if (!same(get_text(*note, "kind", ""), *kind) || ++count > SHOWN_NOTES)
                continue;
            add_entry(page, *kind, get_text(*note, "message", ""), *note);
            add_related(page, *note, NULL);
        }
        if (count > SHOWN_NOTES)
            page_add(&page->page, *kind, format("and %zu more", count - SHOWN_NOTES), NULL);
    }
}

static bool lacks_lines(json_object *finding)
{
    member_list frames = get_items(finding, "stack");

    FOR_EACH (frame, frames)
        if (frame_read(*frame).file)
            return false;
    return frames.count > 0;
}

/* `owner` is a run, or the report of many runs. */
void add_hint(struct page *page, json_object *owner)
{
    member_list findings = get_items(owner, "findings");
    bool is_needed = false;

    FOR_EACH (finding, findings)
        is_needed |= lacks_lines(*finding);
    if (is_needed)
        page_add(page, "hint", "compile the program with -g to see file names and lines", NULL);
}

void add_caveats(struct page *page, json_object *report)
{
    text_list reasons = get_texts(report, "inconclusive");
    text_list unchecked = get_texts(report, "unchecked");

    FOR_EACH (reason, reasons)
        page_add(page, report_result(report) == RESULT_INCONCLUSIVE ? "because" : "also", *reason,
                 NULL);
    FOR_EACH (item, unchecked)
        page_add(page, "unchecked", *item, NULL);
}
