#include "harness/files/output_files.h"
