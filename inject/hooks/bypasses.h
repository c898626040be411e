/*
 * Notices code that is linked to a library's entry points past their hooks: with no version,
 * because it was built without the library, or with a version that has no hooks.
 */
#ifndef CUFAULT_INJECT_HOOKS_BYPASSES_H
#define CUFAULT_INJECT_HOOKS_BYPASSES_H

/* Looks at what was loaded since the last time. The caller holds the recorder's lock, or is
 * exiting. */
void bypasses_look(void);

#endif
