"""Serves bursts of ResNet-18 training steps, as bursts.cu serves its own."""

import sys
import time
from pathlib import Path

from resnet import make_step


def serve(requests: Path, answers: Path) -> None:
    with requests.open() as asked, answers.open("w") as answered:
        step = make_step(0.001)
        for request in asked:
            if " " not in request:
                return
            # Not timed: it wakes a GPU that another process had.
            step()
            count, start = 0, time.perf_counter_ns()
            end = start + int(request.split()[1]) * 1_000_000
            while not count or time.perf_counter_ns() < end:
                step()
                count += 1
            print(count, time.perf_counter_ns() - start, file=answered, flush=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]), Path(sys.argv[2]))
