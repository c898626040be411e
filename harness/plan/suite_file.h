/* Reads a suite's file. The modes and options of its cases are left to cli/cases.c. */
#ifndef CUFAULT_HARNESS_PLAN_SUITE_FILE_H
#define CUFAULT_HARNESS_PLAN_SUITE_FILE_H

#include "harness/plan/plan.h"

enum {
    SUITE_VERSION = 1,
    ANY_BACKEND = -1,
};

/* A text with its ${VARIABLES} replaced, and two forms of it that do not reveal their values. */
struct expansion {
    const char *value;
    const char *shown; /* with the references as they were written */
    const char *shell; /* one word that a shell expands to the value */
};

/* Wraps a text that has no variables. */
struct expansion expansion_of(const char *text);

struct expansion expansion_join(struct expansion first, struct expansion second);

/* A shell will expand $NAME in these words, so its value is a secret too. `words` may be NULL. */
void variables_note_in_shell(const char *const *words);

struct suite_case {
    const struct node *node; /* the case's whole mapping */
    const char *name;
    text_list command;         /* ends with NULL */
    text_list shown_command;   /* the same, with variables as the suite wrote them */
    const char *shell_command; /* a line that leaves those variables to the shell */
    struct expansion folder;   /* where the case runs; empty for the current folder */
    struct plan plan;
    int only_on;    /* a backend, or ANY_BACKEND */
    unsigned finds; /* a bit for each of finding_kinds that the case is there to show */
};

typedef LIST(struct suite_case) suite_case_list;

/* `workloads` is the default of ${CUFAULT_WORKLOADS}, or NULL. */
bool suite_read(const char *path, const struct node *node, const char *workloads,
                suite_case_list *cases, struct error *error);

#endif
