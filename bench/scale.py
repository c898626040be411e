"""Measures the injector's memory, and how it and its time grow. Needs an idle GPU with 8 GiB.

Memory is the resident size of the program under cufault, less that of the bare program.
"""

import sys

from arguments import common_parser
from contender import Contender, Lost, bursts_program, started, under_cufault, without_tool

MIB = 1 << 20
STEPS = 10


def resident(contender: Contender) -> int:
    return contender.ask("resident").number


def churn(watched: Contender, calls: int) -> None:
    """With plain and stream-ordered pairs in turn."""
    done, sizes = 0, []
    while done < calls:
        done += sum(2 * watched.ask(work, 100).number for work in ("plain", "ordered"))
        sizes.append(resident(watched))
    print(f"Over {done:,} calls the resident size rose by {(max(sizes) - sizes[0]) >> 10} KiB.\n")


def grow(bare: Contender, watched: Contender, blocks: int) -> None:
    before = resident(watched) - resident(bare)
    print(
        "| Live blocks | Added memory | For each block | Bare `cudaMalloc` | cufault | Times |",
        "|---|---|---|---|---|---|",
        sep="\n",
    )
    for live in (blocks * step // STEPS for step in range(1, STEPS + 1)):
        alone, under = (each.ask("hold", live).each / 1000 for each in (bare, watched))
        added = resident(watched) - resident(bare)
        memory = f"{added / MIB:.1f} MiB | {(added - before) / live:.0f} B"
        print(f"| {live:,} | {memory} | {alone:.2f} µs | {under:.2f} µs | {under / alone:.2f} |")


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--calls", type=int, default=10_000_000)
    parser.add_argument("--blocks", type=int, default=1_000_000)
    options = parser.parse_args()
    if options.calls < 1 or options.blocks < 2 * STEPS:
        parser.error(f"it takes at least 1 call and {2 * STEPS} blocks")
    prefix, backend = options.prefix, options.backend
    tools = {"bare": without_tool(prefix, backend), "cufault": under_cufault(prefix, backend)}
    try:
        with started(tools, bursts_program(prefix, backend), options.patience) as contenders:
            bare, watched = contenders.values()
            for each in (bare, watched):
                for work in ("hold", "plain", "ordered"):
                    each.ask(work, 1)
            print(f"With one block, {(resident(watched) - resident(bare)) / MIB:.1f} MiB is added.")
            churn(watched, options.calls)
            grow(bare, watched, options.blocks)
    except Lost as lost:
        sys.exit(str(lost))


if __name__ == "__main__":
    main()
