/* Holds the part of a card that lies above the cap. One helper at a time may occupy a card. */
#ifndef CUFAULT_TENANT_OCCUPY_H
#define CUFAULT_TENANT_OCCUPY_H

#include "common/process/tenant.h"

/*
 * Waits for the cards, and keeps them until the process ends. Returns false if the harness has
 * gone.
 */
bool lease_cards(const struct survey *survey);

/*
 * Takes or gives back memory to follow the order. Returns false if the program holds some of the
 * part above the cap or may need it, or if other users leave less than the cap.
 */
bool occupy(int device, const struct tenant_order *order);

#endif
