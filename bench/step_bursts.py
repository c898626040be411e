"""Serves bursts of training steps, as bursts.cu serves its own."""

import sys
import time
from pathlib import Path

import llama
import resnet


def serve(requests: Path, answers: Path) -> None:
    with requests.open() as asked, answers.open("w") as answered:
        steps = {"resnet": resnet.make_step(0.001), "llama": llama.make_step()}
        for request in asked:
            if " " not in request:
                return
            step = steps[request.split()[0]]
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
