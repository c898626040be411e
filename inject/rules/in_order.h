/*
 * A race may show by itself, and would then spoil the runs that a held one is compared with. So
 * where races are judged, each call waits for its work, and only held work can be overtaken.
 */
#ifndef CUFAULT_INJECT_RULES_IN_ORDER_H
#define CUFAULT_INJECT_RULES_IN_ORDER_H

#include "inject/event/operations.h"

/* This follows a logged call that the driver has accepted. The lock must not be held. */
RARE void in_order_await(const struct operation_record *operation, CUstream stream);

#endif
