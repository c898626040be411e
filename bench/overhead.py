"""Measures what cufault and other tools add to a program's time. Needs an idle GPU.

One process for each tool stays up, and they take turns at short bursts of the same work. A figure
is the median, over all rounds, of a burst's time over that of the bare program in the same round.
"""

import argparse
import random
import shlex
import shutil
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from arguments import common_parser, positive
from contender import Contender, Lost, bursts_program, started, under_cufault, without_tool
from works import NATIVE, TORCH, Work

BARE, CUFAULT, RULED, CONTROL = "bare", "cufault", "with a rule", "bare again"
OWN = (BARE, CUFAULT, RULED, CONTROL)
# Other tools may be many times slower, and need fewer rounds to show it.
ROUNDS_PER_OTHERS_TURN = 10
SANITIZER = ["compute-sanitizer", "--leak-check", "full"]

# Nanoseconds for one piece of work, by tool, for each round.
Rounds = list[dict[str, float]]


def ask(contenders: dict[str, Contender], name: str, work: str, number: int) -> tuple[int, int]:
    """Another tool that fails drops out, and the rest go on."""
    try:
        return contenders[name].ask(work, number)
    except Lost as lost:
        if name in (BARE, CUFAULT, RULED):
            raise
        print(lost, file=sys.stderr)
        del contenders[name]
        return 0, 0


def take_turns(contenders: dict[str, Contender], work: Work, count: int) -> tuple[Rounds, int]:
    """Also returns how many allocations were timed under cufault."""
    rounds: Rounds = []
    allocations = 0
    for name in list(contenders) if work.live_blocks else []:
        ask(contenders, name, "hold", work.live_blocks)
    for number in range(count + 1):
        times = {}
        all_play = number < 3 or number % ROUNDS_PER_OTHERS_TURN == 0
        players = [name for name in contenders if all_play or name in OWN]
        for name in random.Random(number).sample(players, len(players)):
            done, nanoseconds = ask(contenders, name, work.request, work.milliseconds)
            if done:
                times[name] = nanoseconds / done
            allocations += done * work.allocations if name == CUFAULT else 0
        rounds.append(times)
    return rounds[1:], allocations


def measure(
    tools: dict[str, list[str]], works: dict[str, Work], options: argparse.Namespace
) -> dict[str, Rounds]:
    script = [sys.executable, str(Path(__file__).resolve().parent / "step_bursts.py")]
    program = script if works == TORCH else bursts_program(options.prefix, options.backend)
    results: dict[str, Rounds] = defaultdict(list)
    for _ in range(options.starts if works else 0):
        with started(tools, program, options.patience) as contenders:
            allocations = 1
            for key, work in works.items():
                rounds, more = take_turns(contenders, work, options.rounds)
                results[key] += rounds
                allocations += more
            if contenders[CUFAULT].calls_recorded() < allocations:
                raise Lost("cufault's report lacks some of the calls that were timed")
    return results


def cell(rounds: Rounds, tool: str) -> str:
    ratios = [times[tool] / times[BARE] for times in rounds if tool in times]
    if len(ratios) < 2:
        return "no answer"
    low, median, high = statistics.quantiles(ratios, n=4)
    return f"{median:.3f} ({low:.2f} to {high:.2f})"


def print_table(results: dict[str, Rounds], tools: list[str]) -> None:
    print("Times the bare program's time: the median, and the middle half of the rounds.\n")
    print("| Work | Bare | " + " | ".join(tools) + " |")
    print("|---" * (len(tools) + 2) + "|")
    for key, rounds in results.items():
        bare = statistics.median(times[BARE] for times in rounds)
        shown = f"{bare / 1e3:.2f} µs" if bare < 1e6 else f"{bare / 1e6:.2f} ms"
        cells = [(NATIVE | TORCH)[key].title, shown, *(cell(rounds, tool) for tool in tools)]
        print("| " + " | ".join(cells) + " |", flush=True)


def named_tool(text: str) -> tuple[str, list[str]]:
    name, _, command = text.partition("=")
    words = shlex.split(command)
    if not words or not shutil.which(words[0]) or name in OWN:
        raise argparse.ArgumentTypeError(f"not NAME=COMMAND, with a new name and a program: {text}")
    return name, words


def parse_options() -> argparse.Namespace:
    parser = common_parser(__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=list(NATIVE | TORCH), default=list(NATIVE | TORCH))
    add("--tool", type=named_tool, action="append", default=[], metavar="NAME=COMMAND")
    add("--no-sanitizer", action="store_true", help="leave compute-sanitizer out")
    add("--starts", type=positive, default=3, help="how often all are started afresh")
    add("--rounds", type=positive, default=100, help="for each work, after each start")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    bare = without_tool(options.prefix, options.backend)
    tools = {BARE: bare, CUFAULT: under_cufault(options.prefix, options.backend)}
    tools[RULED] = under_cufault(options.prefix, options.backend, with_rule=True)
    if not options.no_sanitizer:
        if not shutil.which(SANITIZER[0]):
            sys.exit(f"{SANITIZER[0]} is not on the PATH; add it, or give --no-sanitizer")
        tools[SANITIZER[0]] = SANITIZER
    tools |= {name: bare + command for name, command in options.tool} | {CONTROL: bare}
    results: dict[str, Rounds] = {}
    try:
        for works in (NATIVE, TORCH):
            chosen = {key: work for key, work in works.items() if key in options.only}
            results |= measure(tools, chosen, options)
    except Lost as lost:
        sys.exit(str(lost))
    finally:
        print_table(results, list(tools)[1:])


if __name__ == "__main__":
    main()
