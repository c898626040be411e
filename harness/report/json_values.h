/* Builds the values of a JSON report. NULL text, and whatever is not `known`, becomes null. */
#ifndef CUFAULT_HARNESS_REPORT_JSON_VALUES_H
#define CUFAULT_HARNESS_REPORT_JSON_VALUES_H

#include <json-c/json.h>

#include "harness/verdict/run.h"

json_object *new_object(void);
json_object *add_array(json_object *object, const char *key);
json_object *append_object(json_object *array);
void add_text(json_object *object, const char *key, const char *text);
void add_texts(json_object *object, const char *key, const text_list *texts);
void add_number_if(json_object *object, const char *key, uint64_t number, bool known);
void add_number(json_object *object, const char *key, uint64_t number);
void add_stack(json_object *object, const struct stack *stack);
void add_signed_if(json_object *object, const char *key, int64_t number, bool known);
void add_flag(json_object *object, const char *key, bool flag);
json_object *add_object_if(json_object *object, const char *key, bool known);
void add_process(json_object *object, const struct process *process);

#endif
