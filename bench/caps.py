"""Measures how closely a counted cap follows a real card. Needs an idle GPU, which it fills.

Usage: caps.py PREFIX, the build folder or install tree
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from library_call import MIB

SEEDS = ["1", "2", "3"]
STEPS = "5000"
CALLS = ["cublasCreate_v2", "cudnnCreate", "cufftPlan1d", "cufftPlan3d"]
FREE_MIB = [0, 4, 16, 32, 64, 128, 256]


def rows(command: list[str], word: str) -> list[list[str]]:
    """The command's lines that start with the word, without it."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
    found = [line.split()[1:] for line in done.stdout.splitlines() if line.startswith(f"{word} ")]
    if not found:
        sys.exit(f"{command} gave no result:\n{done.stdout}")
    return found


def under(prefix: Path, cap: str, mode: str) -> list[str]:
    plan = Path(__file__).with_name(f"{mode}.yaml").resolve()
    return [str(prefix / "bin/cufault"), "run", str(plan), "--cap", cap, "--"]


def taken(steps: list[list[str]]) -> list[int]:
    return [int(total) - int(free) for _, free, total in steps]


def compare_mixes(prefix: Path) -> None:
    for seed in SEEDS:
        mix = [str(prefix / "libexec/cufault/tests/mix"), seed, STEPS]
        real = taken(rows(mix, "step"))
        counted = taken(rows(under(prefix, "8GiB", "count") + mix, "step"))
        gaps = [abs(a - b) / MIB for a, b in zip(real, counted, strict=True)]
        print(
            f"seed {seed}: {len(gaps)} steps, peak {max(real) // MIB} MiB; counted against real: "
            f"at most {max(gaps):.1f} MiB apart, {sum(gaps) / len(gaps):.1f} MiB on average"
        )


def compare_refusals(prefix: Path) -> None:
    mix = [str(prefix / "libexec/cufault/tests/mix"), SEEDS[0], STEPS]
    counted, real = (
        [row[0] for row in rows(under(prefix, "2GiB", mode) + mix, "step")]
        for mode in ("count", "occupy")
    )
    same = sum(a == b for a, b in zip(counted, real, strict=True))
    print(
        f"under 2 GiB: count refused {counted.count('2')} and occupy {real.count('2')}; "
        f"the same status in {same} of {len(real)} steps"
    )


def compare_libraries(prefix: Path) -> None:
    script = str(Path(__file__).with_name("library_call.py").resolve())
    trials = [f'"$0" "$1" {call} {mib}' for call in CALLS for mib in FREE_MIB]
    command = ["sh", "-c", "; ".join(trials), sys.executable, script]
    counted, real = (
        {
            (call, int(mib)): status
            for call, mib, status in rows(under(prefix, "2GiB", mode) + command, "status")
        }
        for mode in ("count", "occupy")
    )
    print(f"{'MiB free':16}", *(f"{mib:>10}" for mib in FREE_MIB), " (count/occupy)")
    for call in CALLS:
        pairs = (
            f"{counted.get((call, mib), '-')}/{real.get((call, mib), '-')}" for mib in FREE_MIB
        )
        print(f"{call:16}", *(f"{pair:>10}" for pair in pairs))
    same = sum(counted.get(trial) == status for trial, status in real.items())
    print(f"the same status in {same} of {len(trials)} set-up calls")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        for comparison in compare_mixes, compare_refusals, compare_libraries:
            comparison(Path(sys.argv[1]).resolve())
    except OSError as error:
        sys.exit(f"caps.py: {error}")
