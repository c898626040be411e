"""End-to-end tests of a build or install tree. Unless marked, a test runs on both backends."""

import argparse
import os
import re
import signal
from pathlib import Path

import pytest
from gpu import has_gpu

pytest.register_assert_rewrite("driver")

from driver import Cufault  # noqa: E402

# cufault prints more in a job of GitHub Actions, and finds the repository by that job's workspace.
for variable in "GITHUB_ACTIONS", "GITHUB_WORKSPACE":
    os.environ.pop(variable, None)

# A job in the background of a script ignores SIGINT, and cufault would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The tests in these files take longest, because they sweep or start a framework. They go first, so
# that no worker is still busy with one when the others have finished.
LONG_FILES = {
    "test_frameworks.py",
    "test_no_cache.py",
    "test_plugin.py",
    "test_shards.py",
    "test_stress.py",
    "test_suite.py",
    "test_sweep.py",
    "test_sweep_workloads.py",
    "test_torch.py",
    "test_torch_tools.py",
}

# A card spends most of the suite's time on making contexts, and makes one with a single work queue
# in half the time. These files make many, and none of them needs streams to run side by side.
ONE_QUEUE_FILES = {
    "test_calls.py",
    "test_expectations.py",
    "test_formats.py",
    "test_host_loader.py",
    "test_host_stacks.py",
    "test_host_threads.py",
    "test_kept.py",
    "test_leaks.py",
    "test_libraries.py",
    "test_library_workloads.py",
    "test_objects.py",
    "test_operations.py",
    "test_piles.py",
    "test_processes.py",
    "test_rounds.py",
    "test_rules.py",
    "test_servers.py",
    "test_shards.py",
    "test_stress.py",
    "test_sweep_workloads.py",
    "test_workloads.py",
}


def part(text):
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"'{text}' is not a part such as 2/4")
    return int(match[1]), int(match[2])


def pytest_addoption(parser):
    parser.addoption("--prefix", type=Path, required=True, help="the folder that holds bin/cufault")
    parser.addoption("--backend", choices=["gpu", "sim"], default="sim")
    parser.addoption(
        "--part", type=part, default="1/1", metavar="I/N", help="run every Nth test, from the Ith"
    )


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for a delay or a timeout, so one worker cannot keep a core busy."""
    return min(2 * len(os.sched_getaffinity(0)), 16)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """This runs after -k and -m have been applied, so that the parts are of equal size."""
    backend = config.getoption("backend")
    other = "sim" if backend == "gpu" else "gpu"
    index, count = config.getoption("part")
    suitable = [item for item in items if not item.get_closest_marker(other)]
    suitable.sort(key=lambda item: item.path.name not in LONG_FILES)
    chosen = suitable[index - 1 :: count]
    config.hook.pytest_deselected(items=list(set(items) - set(chosen)))
    items[:] = chosen
    if backend == "gpu" and not has_gpu():
        for item in items:
            item.add_marker(pytest.mark.skip(reason="no usable GPU"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """CI installs every tool, so there a test on the simulated device may not skip itself."""
    try:
        return (yield)
    except pytest.skip.Exception as skip:
        if os.environ.get("CUFAULT_TEST_ALL") == "1" and item.config.getoption("backend") == "sim":
            pytest.fail(f"with CUFAULT_TEST_ALL=1 this test must run, but: {skip}", pytrace=False)
        raise


@pytest.fixture
def cufault(request, tmp_path, monkeypatch):
    option = request.config.getoption
    if option("backend") == "gpu" and request.path.name in ONE_QUEUE_FILES:
        monkeypatch.setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1")
    return Cufault(option("prefix").resolve(), option("backend"), tmp_path)
