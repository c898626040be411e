/* Builds and reads JSON values. NULL text, and whatever is not `known`, becomes null. */
#ifndef CUFAULT_HARNESS_REPORT_JSON_VALUES_H
#define CUFAULT_HARNESS_REPORT_JSON_VALUES_H

#include <json-c/json.h>

#include "harness/verdict/run.h"

json_object *new_object(void);
json_object *add_array(json_object *object, const char *key);
json_object *append_object(json_object *array);
void add_text(json_object *object, const char *key, const char *text);
void add_texts(json_object *object, const char *key, const text_list *texts);
void add_numbers(json_object *object, const char *key, const number_list *numbers);
void add_number_if(json_object *object, const char *key, uint64_t number, bool known);
void add_number(json_object *object, const char *key, uint64_t number);
void add_stack(json_object *object, const struct stack *stack);
void add_signed_if(json_object *object, const char *key, int64_t number, bool known);
void add_flag(json_object *object, const char *key, bool flag);
json_object *add_object_if(json_object *object, const char *key, bool known);
void add_process(json_object *object, const struct process *process);

/* Appends a value that is JSON text already. The text must outlive the array. */
void append_verbatim(json_object *array, const char *json);

/* Its text, in one of json-c's styles. The object is gone afterwards. */
const char *finish_object(json_object *object, int style);

/* On one line. The object stays. */
const char *object_text(json_object *object);

/* NULL unless the text is one object. The caller puts it. */
json_object *parse_object(const char *text);

typedef LIST(json_object *) member_list;

/* A member that is absent, or of another type, reads as `absent`, 0 or empty. Texts are copied. */
const char *get_text(json_object *object, const char *key, const char *absent);
uint64_t get_number(json_object *object, const char *key);
bool get_flag(json_object *object, const char *key);
json_object *get_object(json_object *object, const char *key);
number_list get_numbers(json_object *object, const char *key);
member_list get_items(json_object *object, const char *key);
text_list get_texts(json_object *object, const char *key);

#endif
