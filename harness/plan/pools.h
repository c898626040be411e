#include "harness/plan/match.h"
