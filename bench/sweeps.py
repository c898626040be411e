"""Measures what a fault costs in a sweep, against starting the program afresh. Needs an idle GPU.

Usage: sweeps.py PREFIX [native] [resnet] [llama], with the build folder or install tree
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
JOBS = "12"
FRESH_RUNS = 4
NATIVE_ROUNDS = 15


def timed(command: list[str], allowed: tuple[int, ...] = (0,)) -> tuple[float, str]:
    env = os.environ | {"PYTHONPATH": str(HERE.parent / "python")}
    started = time.perf_counter()
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - started
    if done.returncode not in allowed:
        sys.exit(f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return seconds, done.stdout


def reported(prefix: Path, words: list[str], command: list[str]) -> Any:
    timed([str(prefix / "bin/cufault"), *words, "--json", "report.json", "--", *command], (0, 1, 3))
    return json.loads(Path("report.json").read_text())


def native(prefix: Path) -> None:
    """No fault fires, so that the program does the same work each way."""
    command = [str(prefix / "libexec/cufault/workloads/multi_buffer"), "correct"]
    Path("idle.yaml").write_text("faults: [{call: alloc, probability: 1e-9}]")
    once = [str(prefix / "bin/cufault"), "run", "idle.yaml", "--no-baseline", "--", *command]
    rounds = [(timed(command)[0], timed(once, (3,))[0]) for _ in range(NATIVE_ROUNDS)]
    bare, judged = map(statistics.median, zip(*rounds, strict=True))
    print(f"native, bare: {bare:.3f} s, the median of {NATIVE_ROUNDS}")
    print(f"  a whole `cufault run`: {judged:.3f} s, {judged / bare:.3f} times that")

    mean = statistics.mean(seconds for seconds, _ in rounds)
    words = ["stress", "idle.yaml", "--no-fork", "--runs", str(NATIVE_ROUNDS)]
    each = reported(prefix, words, command)["stress"]["faulted_milliseconds"] / 1000 / NATIVE_ROUNDS
    print(f"  each run of a series: {each:.3f} s, {each / mean:.3f} times the bare mean")


def resnet(prefix: Path) -> None:
    cufault = str(prefix / "bin/cufault")
    command = [sys.executable, str(HERE / "resnet.py")]
    report = reported(prefix, ["sweep", "--calls", "alloc", "--jobs", JOBS], command)
    runs, sweep = report["runs"], report["sweep"]
    if not sweep["forked"]:
        sys.exit(f"the sweep did not fork: {sweep['not_forked_because']}")

    # Spread over the sweep, with single and persistent faults in turn.
    pairs = [run for run in runs if run["way"] != "shortage"]
    sample = [pairs[len(pairs) * i // FRESH_RUNS // 2 * 2 + i % 2] for i in range(FRESH_RUNS)]
    replays = [[cufault, "run", run["replay_plan"], "--no-baseline", "--"] for run in sample]
    fresh = statistics.mean(timed(replay + command)[0] for replay in replays)
    print(f"ResNet-18, {report['device']}, afresh: {fresh:.2f} s, mean of {FRESH_RUNS}")

    each = sweep["faulted_milliseconds"] / 1000 / len(runs)
    print(
        f"  sweep, {sweep['jobs']} jobs: {each:.3f} s for each of {len(runs)} faults, "
        f"{fresh / each:.1f} times as fast; "
        f"start-up {sweep['start_up_milliseconds'] / 1000:.1f} s; {report['verdict']}"
    )

    whole, output = timed([cufault, "run", "--", sys.executable, str(HERE / "step_sweep.py")])
    _, faults, raised, seconds = output[output.index("swept ") :].split()[:4]
    each = float(seconds) / int(faults)
    print(
        f"  in-process, one step: {each:.4f} s for each of {faults} faults ({raised} raised), "
        f"{fresh / each:.0f} times as fast; start-up {whole - float(seconds):.1f} s"
    )


def llama(prefix: Path) -> None:
    """The whole sweep of a training script, with no options."""
    started = time.perf_counter()
    report = reported(prefix, ["sweep"], [sys.executable, str(HERE / "llama.py")])
    sweep = report["sweep"]
    print(
        f"Llama, {report['device']}: {time.perf_counter() - started:.0f} s with {sweep['jobs']} "
        f"jobs, of which start-up {sweep['start_up_milliseconds'] / 1000:.0f} s; "
        f"{sweep['tensor_sites_failed']} of {sweep['tensor_sites']} tensor sites failed\n"
        f"{report['text']}"
    )


if __name__ == "__main__":
    parts = {"native": native, "resnet": resnet, "llama": llama}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    tree = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            for name in sys.argv[2:] or parts:
                parts[name](tree)
        except OSError as error:
            sys.exit(f"sweeps.py: {error}")
