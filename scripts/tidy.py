"""Runs clang-tidy on the files that are named on standard input, one process for each core.

A check that passes leaves a stamp in build/tidy. The stamp's name is a hash of all that the check
read, so a file is checked again only when it, a header, its options or clang-tidy has changed.

Usage: tidy.py BUILD_FOLDER [OPTION_FOR_CU_FILES...] <FILE_NAMES
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CLANG_TIDY = "clang-tidy-14"
STAMPS = Path("build/tidy")
CUDA = ["-x", "cuda", "--cuda-host-only", "-nocudainc", "-nocudalib", "-Wno-unknown-cuda-version"]


@dataclass
class Check:
    source: Path
    options: list[str]


def options_of(command: str) -> list[str]:
    """CMake's commands have the form COMPILER OPTION... -o OBJECT -c SOURCE."""
    words = shlex.split(command)
    return [*words[1 : words.index("-o")], "-Wno-ignored-optimization-argument"]


def checks_for(sources: list[Path], build: Path, cuda_options: list[str]) -> list[Check]:
    """A file that the build compiles several times is checked once for each set of macros."""
    variants: dict[Path, dict[frozenset[str], list[str]]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        options = options_of(entry["command"])
        # CMake defines TARGET_EXPORTS in every shared library, and no code looks at it.
        macros = [word for word in options if word[:2] == "-D" and not word.endswith("_EXPORTS")]
        source = Path(entry["file"]).resolve()
        variants.setdefault(source, {}).setdefault(frozenset(macros), options)

    checks = []
    for source in sources:
        if source.suffix == ".cu":
            checks.append(Check(source, cuda_options))
        elif source in variants:
            checks += [Check(source, options) for options in variants[source].values()]
        else:
            sys.exit(f"lint: {build} does not compile {source}, so its options are unknown")
    return checks


@functools.cache
def digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def stamp_of(check: Check, version: str) -> Path | None:
    """There is no stamp if the preprocessor fails. clang-tidy will then show the reason."""
    # Only clang has the header with CUDA's built-in variables, so -MG lets it be missing.
    language = ["-x", "c++", "-MG"] if check.source.suffix == ".cu" else []
    words = ["cc", "-M", "-w", *language, *check.options, str(check.source)]
    listing = subprocess.run(words, capture_output=True, text=True)
    if listing.returncode:
        return None
    _, *files = shlex.split(listing.stdout.replace("\\\n", " "))
    files += [__file__, *[str(folder / ".clang-tidy") for folder in check.source.parents]]
    contents = {file: digest(file) for file in files if os.path.exists(file)}
    inputs = json.dumps([version, words, contents])
    return STAMPS / hashlib.sha256(inputs.encode()).hexdigest()


def passes(check: Check, version: str) -> bool:
    stamp = stamp_of(check, version)
    if stamp and stamp.exists():
        return True
    language = CUDA if check.source.suffix == ".cu" else []
    words = [CLANG_TIDY, "--quiet", str(check.source), "--", *language, *check.options]
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        print(f"{done.stdout}lint: clang-tidy failed on {check.source}", flush=True)
    elif stamp:
        stamp.touch()
    return done.returncode == 0


def main() -> int:
    sources = [Path(name).resolve() for name in sys.stdin.read().splitlines()]
    if len(sys.argv) < 2 or not sources:
        sys.exit(__doc__)
    checks = checks_for(sources, Path(sys.argv[1]), sys.argv[2:])
    version = subprocess.check_output([CLANG_TIDY, "--version"], text=True)
    STAMPS.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(functools.partial(passes, version=version), checks))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
