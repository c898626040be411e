/* Lets one tenant at a time occupy a card. */
#ifndef CUFAULT_TENANT_LEASE_H
#define CUFAULT_TENANT_LEASE_H

#include "common/process/tenant.h"

/* Waits for the cards, and keeps them until the process ends. False if the harness has gone. */
bool lease_cards(const struct survey *survey);

#endif
