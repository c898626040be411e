"""Uses the tool of PyTorch that its argument names, and prints results that are exact."""

import sys
import time

import torch
from torch.utils.data import DataLoader, TensorDataset

DEVICE = "cuda"


def whole_numbers():
    return torch.arange(1 << 16, device=DEVICE) % 7


def graph():
    """The capture allocates. Another allocation follows each replay."""
    source = whole_numbers()
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        (source * 2 + 1).sum()
    torch.cuda.current_stream().wait_stream(side)

    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        total = (source * 2 + 1).sum()
    for step in range(3):
        source.fill_(step)
        captured.replay()
        print("graph:", total.item())
        torch.empty((step + 1) << 24, dtype=torch.uint8, device=DEVICE)


def compiled():
    function = torch.compile(lambda x: x * 3 + 1, fullgraph=True)
    for step in range(2):
        print("compiled:", function(whole_numbers() * 0 + step).sum().item())


def profiler():
    """The pauses are margins: a kernel is dropped if the GPU's clock puts it outside."""
    source = whole_numbers()
    torch.cuda.synchronize()
    kinds = [torch.profiler.ProfilerActivity.CPU, torch.profiler.ProfilerActivity.CUDA]
    with torch.profiler.profile(activities=kinds) as profile:
        time.sleep(0.1)
        torch.empty(128 << 20, dtype=torch.uint8, device=DEVICE)
        for _ in range(3):
            source.bitwise_not_()
        torch.cuda.synchronize()
        time.sleep(0.1)

    events = profile.events()
    on_device = [e.name for e in events if e.device_type == torch.autograd.DeviceType.CUDA]
    print("kernels:", sum("elementwise_kernel" in name for name in on_device))
    print("mallocs:", sum(event.name == "cudaMalloc" for event in events))


def load(method):
    """CUDA has started by the time the workers do."""
    total = torch.zeros((), dtype=torch.int64, device=DEVICE)
    loader = DataLoader(
        TensorDataset(torch.arange(64)),
        batch_size=16,
        num_workers=2,
        pin_memory=True,
        multiprocessing_context=method,
    )
    pinned = 0
    for (batch,) in loader:
        pinned += batch.is_pinned()
        total += batch.to(DEVICE, non_blocking=True).sum()
    print("total:", total.item())
    print("pinned:", pinned)


if __name__ == "__main__":
    (name,) = sys.argv[1:]
    if name in ("fork", "spawn"):
        load(name)
    else:
        {"graph": graph, "compiled": compiled, "profiler": profiler}[name]()
