"""The run state: damaged by the program, full, and kept from other users."""

import fcntl
import os
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

import pytest
from driver import PROBE

pytestmark = pytest.mark.sim

FILES = ["run", "journal"]
SEEDS = int(os.environ.get("CUFAULT_TEST_SCRIBBLES", "4"))
ALLOCATE = "r.cudaMalloc(ctypes.byref(ctypes.c_void_p()), 1)"
DAMAGED = "cufault: the run state is damaged"


def scribble(cufault, file, way, seed, then, timeout="20s"):
    command = [cufault.program("scribbler"), file, way, str(seed), then]
    options = ["--timeout", timeout] if timeout else []
    return cufault.run(PROBE, *command, options=options)


def assert_damaged(result, seed=0):
    assert (result.status, result.report) == (4, None), (seed, result.stdout, result.stderr)
    assert DAMAGED in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("then", ["exit", "go_on"])
@pytest.mark.parametrize("way", ["block", "cut", "overcount"])
@pytest.mark.parametrize("file", FILES)
def test_seeded_damage_gives_no_verdict(cufault, file, way, then):
    for seed in range(SEEDS):
        assert_damaged(scribble(cufault, file, way, seed, then), seed)


@pytest.mark.parametrize("then", ["exit", "go_on"])
@pytest.mark.parametrize("way", ["empty", "wipe", "removal", "rewinding"])
@pytest.mark.parametrize("file", FILES)
def test_lost_records_give_no_verdict(cufault, file, way, then):
    assert_damaged(scribble(cufault, file, way, 0, then))


@pytest.mark.parametrize("way", ["block", "empty"])
@pytest.mark.parametrize("file", FILES)
def test_damage_ends_a_run_that_has_no_timeout(cufault, file, way):
    assert_damaged(scribble(cufault, file, way, 0, "hang", timeout=None))


@pytest.mark.parametrize("way", ["block", "empty", "overcount"])
@pytest.mark.parametrize("file", FILES)
def test_damage_in_a_forked_run_ends_the_sweep(cufault, file, way):
    result = cufault.sweep("", cufault.program("scribbler"), file, way, "0", "go_on")
    assert (result.status, DAMAGED in result.stderr) == (4, True), result.stdout + result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("file", FILES)
def test_one_wrong_word_never_crashes_the_harness(cufault, file):
    """It may leave a possible value, and then there is a verdict."""
    results = [scribble(cufault, file, "word", seed, "go_on") for seed in range(5 * SEEDS)]
    for result in results:
        if result.report:
            assert result.status in (0, 1, 3)
        else:
            assert_damaged(result)
    assert any(result.status == 4 for result in results)


def test_scribble_cannot_summon_the_debugger(cufault):
    assert "gdb" not in scribble(cufault, "run", "summons", 0, "exit").stderr


@pytest.mark.parametrize("table", ["journal", "processes", "shares", "cards"])
def test_full_table_is_inconclusive(cufault, table):
    cufault.scenario("crowds", table).assert_inconclusive("the records are incomplete")


def test_full_table_makes_a_sweep_inconclusive(cufault):
    result = cufault.sweep("", cufault.program("crowds"), "processes")
    result.assert_inconclusive("the records are incomplete")


@pytest.mark.slow
def test_faults_too_many_to_list_are_still_counted_and_replayed(cufault):
    result = cufault.scenario("crowds", "spans", "faults: [{call: alloc, probability: 0.5}]")
    result.assert_passed()
    assert "too many to list" in "\n".join(result.report["unchecked"])
    assert result.run["faults_fired"] > result.run["sites"][0]["calls"] * 0.49
    assert "probability: 0.5" in cufault.text(result.run["replay_plan"])


def modes_and_names(cufault, umask):
    listing = 'find "$CUFAULT_STATE" -printf "%m %p\\n"'
    script = f"umask {umask:o}; {cufault.program('lives')} coping; {listing}"
    (cufault.folder / "cufault-out").mkdir(exist_ok=True)
    result = cufault.run(PROBE, "sh", "-c", script, options=["--no-baseline"], umask=umask & ~0o600)
    result.assert_passed()
    return re.findall(r"^(\d+) (/.*)$", result.stdout, re.MULTILINE)


@pytest.mark.parametrize("umask", [0, 0o022, 0o777])
def test_state_is_private_under_any_umask(cufault, umask):
    assert [mode for mode, _ in modes_and_names(cufault, umask)] == ["700", "600", "600"]


def test_each_run_has_a_new_name_that_is_gone_afterwards(cufault):
    folders = {Path(modes_and_names(cufault, 0)[0][1]) for _ in range(3)}
    assert len(folders) == 3
    assert not any(folder.exists() for folder in folders)


def test_forked_run_lies_in_its_origins_private_folder(cufault):
    listing = 'stat -c "%a %n" "$CUFAULT_STATE" "${CUFAULT_STATE%/*}" >&2'
    script = f"import ctypes, os; ctypes.CDLL('libcuda.so.1').cuInit(0); os.system({listing!r})"
    cufault.write("app.py", f"{script}\nr = ctypes.CDLL('libcudart.so.13')\n{ALLOCATE}")
    result = cufault.sweep("", sys.executable, "app.py", umask=0)
    assert result.report["sweep"]["forked"], result.stdout
    log = cufault.text(result.report["runs"][0]["stderr_log"])
    modes = re.findall(r"^(\d+) (.*cufault.*)$", log, re.MULTILINE)
    assert {mode for mode, _ in modes} == {"700"}
    assert max(name.count("cufault-state") for _, name in modes) == 2


def test_kept_input_has_no_name_and_is_private(cufault):
    script = 'cat; for f in /proc/$(ps -o ppid= $PPID | tr -d " ")/fd/*; do '
    script += 'echo "$(stat -Lc %a "$f") $(readlink "$f")"; done'
    result = cufault.run(None, "sh", "-c", script, input="secret\n", umask=0)
    assert re.search(r"^600 .*/cufault-input-\w{6} \(deleted\)$", result.stdout, re.MULTILINE)


def test_only_abandoned_folders_are_removed(cufault):
    home = Path(modes_and_names(cufault, 0)[0][1]).parent
    made = [Path(tempfile.mkdtemp(dir=home)) for _ in range(3)]
    old, new, held = [each.rename(home / f"cufault-state-{each.name[-6:]}") for each in made]
    lock = os.open(held, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_SH)
        (old / "run").touch()
        for folder in old, held:
            os.utime(folder, (0, time.time() - 3600))
        cufault.scenario("lives", "coping").assert_passed()
        assert [folder.exists() for folder in (old, new, held)] == [False, True, True]
    finally:
        os.close(lock)
        for folder in old, new, held:
            shutil.rmtree(folder, ignore_errors=True)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's folder")
def test_another_users_output_folder_in_a_shared_one_is_refused(cufault):
    cufault.folder.chmod(0o1777)
    cufault.scenario("lives", "coping").assert_passed()
    os.chown(cufault.folder / "cufault-out", 65534, 65534)
    result = cufault.scenario("lives", "coping")
    assert (result.status, "belongs to another user" in result.stderr) == (2, True)
    cufault.scenario("lives", "coping", options=["--out", "./cufault-out"]).assert_passed()
