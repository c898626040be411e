#include "harness/plan/finding_kinds.h"

#include "harness/util/text.h"

const struct finding_traits finding_traits[] = {
#define FINDING(id, name, severity, key, chance) {name, severity, key, chance},
#define OUTCOME(...)
#define NOTE(id, text) {.name = text},
#include "harness/plan/findings.def"
};

const char *const finding_kinds[] = {
#define FINDING(id, name, ...) name,
#define OUTCOME(...)
#define NOTE(...)
#include "harness/plan/findings.def"
    NULL};

#define FINDING(id, ...) \
    _Static_assert(FINDING_##id < COUNT_OF(finding_kinds) - 1, #id " is behind a note");
#define OUTCOME(...)
#define NOTE(...)
#include "harness/plan/findings.def"

bool finding_kind_named(const char *name, enum finding_kind *kind)
{
    for (*kind = 0; *kind < COUNT_OF(finding_traits); ++*kind)
        if (same(finding_traits[*kind].name, name))
            return true;
    return false;
}

const char *finding_title(enum finding_kind kind, enum outcome outcome, const char *library)
{
    if (library)
        return format("%s's %s", library, finding_traits[kind].name);
    return kind == FINDING_OUTCOME ? outcome_names[outcome] : finding_traits[kind].name;
}

int finding_severity(enum finding_kind kind, enum outcome outcome)
{
    static const int by_outcome[OUTCOME_COUNT] = {
#define FINDING(...)
#define OUTCOME(id, severity) [OUTCOME_##id] = severity,
#define NOTE(...)
#include "harness/plan/findings.def"
    };

    return kind == FINDING_OUTCOME ? by_outcome[outcome] : finding_traits[kind].severity;
}
