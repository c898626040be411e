"""The pytest plugin: the fixture `cufault`, and a marker on every test that uses it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from types import ModuleType

import pytest

import cufault
from cufault._native import how_to_start


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "cufault: injects CUDA faults, so it needs `cufault run`")


def pytest_report_header() -> str:
    return "cufault: active" if cufault.is_active() else "cufault: not active"


def pytest_itemcollected(item: pytest.Item) -> None:
    if "cufault" in getattr(item, "fixturenames", ()):
        item.add_marker("cufault")


def _require(config: pytest.Config) -> None:
    """A skip would let a pipeline stay green that has stopped testing."""
    if not cufault.is_active():
        command = [sys.executable, "-m", "pytest", *config.invocation_params.args]
        advice = "or leave these tests out with -m 'not cufault'"
        pytest.fail(f"the tests are {how_to_start(command)}\n{advice}", pytrace=False)


@pytest.fixture(name="cufault")
def cufault_fixture(pytestconfig: pytest.Config) -> Iterator[ModuleType]:
    """The `cufault` package. A rule that the test leaves armed is lifted."""
    _require(pytestconfig)
    yield cufault
    cufault.lift()
