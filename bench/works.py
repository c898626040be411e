"""The kinds of work that are timed, and how much of each."""

from typing import NamedTuple


class Work(NamedTuple):
    title: str
    request: str
    live_blocks: int = 1  # one keeps the page, which would otherwise be mapped for each pair
    milliseconds: int = 2
    allocations: int = 1  # The report must show at least so many for each piece of work.


# A pool is left until last, since it stays.
NATIVE = {
    "plain": Work("`cudaMalloc` + `cudaFree`, 4 KiB", "plain"),
    "threads": Work("The same in 8 threads", "threads", milliseconds=20),
    "launch": Work("A kernel launch", "launch", allocations=0),
    "crowded": Work("4 KiB with 20,000 blocks live", "plain", live_blocks=20_000),
    "ordered": Work("Stream-ordered pair", "ordered"),
    "mixed": Work("4 KiB beside a stream-ordered pool", "plain"),
}
TORCH = {
    "torch": Work("A training step of ResNet-18", "resnet", 0, 1, allocations=100),
    "llama": Work("A training step of a tiny Llama", "llama", 0, 1, allocations=100),
}
