"""A program that serves bursts of work, under one tool or none.

It reads lines of `WORK NUMBER` from one named pipe, and answers each with `COUNT NANOSECONDS` on
another. An empty line ends it. So a tool may do as it likes with standard input and output.
"""

import json
import os
import select
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

PLAN = "memory: {cap: 16GiB, mode: count}\nbaseline: {run: false}\ntimeout: 1h\n"
# It looks at every allocation, and fails none.
RULE = "faults: [{call: [alloc, tensor], nth: 1000000000000}]\n"


class Answer(NamedTuple):
    number: int
    nanoseconds: int

    @property
    def each(self) -> float:
        return self.nanoseconds / self.number


class Lost(Exception):
    """A contender did not start, has ended, or is too slow to wait for."""


def under_cufault(prefix: Path, backend: str, with_rule: bool = False) -> list[str]:
    plan = "rule.yaml" if with_rule else "cap.yaml"
    words = ["run", plan, "--backend", backend, "--json", "report.json", "--"]
    return [str(prefix / "bin/cufault"), *words]


def bursts_program(prefix: Path, backend: str) -> list[str]:
    """With the static runtime, as nvcc links by default. The simulated device brings its own."""
    name = "bursts" if backend == "sim" else "bursts-static"
    return [str(prefix / "libexec/cufault/tests" / name)]


def without_tool(prefix: Path, backend: str) -> list[str]:
    simulated = f"LD_LIBRARY_PATH={prefix / 'lib/cufault/sim'}"
    return ["env", simulated] if backend == "sim" else []


class Contender:
    def __init__(self, name: str, command: list[str], folder: Path, patience: float) -> None:
        self.name, self.folder, self.patience = name, folder, patience
        pipes = [folder / "requests", folder / "answers"]
        for pipe in pipes:
            os.mkfifo(pipe)
        # Opened for both, so that neither side waits for the other.
        self.requests, self.answers = (os.open(pipe, os.O_RDWR) for pipe in pipes)
        (folder / "cap.yaml").write_text(PLAN)
        (folder / "rule.yaml").write_text(PLAN + RULE)
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [*command, *map(str, pipes)],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def ask(self, work: str, number: int = 0) -> Answer:
        os.write(self.requests, f"{work} {number}\n".encode())
        deadline = time.monotonic() + self.patience
        while not select.select([self.answers], [], [], 0.2)[0]:
            if self.process.poll() is not None:
                log = (self.folder / "log").read_text(errors="replace")[-2000:]
                raise Lost(f"{self.name} exited {self.process.returncode}:\n{log}")
            if time.monotonic() > deadline:
                self.kill()
                raise Lost(f"{self.name} did not answer `{work}` within {self.patience:g} s")
        return Answer(*map(int, os.read(self.answers, 64).split()))

    def calls_recorded(self) -> int:
        """Ends a contender under cufault. Its report has to show that the work was watched."""
        os.write(self.requests, b"\n")
        self.process.wait(self.patience)
        (run,) = json.loads((self.folder / "report.json").read_text())["runs"]
        if not run["cap_bytes"] or not all(site["stack"] for site in run["sites"]):
            raise Lost(f"{self.name} ran without a cap, or without stacks")
        return sum(site["calls"] for site in run["sites"])

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self) -> None:
        os.write(self.requests, b"\n")
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(1)
        self.kill()
        os.close(self.requests)
        os.close(self.answers)


@contextmanager
def started(
    tools: dict[str, list[str]], program: list[str], patience: float
) -> Iterator[dict[str, Contender]]:
    """The program under each tool, all at once."""
    with ExitStack() as stack:
        contenders = {}
        for name, tool in tools.items():
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="cufault-bench-")))
            try:
                contenders[name] = Contender(name, tool + program, folder, patience)
            except OSError as error:
                raise Lost(f"cannot start {name}: {error}") from error
            stack.callback(contenders[name].close)
        yield contenders
