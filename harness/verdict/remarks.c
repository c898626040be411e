#include "harness/verdict/remarks.h"

void remarks_merge(struct table *seen, remark_list *list, const char *key, struct remark remark)
{
    const char *key_in_list = format("%p %s", (void *)list, key);
    size_t *position = table_get(seen, key_in_list);

    if (position) {
        list->items[*position].count += remark.count;
        return;
    }
    position = NEW(size_t);
    *position = list->count;
    table_set(seen, key_in_list, position);
    PUSH(*list, remark);
}
