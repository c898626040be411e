#include "harness/plan/rule.h"
