/* Holds the part of a card that lies above the cap. */
#ifndef CUFAULT_TENANT_OCCUPY_H
#define CUFAULT_TENANT_OCCUPY_H

#include <stdbool.h>
#include <stdint.h>

/* False if the program holds some of that part, or may need it for its `managed` bytes. */
bool occupy(int device, uint64_t cap, uint64_t free_at_start, uint64_t managed);

#endif
