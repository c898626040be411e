/* The outermost library call that this thread is in, and what happens inside it. */
#ifndef CUFAULT_INJECT_HOOKS_ENCLOSURE_H
#define CUFAULT_INJECT_HOOKS_ENCLOSURE_H

#include "common/state/journal.h"

enum {
    ENCLOSED_FAULTS = 8 /* the sites of more are not told how the call ended */
};

struct enclosure {
    unsigned apis; /* a bit for each library that has been entered */
    enum call_id call;
    uint64_t made_in; /* what the objects made inside are stamped with; 0 while there are none */
    unsigned fault_count;
    struct site_record *faults[ENCLOSED_FAULTS];
};

/* CALL_COUNT outside any. */
enum call_id enclosure_call(void);
bool enclosure_has(enum api api);

void enclosure_enter(enum call_id call);

/* True if the call was the outermost. `seen` then says what happened inside. */
bool enclosure_leave(enum call_id call, struct enclosure *seen);

/* The stamp for a new object with this serial number, or 0 outside a library call. */
uint64_t enclosure_stamp(uint64_t serial);

void enclosure_note_fault(struct site_record *site);

#endif
