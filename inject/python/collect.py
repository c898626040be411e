"""Frees the tensors that are garbage, or that only the exception which ended the program holds."""

import gc
import sys

for name in "last_exc", "last_type", "last_value", "last_traceback":
    vars(sys).pop(name, None)
gc.collect()
