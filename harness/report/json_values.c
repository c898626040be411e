#include "harness/report/json_values.h"

json_object *new_object(void)
{
    return must_exist(json_object_new_object());
}

json_object *add_array(json_object *object, const char *key)
{
    json_object *array = must_exist(json_object_new_array());

    json_object_object_add(object, key, array);
    return array;
}

json_object *append_object(json_object *array)
{
    json_object *object = new_object();

    json_object_array_add(array, object);
    return object;
}

static json_object *new_text(const char *text)
{
    return text ? must_exist(json_object_new_string(valid_utf8(text))) : NULL;
}

void add_text(json_object *object, const char *key, const char *text)
{
    json_object_object_add(object, key, new_text(text));
}

void add_texts(json_object *object, const char *key, const text_list *texts)
{
    json_object *array = add_array(object, key);

    FOR_EACH (text, *texts)
        json_object_array_add(array, new_text(*text));
}

void add_number_if(json_object *object, const char *key, uint64_t number, bool known)
{
    json_object_object_add(object, key, known ? must_exist(json_object_new_uint64(number)) : NULL);
}

void add_number(json_object *object, const char *key, uint64_t number)
{
    add_number_if(object, key, number, true);
}

void add_stack(json_object *object, const struct stack *stack)
{
    json_object *array = add_array(object, "stack");

    for (size_t i = 0; stack && i < stack->frames.count; i++) {
        const struct frame *frame = &stack->frames.items[i];
        json_object *entry = append_object(array);

        add_text(entry, "function", frame->function);
        add_text(entry, "file", frame->file);
        add_number_if(entry, "line", (uint64_t)frame->line, frame->file != NULL);
        add_text(entry, "module", frame->module);
        add_number_if(entry, "offset", frame->offset, !frame->is_python);
        add_text(entry, "language", frame->is_python ? "python" : "native");
    }
}

void add_signed_if(json_object *object, const char *key, int64_t number, bool known)
{
    json_object_object_add(object, key, known ? must_exist(json_object_new_int64(number)) : NULL);
}

void add_flag(json_object *object, const char *key, bool flag)
{
    json_object_object_add(object, key, must_exist(json_object_new_boolean(flag)));
}

json_object *add_object_if(json_object *object, const char *key, bool known)
{
    json_object *member = known ? new_object() : NULL;

    json_object_object_add(object, key, member);
    return member;
}

void add_process(json_object *object, const struct process *process)
{
    add_text(object, "process", process ? process_label(process) : NULL);
}
