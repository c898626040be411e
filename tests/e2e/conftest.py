"""End-to-end tests of a build or install tree. Unless marked, a test runs on both backends."""

import os
from pathlib import Path

import pytest
from gpu import has_gpu

pytest.register_assert_rewrite("driver")

from driver import Cufault  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--prefix", type=Path, required=True, help="the folder that holds bin/cufault")
    parser.addoption("--backend", choices=["gpu", "sim"], default="sim")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for a delay or a timeout, so one worker cannot keep a core busy."""
    return min(2 * len(os.sched_getaffinity(0)), 16)


def pytest_collection_modifyitems(config, items):
    backend = config.getoption("backend")
    other = "sim" if backend == "gpu" else "gpu"
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(other)])
    items[:] = [item for item in items if not item.get_closest_marker(other)]
    if backend == "gpu" and not has_gpu():
        for item in items:
            item.add_marker(pytest.mark.skip(reason="no usable GPU"))


@pytest.fixture
def cufault(request, tmp_path):
    option = request.config.getoption
    return Cufault(option("prefix").resolve(), option("backend"), tmp_path)
