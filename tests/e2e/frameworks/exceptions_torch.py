"""Prints what an injected failure of a tensor and a real one look like, as JSON.

The plan fails the first tensor of 64 MiB. One that is larger than the card really fails.
"""

import json
import re

import torch

MIB = 1 << 20


def form_of(message):
    """Leaves out the figures, and the card's other processes, which come and go."""
    message = re.sub(r"Process \d+ has .*? memory in use\. ", "", message)
    return re.sub(r"[\d.]+( (bytes|[KMGT]iB))?", "N", message)


def fail(size):
    """A freed block is in the cache, so that the failure has something to flush."""
    torch.cuda.empty_cache()
    torch.empty(65 * MIB, dtype=torch.uint8, device="cuda")
    before = torch.cuda.memory_stats()
    try:
        torch.empty(size, dtype=torch.uint8, device="cuda")
    except Exception as error:
        after = torch.cuda.memory_stats()
        return {
            "type": type(error).__name__,
            "message": str(error),
            "form": form_of(str(error)),
            "counters": {
                key: after[key] - before[key] for key in after if after[key] != before[key]
            },
            "stream": torch.cuda.current_stream().cuda_stream,
        }


kept = torch.ones(1000, device="cuda")
torch.empty(65 * MIB, dtype=torch.uint8, device="cuda")
failures = {"injected": fail(64 * MIB), "real": fail(1 << 40)}
print(json.dumps(failures | {"sum": (kept + 1).sum().item()}))
