#include "harness/state/answers.h"

#include <stddef.h>
#include <string.h>

#include "common/hash.h"
#include "common/state/futex.h"
#include "harness/plan/match.h"
#include "harness/plan/pools.h"
#include "harness/state/journal.h"
#include "harness/state/requests.h"
#include "harness/state/shortages.h"
#include "harness/symbols/site_name.h"

static const char *group_name(const struct candidate *site, enum grouping grouping)
{
    text_list entries = site_name(site->stack, grouping);
    return format("%s\n%s", calls[site->call].name, join(&entries, "\n"));
}

/* The first site of the process that had this name. */
static uint32_t leader_of(struct answers *answers, const char *key, uint32_t site)
{
    uint32_t *leader = table_get(&answers->leaders, key);

    if (!leader) {
        leader = NEW(uint32_t);
        *leader = site;
        table_set(&answers->leaders, key, leader);
    }
    return *leader;
}

static struct candidate candidate_for(const struct state *state, uint32_t index,
                                      const struct site_record *record, const struct stack *stack)
{
    const struct state_process *process = &state->run->processes[index];
    bool namesakes;

    return (struct candidate){
        .call = record->call,
        .enclosing = record->enclosing,
        .class = record->class,
        .stack = stack,
        .process = state_process_name(process),
        .called_as = state_process_alias(process),
        .ordinal = state_process_ordinal(state, index, &namesakes),
        .rank = process->rank,
    };
}

static struct site_answer answer_for(struct answers *answers, const struct candidate *site,
                                     uint32_t process, uint32_t offset)
{
    const char *name = format("%u %d %s", site->ordinal, site->rank, group_name(site, BY_FUNCTION));
    struct site_answer answer = {.salt = hash_bytes(HASH_START, name, strlen(name))};

    for (uint32_t i = 0; i < answers->rules->count; i++)
        if (rule_applies(&answers->rules->items[i], site))
            rule_set_add(&answer.rules, i);
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        answer.leaders[grouping] = leader_of(
            answers, format("%u %d %s", process, grouping, group_name(site, grouping)), offset);
    return answer;
}

/* A compiler copies a line's code, and Python changes its way to a line once that is hot. */
static uint32_t original_of(struct answers *answers, const struct site_record *record,
                            const struct stack *stack, uint32_t process, uint32_t offset)
{
    const struct rule_set *rules = &record->answer.rules;
    const char *key =
        format("site %u %d %d %d %" PRIx64 " %s\n%s", process, record->call, record->class,
               record->enclosing, hash_bytes(HASH_START, rules, sizeof *rules),
               stack->entry ? stack->entry : "", stack_key(stack, true));
    uint32_t first = leader_of(answers, key, offset);

    return first == offset ? 0 : first;
}

static bool answer_site(struct answers *answers, const struct journal *journal, uint32_t index,
                        uint32_t offset, struct site_record *record)
{
    struct stack stack = journal_stack(journal, record, answers->symbolizer);

    pools_attribute(answers->plan, record->class, &stack);
    if (answers->rules->count && class_can_fail(record->class)) {
        struct candidate site = candidate_for(answers->state, index, record, &stack);
        record->answer = answer_for(answers, &site, index, offset);
    }
    record->answer.is_foreign = stack.cache || stack.library;
    record->answer.is_judged = stack_is_judged(&stack, record->call);
    record->answer.is_cache = stack_pool(&stack) && !stack.library;
    record->answer.original = original_of(answers, record, &stack, index, offset);
    known_sites_add(&answers->sites, index, offset, record, &stack);
    return journal_write(journal, offset + offsetof(struct site_record, answer), &record->answer,
                         sizeof record->answer);
}

static bool answer_request(struct answers *answers, const struct journal *journal, uint32_t index,
                           uint32_t offset, struct request_record *request)
{
    const struct stack *stack = known_sites_stack(&answers->sites, index, request->site);
    struct candidate site = {0};
    union any_record copy;

    if (stack && !(journal_read(journal, request->site, &copy) && copy.record.type == RECORD_SITE))
        return false;
    if (stack)
        site = candidate_for(answers->state, index, &copy.site, stack);
    requests_answer(&answers->armed_rules, request, stack ? &site : NULL);
    return journal_write(journal, offset, request, sizeof *request);
}

static bool answer_record(struct answers *answers, const struct journal *journal, uint32_t index,
                          uint32_t offset)
{
    union any_record copy;
    uint32_t type = journal_read(journal, offset, &copy) ? copy.record.type : 0;

    if (type == RECORD_SITE)
        return answer_site(answers, journal, index, offset, &copy.site);
    if (type == RECORD_REQUEST)
        return answer_request(answers, journal, index, offset, &copy.request);
    if (type != RECORD_SHORTAGE)
        return false;

    struct shortage *shortage = NEW(struct shortage);
    *shortage = shortage_now(answers->state, &answers->sites, index, &copy.shortage);
    table_set(&answers->shortages, format("%u %u", index, offset), shortage);
    return true;
}

static bool answer(struct answers *answers, uint32_t index, uint32_t subject)
{
    struct journal journal;

    if (subject == QUESTION_OCCUPY) {
        answers->follow_cap(answers->owner);
        return true;
    }

    bool answered = journal_attach(&journal, answers->state->folder, index) &&
                    answer_record(answers, &journal, index, subject);
    journal_detach(&journal);
    return answered;
}

static void answer_exit(struct answers *answers, uint32_t index)
{
    _Atomic uint32_t *question = &answers->state->run->processes[index].exit_question;

    if (!*question)
        return;
    if (answers->see_exit)
        answers->see_exit(answers->owner, index, *question);
    *question = 0;
    futex_wake(question);
}

void answers_give(struct answers *answers)
{
    uint32_t count = state_process_count(answers->state);

    for (uint32_t i = 0; i < count && !answers->met_damage; i++) {
        _Atomic uint32_t *question = &answers->state->run->processes[i].question;
        uint32_t subject = *question;

        answer_exit(answers, i);
        if (!subject)
            continue;
        if (answers->meet_process)
            answers->meet_process(answers->owner, i);
        answers->met_damage = !answer(answers, i, subject);
        *question = 0;
        futex_wake(question);
    }
}

static void *serve(void *data)
{
    struct answers *answers = data;
    _Atomic uint32_t *doorbell = &answers->state->run->doorbell;

    for (uint32_t heard = 0; answers->running;) {
        futex_wait(doorbell, heard);
        if (*doorbell == heard)
            continue;
        heard = *doorbell;

        uint64_t start = now();
        answers->busy = true;
        answers_give(answers);
        answers->time_spent += now() - start;
        answers->busy = false;
    }
    return NULL;
}

bool answers_start(struct answers *answers, struct error *error)
{
    answers->running = true;

    int reason = pthread_create(&answers->thread, NULL, serve, answers);
    if (!reason)
        return true;
    answers->running = false;
    return FAIL(error, EXIT_INTERNAL, "cannot start a thread: %s", strerror(reason));
}

void answers_stop(struct answers *answers)
{
    if (!atomic_exchange(&answers->running, false))
        return;
    answers->state->run->doorbell++;
    futex_wake(&answers->state->run->doorbell);
    pthread_join(answers->thread, NULL);
}

const struct shortage *answers_shortage(const struct answers *answers, uint32_t process,
                                        uint32_t record)
{
    return table_get(&answers->shortages, format("%u %u", process, record));
}
