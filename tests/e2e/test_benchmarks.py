"""The benchmarks run and report each tool. What they measure here says nothing about CUDA."""

import re
import subprocess
import sys

import pytest
from driver import ROOT

pytestmark = pytest.mark.sim


def benchmark(cufault, script, *options):
    words = [sys.executable, "-B", ROOT / "bench" / script, cufault.prefix, "--backend", "sim"]
    return subprocess.run([*words, *options], capture_output=True, text=True, timeout=120)


def rows(done):
    assert done.returncode == 0, done.stderr
    return [line.strip("| ").split(" | ") for line in done.stdout.splitlines() if line[:2] == "| "]


def test_overhead_of_each_tool(cufault):
    options = ["--no-sanitizer", "--starts", "1", "--rounds", "2", "--tool", "nice=nice -n 1"]
    options += ["--tool", "broken=false", "--only", "plain", "threads", "launch", "ordered"]
    done = benchmark(cufault, "overhead.py", *options)
    head, *works = rows(done)
    assert head == ["Work", "Bare", "cufault", "with a rule", "nice", "broken", "bare again"]
    assert len(works) == 4
    for work in works:
        assert work.pop(5) == "no answer"
        assert all(re.match(r"\d+\.\d+ ", cell) for cell in work[1:]), work
    assert "broken exited 1" in done.stderr


def test_overhead_refuses_a_tool_that_is_not_there(cufault):
    done = benchmark(cufault, "overhead.py", "--tool", "ghost=no-such-tool")
    assert done.returncode == 2
    assert "ghost=no-such-tool" in done.stderr


def test_scale_in_steps(cufault):
    done = benchmark(cufault, "scale.py", "--calls", "1000", "--blocks", "1000")
    assert [row[0] for row in rows(done)[1:]] == [f"{n:,}" for n in range(100, 1001, 100)]
