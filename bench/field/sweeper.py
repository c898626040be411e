"""Sweeps operations with cufault, several at once, until a deadline."""

import json
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from catalogue import STARTUP, Case
from results import is_finished, read_report

STARTUP_JOBS = 3
SECONDS_TO_STOP = 5
SECONDS_WORTH_STARTING = 10


@dataclass(frozen=True)
class Sweeper:
    prefix: Path
    out: Path
    options: list[str]  # for `cufault sweep`

    def start(self, case: Case) -> subprocess.Popen[bytes]:
        folder = self.out / case.name
        (folder / "plan.yaml").write_text(json.dumps(case.plan(), indent=2))
        jobs = max(case.target.jobs, STARTUP_JOBS if case.operation == STARTUP else 1)
        words = [str(self.prefix / "bin/cufault"), "sweep", "plan.yaml", "--resume"]
        words += ["--json", "report.json", "--out", "logs", "--jobs", str(jobs)]
        if case.target.is_native:
            # It has no start-up to save, and the checks of a fork would take more contexts.
            words.append("--no-fork")
        words += [*self.options, "--", *case.target.command(self.prefix), case.operation]
        with (folder / "cufault.log").open("ab") as log:
            return subprocess.Popen(
                words, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def sweep(self, cases: list[Case], at_once: int, seconds: float) -> None:
        """Passes over the sweeps that are finished in the folder, and resumes the others."""
        started = time.monotonic()
        running: dict[str, subprocess.Popen[bytes]] = {}
        for case in cases:
            (self.out / case.name).mkdir(parents=True, exist_ok=True)
        waiting = [case for case in cases if not is_finished(read_report(self.out / case.name))]
        try:
            while (elapsed := time.monotonic() - started) < seconds:
                if (
                    waiting
                    and len(running) < at_once
                    and seconds - elapsed > SECONDS_WORTH_STARTING
                ):
                    case = waiting.pop(0)
                    running[case.name] = self.start(case)
                    continue
                if not running:
                    break
                time.sleep(0.05)
                for name in [name for name, each in running.items() if each.poll() is not None]:
                    print(
                        f"{elapsed:5.0f} s  {name}: exit {running.pop(name).returncode}", flush=True
                    )
        finally:
            interrupt(list(running.values()))


def interrupt(processes: list[subprocess.Popen[bytes]]) -> None:
    """cufault then writes the report of what is done. Its runs die with it."""
    for process in processes:
        process.send_signal(signal.SIGTERM)
    deadline = time.monotonic() + SECONDS_TO_STOP
    for process in processes:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
