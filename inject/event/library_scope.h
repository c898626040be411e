/* Ties the driver calls that a library makes to the program's call of that library. */
#ifndef CUFAULT_INJECT_EVENT_LIBRARY_SCOPE_H
#define CUFAULT_INJECT_EVENT_LIBRARY_SCOPE_H

#include "inject/state/process_state.h"

/* The outermost library call that this thread is in, or CALL_COUNT. */
enum call_id library_scope_call(void);

bool library_scope_has(enum api api);
void library_scope_enter(enum call_id call);

/* Returns true if the call was the outermost. `seen` then says what happened inside it. */
bool library_scope_leave(enum call_id call, struct library_scope *seen);

/* The stamp for a new object with this serial number, or 0 outside a library call. */
uint64_t library_scope_stamp(uint64_t serial);

void library_scope_note_fault(struct site_record *site);

#endif
