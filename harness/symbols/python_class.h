#include "harness/symbols/source.h"
