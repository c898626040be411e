#include "harness/files/restore.h"
