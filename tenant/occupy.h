/* Holds the part of a card that lies above the cap. */
#ifndef CUFAULT_TENANT_OCCUPY_H
#define CUFAULT_TENANT_OCCUPY_H

#include "common/process/tenant.h"

/* Waits for the cards, and keeps them until the process ends. False if the harness has gone. */
bool lease_cards(const struct survey *survey);

/* False if the program holds some of that part or may need it, or if others leave less than the
 * cap. */
bool occupy(int device, const struct tenant_order *order);

#endif
