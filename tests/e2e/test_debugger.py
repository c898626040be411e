"""--gdb stops a replay at its fault."""

import shutil

import pytest
from driver import PROBE, line_of

pytestmark = pytest.mark.sim

SECOND = "faults: [{call: cudaMalloc, nth: 2}]"


@pytest.mark.parametrize("launcher", [[], ["sh", "-c", '"$0" "$1"; exit']])
def test_stops_at_the_fault_and_then_judges(cufault, launcher):
    assert shutil.which("gdb"), "this test needs gdb"
    command = [*launcher, cufault.workload("multi_buffer"), "leak"]
    script = "print size\nshell sleep 1.5\ncontinue\n"
    result = cufault.run(SECOND, *command, options=["--gdb", "--timeout", "1s"], input=script)
    assert "cufault_fault_fired (call=" in result.stdout
    assert "= 67108864" in result.stdout
    assert (
        "{}:{}".format(*line_of("workloads/multi_buffer.cu", "crash", "reported"))
        in (result.stdout.split("FAIL")[0])
    )
    assert result.kinds == ["leak"]


def test_debugger_that_fails_does_not_hold_the_program(cufault):
    (cufault.folder / "gdb").symlink_to(shutil.which("false"))
    path = {"PATH": str(cufault.folder)}
    cufault.scenario("lives", "coping", options=["--gdb"], env=path).assert_passed()


def test_missing_debugger(cufault):
    result = cufault.run(PROBE, "/bin/true", options=["--gdb"], env={"PATH": "/nowhere"})
    assert (result.status, result.stderr) == (2, "cufault: --gdb needs gdb, which is not in PATH\n")
