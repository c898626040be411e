"""The field trial: sweeps operations of PyTorch, CuPy, JAX, Numba, Thrust and CUB on a GPU.

PREFIX is a build folder or install tree, configured with -DCUFAULT_FIELD_TRIAL=ON. With the same
--out, a second call continues where the first stopped. The exit status is 0 if every chosen
operation was swept to its end, whatever was found.
"""

import argparse
import platform
import shlex
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from catalogue import choose
from results import VERSIONS, is_finished, read_report, summary
from smoke import smoke
from sweeper import Sweeper

PACKAGES = ("torch", "cupy", "jax", "numba", "numpy", "cuda-", "nvidia-cu")


def versions() -> str:
    names = {f"{each.name} {each.version}" for each in metadata.distributions()}
    found = [f"Python {platform.python_version()}"]
    found += sorted(name for name in names if name.startswith(PACKAGES))
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader", "--id=0"]
        driver = subprocess.run(query, capture_output=True, text=True, check=False).stdout
        found.append(f"driver {driver.strip()}")
    return ", ".join(found) + "\n"


def parser() -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=__doc__)
    add = result.add_argument
    add("prefix", type=Path, metavar="PREFIX")
    add("--only", default="*", help="frameworks, or globs such as torch.conv*, between commas")
    add("--out", type=Path, default="field-out", help="the folder for reports and logs")
    add("--deadline", type=float, default=600, help="stop after this many seconds")
    add("--at-once", type=int, default=16, help="how many sweeps run at a time")
    add("--options", default="", help="more for cufault sweep, as in --options=--no-cache")
    add("--smoke", action="store_true", help="run each operation once, without cufault")
    add("--summary", action="store_true", help="only print the summary of --out")
    return result


def main() -> bool:
    arguments = parser().parse_args()
    prefix, out = arguments.prefix.resolve(), arguments.out.resolve()
    if arguments.summary:
        print(summary(out), end="")
        return True
    cases = choose(prefix, arguments.only.split(","))
    if arguments.smoke:
        print(versions(), flush=True)
        return smoke(cases, prefix, arguments.deadline)

    out.mkdir(parents=True, exist_ok=True)
    (out / VERSIONS).write_text(versions())
    sweeper = Sweeper(prefix, out, shlex.split(arguments.options))
    sweeper.sweep(cases, arguments.at_once, arguments.deadline)
    text = summary(out)
    (out / "summary.txt").write_text(text)
    print(text, end="")
    return all(is_finished(read_report(out / case.name)) for case in cases)


if __name__ == "__main__":
    try:
        sys.exit(not main())
    except (OSError, ValueError) as error:
        sys.exit(f"trial.py: {error}")
