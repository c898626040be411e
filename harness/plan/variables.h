#include "harness/plan/suite.h"
