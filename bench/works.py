"""The kinds of work that are timed, and how much of each."""

from typing import NamedTuple


class Work(NamedTuple):
    title: str
    request: str
    live_blocks: int = 1  # one keeps the page, which would otherwise be mapped for each pair
    milliseconds: int = 2
    allocates: bool = True


# A pool is left until last, since it stays.
NATIVE = {
    "plain": Work("`cudaMalloc` + `cudaFree`, 4 KiB", "plain"),
    "threads": Work("The same in 8 threads", "threads", milliseconds=20),
    "launch": Work("A kernel launch", "launch", allocates=False),
    "crowded": Work("4 KiB with 20,000 blocks live", "plain", live_blocks=20_000),
    "ordered": Work("Stream-ordered pair", "ordered"),
    "mixed": Work("4 KiB beside a stream-ordered pool", "plain"),
}
TORCH = {"torch": Work("A PyTorch training step", "step", 0, 1, allocates=False)}
