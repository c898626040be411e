"""For torchrun: a rank that runs out of memory skips its step, and so misses the all-reduce."""

import time

import torch
import torch.distributed as distributed

distributed.init_process_group("gloo")
try:
    gradient = torch.ones(64 << 20, device="cuda").sum().cpu()
    distributed.all_reduce(gradient)  # line: reduce
except torch.OutOfMemoryError:
    time.sleep(600)  # line: skipped
