#include "harness/process/fork_client.h"
