"""Measures which status each library call returns when it runs out of memory, as a Markdown table.

Usage: library_statuses.py CUFAULT

It fills the card, so give it one that nobody else is using.
"""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any

from library_call import CALLS

SCRIPT = str(Path(__file__).with_name("library_call.py").resolve())
FREE_MIB = [0, 32, 128]


def status_in(output: str) -> str:
    lines = [line.split() for line in output.splitlines() if line.startswith("status ")]
    return lines[0][-1] if lines else "crash"


def fail_inside(cufault: str, call: str, trigger: str) -> tuple[str, dict[str, Any]]:
    """The call's status, and cufault's report of the run."""
    with tempfile.TemporaryDirectory() as folder:
        rule = f"{{call: [alloc, pinned], after: 'mark:armed', {trigger}}}"
        Path(folder, "plan.yaml").write_text(f"faults: [{rule}]")
        words = [cufault, "run", "plan.yaml", "--no-baseline", "--json", "report.json", "--"]
        done = subprocess.run(
            [*words, sys.executable, SCRIPT, call], cwd=folder, capture_output=True, text=True
        )
        return status_in(done.stdout), json.loads(Path(folder, "report.json").read_text())


def ranges_text(statuses: list[str]) -> str:
    """For example "1-2: 2; 3: 5"."""
    parts = []
    for status, group in groupby(enumerate(statuses, 1), key=lambda pair: pair[1]):
        first, *rest = [number for number, _ in group]
        parts.append(f"{first}{f'-{rest[-1]}' if rest else ''}: {status}")
    return "; ".join(parts)


def injected_columns(cufault: str, call: str) -> list[str]:
    status, report = fail_inside(cufault, call, "nth: 9999")
    count = report["runs"][0]["rules"][0]["matched"]
    if status != "0":
        sys.exit(f"{call} gives {status} with no fault")
    if not count:
        return ["0", "", ""]
    once = [fail_inside(cufault, call, f"nth: {nth}")[0] for nth in range(1, count + 1)]
    return [str(count), ranges_text(once), fail_inside(cufault, call, "times: forever")[0]]


def on_full_card(call: str, mib: int) -> str:
    done = subprocess.run([sys.executable, SCRIPT, call, str(mib)], capture_output=True, text=True)
    return status_in(done.stdout)


def main(cufault: str) -> None:
    path = str(Path(cufault).resolve())
    with ThreadPoolExecutor(8) as pool:
        injected = list(pool.map(lambda call: injected_columns(path, call), CALLS))
    free = " / ".join(map(str, FREE_MIB))
    print(f"| Call | Allocations | If one fails | If all fail | With {free} MiB free |")
    print("|---|---|---|---|---|")
    for call, columns in zip(CALLS, injected, strict=True):
        full = " / ".join(on_full_card(call, mib) for mib in FREE_MIB)
        print(f"| `{call}` | {' | '.join(columns)} | {full} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(sys.argv[1])
    except OSError as error:
        sys.exit(f"library_statuses.py: {error}")
