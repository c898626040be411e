"""What the command lines of the benchmarks that run contenders have in common."""

import argparse
from pathlib import Path


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"not 1 or more: {text}")
    return int(text)


def common_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("prefix", type=lambda text: Path(text).resolve(), help="build folder or install tree")
    add("--backend", choices=["gpu", "sim"], default="gpu", help="sim gives no true times")
    add("--patience", type=positive, default=120, help="seconds to wait for an answer")
    return parser
