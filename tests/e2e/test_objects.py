"""Imports, textures, green contexts and the other objects that are followed but never failed."""

import re

import pytest
from driver import MIB, PROBE, ROOT
from table import read_table

NAMES = re.findall(r"^ +X\((\w+),", (ROOT / "tests/programs/objects.c").read_text(), re.MULTILINE)
# On a GPU these would need a graphics API, or several cards behind a switch.
CASES = [
    pytest.param(name, marks=[pytest.mark.sim] * bool(re.search("External|Multicast", name)))
    for name in NAMES
]


def mock(cufault):
    preload = f"env: {{LD_PRELOAD: '{cufault.program('libobjects_mock.so')}'}}\n"
    return preload if cufault.backend == "sim" else ""


def run(cufault, *arguments, plan=PROBE, **more):
    return cufault.run(mock(cufault) + plan or None, cufault.program("objects"), *arguments, **more)


@pytest.mark.sim
def test_every_such_call_is_tested(cufault):
    rows = read_table(cufault.program(""))
    followed = {row.name for row in rows if row.effect in ("MAKE", "IMPORT") and not row.can_fail}
    assert followed == set(NAMES) - {"mapped_import"}


@pytest.mark.parametrize("name", CASES)
def test_leak_is_found(cufault, name):
    run(cufault, name, "tidy").assert_passed()
    mapped = name == "mapped_import"
    result = run(cufault, name, "leak")
    assert result.kinds == ["leak"] * (1 + mapped), result.stdout
    for leak in result.run["findings"]:
        assert (leak["count"], leak["bytes"]) == (1, 0)
        assert f"make_{name}" in [frame["function"] for frame in leak["stack"]]
    assert not mapped or "1 imported VMM allocation" in result.stdout


@pytest.mark.parametrize(
    "name", ["cuIpcOpenMemHandle", "mapped_import", "cuTexObjectCreate", "cuGreenCtxStreamCreate"]
)
def test_object_that_a_fallback_keeps_is_no_leak(cufault, name):
    run(cufault, name, "keep").assert_passed()


def test_block_that_is_opened_twice_needs_two_closes(cufault):
    assert "1 IPC mapping" in run(cufault, "cuIpcOpenMemHandle", "twice").finding("leak")["message"]


@pytest.mark.sim
def test_copy_from_a_closed_import(cufault):
    misuse = run(cufault, "cuIpcOpenMemHandle", "stale").finding("misuse")
    assert misuse["message"] == "use after free: cuMemcpyDtoH on the IPC mapping"


@pytest.mark.parametrize("name", ["cuIpcOpenMemHandle", "cuMemPoolImportPointer", "mapped_import"])
def test_import_takes_no_memory(cufault, name):
    sites = run(cufault, name, "leak", options=["--no-baseline"]).run["sites"]
    imports = [site for site in sites if re.search("Import|Open", site["call"])]
    assert {(site["live_count"], site["peak_bytes"]) for site in imports} == {(1, 0)}


def test_green_context_starts_the_primary_context(cufault):
    result = run(cufault, "only_green", plan="memory: {cap: 2GiB}", options=["--no-baseline"])
    assert result.run["exit_code"] == 0
    assert result.run["device_memory"]["charged_peak_bytes"] > 256 * MIB

    plan = "faults: [{call: cuDevicePrimaryCtxRetain}]"
    assert "make_green_context(&green) gave 2" in run(cufault, "only_green", plan=plan).stderr


def test_report_names_a_call_that_is_not_followed(cufault):
    def unfollowed(result):
        return [line for line in result.report["unchecked"] if "makes or maps" in line]

    (line,) = unfollowed(run(cufault, "user_object", plan=""))
    assert line.startswith("what cuUserObjectCreate makes or maps: graphs take")
    assert not unfollowed(run(cufault, "only_green", plan=""))
