#include "harness/files/undo_log.h"
