"""Runs each operation once without cufault, in one process for each framework."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from catalogue import ONE_THREAD, TARGETS, Case, Target


def run_target(target: Target, operations: list[str], prefix: Path, seconds: float) -> list[str]:
    """Prints the output, and returns the operations that gave no checksum."""
    started = time.monotonic()
    with subprocess.Popen(
        target.command(prefix) + operations,
        env=os.environ | ONE_THREAD | target.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            output = process.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            process.kill()
            output = process.communicate()[0]
    taken = time.monotonic() - started
    print(f"== {target.name}: status {process.returncode}, {taken:.1f} s\n{output}", flush=True)
    done = {line.split(":")[0] for line in output.splitlines()}
    failed = [name for name in operations if name not in done]
    return [f"{target.name}.{name}" for name in failed or (["exit"] if process.returncode else [])]


def smoke(cases: list[Case], prefix: Path, seconds: float) -> bool:
    with ThreadPoolExecutor(len(TARGETS)) as pool:
        results = [
            pool.submit(run_target, target, operations, prefix, seconds)
            for target in TARGETS
            if (operations := [case.operation for case in cases if case.target is target])
        ]
    failed = [name for result in results for name in result.result()]
    print(f"failed: {' '.join(failed)}" if failed else f"all {len(cases)} operations ran")
    return not failed
