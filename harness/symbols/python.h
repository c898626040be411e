#include "harness/symbols/stack.h"
