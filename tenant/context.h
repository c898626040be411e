/* Finds out what a context takes on a card. */
#ifndef CUFAULT_TENANT_CONTEXT_H
#define CUFAULT_TENANT_CONTEXT_H

#include "common/process/tenant.h"

/* Sets `context_bytes` and `is_estimate`. The device's only context must be current. */
void context_measure(int device, struct surveyed_card *card);

#endif
