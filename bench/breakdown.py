"""Shows where the time of each kind of work goes, bare and with a rule. Needs an idle GPU.

The two programs take turns at bursts, and note where each working thread is as the clock runs. A
row is its share of those samples, times the time for one piece of work.
"""

import argparse
import random
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from arguments import common_parser, positive
from contender import Contender, Lost, bursts_program, started, under_cufault, without_tool
from works import NATIVE, Work

BURST_MILLISECONDS = 20
PERIOD_MICROSECONDS = 997
PROGRAM = "The program and the runtime"
DRIVER, KERNEL = "The driver, running", "The driver, asleep or in the kernel"
HOOK = "The hook, and the pipeline itself"
# The injector's sources. Inlined code counts for the innermost that is named, and else for HOOK.
STEPS = {
    "Where the call takes effect": ["event/placement.c", "loader/driver.c"],
    "Recognising two stacks": ["stack/memo.c", "stack/sites.c", "stack/unwind.c"],
    "The rules": ["ledger/triggers.c", "rules/arming.c", "rules/faults.c", "rules/plan_events.c"],
    "The ledger and the site's totals": [
        "base/slabs.c",
        "base/tree.c",
        "ledger/ledger.c",
        "ledger/misuse.c",
        "ledger/site_totals.c",
        "pipeline/effects.c",
        "state/run.c",
    ],
    "The cap's budget": [
        "budget/admission.c",
        "budget/reserves.c",
        "budget/shares.c",
        "ledger/footprint.c",
        "state/device_budget.c",
    ],
    "The lock": ["base/lock.h"],
    "Waiting for the lock": ["common/uncancelled.h", "base/lock.c"],  # The first has its sleep.
    "The timeline and its clock": ["common/clock.h", "state/timeline.c"],
}
STEP_OF_SOURCE = {source: step for step, sources in STEPS.items() for source in sources}


class Place(NamedTuple):
    module: str
    offset: str
    in_kernel: bool


@dataclass
class Profile:
    pieces: int = 0
    nanoseconds: int = 0
    samples: Counter[Place] = field(default_factory=Counter)


def add_burst(profile: Profile, contender: Contender, work: Work) -> None:
    pieces, nanoseconds = contender.ask(work.request, BURST_MILLISECONDS)
    profile.pieces += pieces
    profile.nanoseconds += nanoseconds
    contender.ask("save")
    for line in (contender.folder / "samples").read_text().splitlines():
        weight, in_kernel, offset, module = line.split(" ", 3)
        profile.samples[Place(module, offset, in_kernel == "1")] += int(weight)


def take_turns(contenders: dict[str, Contender], work: Work, rounds: int) -> dict[str, Profile]:
    profiles = {name: Profile() for name in contenders}
    for contender in contenders.values():
        contender.ask("hold", work.live_blocks)
        contender.ask("sample", 0)
        contender.ask(work.request, BURST_MILLISECONDS)
        contender.ask("sample", PERIOD_MICROSECONDS)
    for number in range(rounds):
        for name in random.Random(number).sample(list(contenders), len(contenders)):
            add_burst(profiles[name], contenders[name], work)
    return profiles


def steps_at(injector: Path, offsets: set[str]) -> dict[str, str]:
    command = ["addr2line", "--addresses", "--inlines", "--exe", str(injector)]
    # addr2line 2.43 to 2.45 may miss the first address that it is given.
    asked = [*sorted(offsets)[:1], *sorted(offsets)]
    lines = subprocess.check_output(command, input="\n".join(asked), text=True)
    steps = {}
    for offset, chain in re.findall(r"^(0x\w+)\n((?:(?!0x).*\n)+)", lines, re.MULTILINE):
        sources = re.findall(r"(\w+/\w+\.(?:c|h|def)):", chain)
        if sources:
            named = (STEP_OF_SOURCE[source] for source in sources if source in STEP_OF_SOURCE)
            steps[hex(int(offset, 16))] = next(named, HOOK)
    if len(steps) < len(offsets) / 2:
        raise Lost(f"{injector} has no line numbers; build it with debug information")
    return steps


def nanoseconds_by_row(profile: Profile, injector: Path) -> dict[str, float]:
    own = {place for place in profile.samples if Path(place.module).name == injector.name}
    steps = steps_at(injector, {place.offset for place in own})
    total = sum(profile.samples.values())
    rows: dict[str, float] = defaultdict(float)
    for place, weight in profile.samples.items():
        row = PROGRAM
        if place in own:
            row = steps.get(place.offset, HOOK)
        elif Path(place.module).name.startswith("libcuda.so"):
            row = KERNEL if place.in_kernel else DRIVER
        rows[row] += weight / total * profile.nanoseconds / profile.pieces
    return rows


def print_table(work: Work, profiles: dict[str, Profile], injector: Path) -> None:
    counts = [sum(profile.samples.values()) for profile in profiles.values()]
    if not all(counts):
        raise Lost("no sample was taken; is SIGPROF blocked?")
    bare, watched = (nanoseconds_by_row(profile, injector) for profile in profiles.values())
    names = [PROGRAM, DRIVER, KERNEL, HOOK, *STEPS, "All"]
    for rows in (bare, watched):
        rows["All"] = sum(rows.values())
    print(f"{work.title}, from {counts[0]:,} and {counts[1]:,} samples:\n")
    print("| Where | Bare | cufault | Added, of the bare time |\n|---|---|---|---|")
    for name in names:
        added = (watched[name] - bare[name]) / bare["All"]
        print(f"| {name} | {bare[name]:.0f} ns | {watched[name]:.0f} ns | {added:+.1%} |")
    print(flush=True)


def parse_options() -> argparse.Namespace:
    parser = common_parser(__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=list(NATIVE), default=["plain", "threads", "ordered"])
    add("--rounds", type=positive, default=500, help=f"bursts of {BURST_MILLISECONDS} ms each")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    prefix, backend = options.prefix, options.backend
    if not shutil.which("addr2line"):
        sys.exit("addr2line is not on the PATH; it comes with binutils")
    tools = {
        "bare": without_tool(prefix, backend),
        "cufault": under_cufault(prefix, backend, with_rule=True),
    }
    try:
        with started(tools, bursts_program(prefix, backend), options.patience) as contenders:
            for work in (work for key, work in NATIVE.items() if key in options.only):
                profiles = take_turns(contenders, work, options.rounds)
                print_table(work, profiles, prefix / "lib/cufault/libcufault_inject.so")
            contenders["cufault"].calls_recorded()
    except Lost as lost:
        sys.exit(str(lost))


if __name__ == "__main__":
    main()
