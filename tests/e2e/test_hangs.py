"""A hang says which process waits where."""

import sys

import pytest
from driver import ROOT, line_of, place, places
from test_frameworks import need
from test_python import READABLE, python

PLAN = ROOT / "configs/one_rank.yaml"


def waits(result):
    return {each["role"]: each for each in result.finding("outcome")["related"]}


def test_starved_rank_tells_the_others(cufault):
    result = cufault.run(PLAN, cufault.workload("ranks"), "correct")
    result.assert_passed()
    assert [fault["process"] for fault in result.run["faults"]] == ["ranks (rank 1)"]


def test_starved_rank_leaves_the_others_waiting(cufault):
    options = ["--timeout", "30s" if cufault.backend == "gpu" else "2s"]
    result = cufault.run(PLAN, cufault.workload("ranks"), "silent-exit", options=options)
    waiting, failed = (
        line_of("workloads/ranks.cu", label, "reported") for label in ("waiting", "silent-exit")
    )
    assert {role: place(each) for role, each in waits(result).items()} == {
        "ranks (rank 0) waits in pthread_barrier_wait": waiting,
        "ranks (rank 1) had ended (exit 1) after a fault": failed,
        "ranks (rank 2) waits in pthread_barrier_wait": waiting,
    }
    assert all(role in result.stdout for role in waits(result))
    assert result.stdout.count("{}:{}".format(*waiting)) == 2


@pytest.mark.sim
@pytest.mark.parametrize("version", READABLE)
def test_python_threads_show_their_lines(cufault, version):
    plan = "faults: [{call: alloc, nth: 2}]\ntimeout: 2s"
    result = cufault.run(plan, python(version), ROOT / "tests/programs/deadlock.py")
    first, other = waits(result).values()
    assert other["role"].startswith("a thread of python")
    assert line_of("deadlock.py", "consumer") in places(first)
    assert line_of("deadlock.py", "producer") in places(other)
    assert "<module>  deadlock.py:" in result.stdout


@pytest.mark.gpu
def test_torchrun(cufault):
    need("torch")
    script = "tests/e2e/frameworks/ranks_torch.py"
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
    ]
    plan = "faults: [{call: alloc, rank: 1, min_size: 128MiB, times: forever}]\ntimeout: 70s"
    result, _ = cufault.once(plan, *launcher, ROOT / script, env={"GLOO_SOCKET_IFNAME": "lo"})
    lines = {each["process"][-8:]: places(each) for each in waits(result).values()}
    assert line_of(script, "reduce") in lines["(rank 0)"], result.stdout
    assert line_of(script, "skipped") in lines["(rank 1)"], result.stdout
