"""The program's standard streams."""

import os
import pty

import pytest
from driver import PROBE

pytestmark = pytest.mark.sim


def test_output_is_passed_on_and_logged(cufault):
    script = f"printf 'out\\0put'; echo err >&2; {cufault.program('lives')} coping"
    result = cufault.run(PROBE, "sh", "-c", script)
    assert result.stdout.startswith("out\0put\nout\0put\nPASS")
    assert result.stderr.count("err\n") == 2
    assert (cufault.folder / result.run["stdout_log"]).read_text() == "out\0put"
    assert (cufault.folder / result.run["stderr_log"]).read_text() == "err\n"


@pytest.mark.parametrize("size", [0, 5, 3_000_000])
def test_piped_input_reaches_both_runs(cufault, size):
    result = cufault.scenario("lives", "counting_input", input="x" * size)
    result.assert_passed()
    assert result.stdout.count(f"read {size} bytes") == 2


def test_file_input_starts_at_the_same_offset_in_both_runs(cufault):
    (cufault.folder / "data").write_text("0123456789")
    with open(cufault.folder / "data", "rb", buffering=0) as data:
        data.read(3)
        result = cufault.scenario("lives", "counting_input", stdin=data)
    assert result.stdout.count("read 7 bytes") == 2


def test_terminal_input_reaches_both_runs(cufault):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"typed\n\x04")
    result = cufault.scenario("lives", "counting_input", stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert result.stdout.count("read 6 bytes") == 2


def test_input_that_never_ends_blocks_nobody(cufault):
    reader, writer = os.pipe()
    cufault.scenario("lives", "coping", stdin=reader).assert_passed()
    os.close(reader)
    os.close(writer)


def test_replay_gets_the_same_input(cufault):
    result = cufault.scenario("lives", "counting_input", PROBE + "expect: {stdout: x}", input="abc")
    result.finding("expectation")
    assert cufault.replay(result).stdout.count("read 3 bytes") == 2


def test_report_is_written_after_the_reader_has_gone(cufault):
    words = cufault.words(PROBE, "sh", "-c", f"seq 200000; {cufault.program('lives')} coping")
    assert cufault.call(["sh", "-c", '"$@" | head -1', "sh", *words]).report["verdict"] == "pass"
