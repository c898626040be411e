#include "harness/process/execute.h"
