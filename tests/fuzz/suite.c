/* The input is a suite. It is read as if it lay in configs/, so that it finds the plans there. */
#include "harness/cli/cases.h"
#include "tests/fuzz/fuzz.h"

void fuzz_one(const char *input, size_t size)
{
    static const char path[] = CONFIGS "/fuzzed.yaml";
    const struct node *node;
    case_list cases = {0};
    struct error error;
    struct draft draft;

    if (!node_parse(path, input, size, &node, &error) ||
        !cases_read(path, node, &(struct options){0}, &cases, &error)) {
        insist_on_refusal(&error);
        INSIST(error.place != NULL);
        return;
    }
    cases_print(&cases, draft_begin(&draft));
    INSIST(*draft_end(&draft));
}
