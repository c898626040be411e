/* Makes the private folder of a run state, and removes those that nobody was left to remove. */
#ifndef CUFAULT_HARNESS_STATE_FOLDER_H
#define CUFAULT_HARNESS_STATE_FOLDER_H

/* NULL, with errno set, on failure. The folder counts as in use while `*lock` is open. */
const char *folder_create(const char *parent, int *lock);

/* Of this user's folders in `parent`, those that are not in use. */
void folder_remove_abandoned(const char *parent);

#endif
