"""Programs of several processes, and what is left of a run afterwards."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from driver import MIB, PROBE


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.mark.parametrize(
    "shape", ["{}; true", "{} | cat", "({} &); sleep 0.1", "timeout 100 {} || :"]
)
@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("crashing", "crash"),
        ("killed", "crash"),
        ("aborting", "abort"),
        ("giving_up", "clean-error"),
    ],
)
def test_worst_process_decides(cufault, shape, name, outcome):
    result = cufault.run(PROBE, "sh", "-c", shape.format(f"{cufault.program('lives')} {name}"))
    result.finding("outcome")
    assert (result.run["outcome"], result.run["exit_code"]) == (outcome, 0)


def test_killed_worker_is_a_crash_without_a_baseline_too(cufault):
    script = f"{cufault.program('lives')} killed; true"
    assert (
        cufault.run(PROBE, "sh", "-c", script, options=["--no-baseline"]).run["outcome"] == "crash"
    )


def test_abort_behind_system(cufault):
    assert cufault.scenario("lives", "calling_system").run["outcome"] == "abort"


def test_ordinary_commands_may_fail(cufault):
    script = f"grep -q x /dev/null; yes | head -1; {cufault.program('lives')} coping"
    cufault.run(PROBE, "sh", "-c", script).assert_passed()


def test_each_forked_worker_counts_for_itself(cufault):
    result = cufault.scenario("lives", "workers")
    leak = result.finding("leak")
    assert (result.run["faults_fired"], leak["bytes"], leak["count"]) == (3, 6 * MIB, 3)
    cufault.assert_replays(result)


def test_one_worker_by_name(cufault):
    result = cufault.scenario(
        "lives", "workers", "faults: [{call: alloc, nth: 2, process: 'lives#3'}]"
    )
    leak = result.finding("leak")
    assert (leak["bytes"], leak["process"]) == (2 * MIB, "lives#3")
    cufault.assert_replays(result)


@pytest.mark.parametrize("variable", ["RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"])
def test_rank(cufault, variable):
    program = cufault.program("leaks")
    script = f"for r in 0 1 2; do {variable}=$r {program} recovering & done; wait"
    result = cufault.run("faults: [{call: alloc, nth: 2, rank: 1}]", "sh", "-c", script)
    assert result.finding("leak")["process"] == "leaks (rank 1)"
    cufault.assert_replays(result)


def test_child_does_not_inherit_blocks(cufault):
    cufault.scenario("lives", "forking_late").assert_passed()


def test_exec_starts_a_new_count(cufault):
    result = cufault.scenario("lives", "replacing")
    result.assert_passed()
    assert [fault["process"] for fault in result.run["faults"]] == ["lives#1", "lives#2"]


def test_dead_process_no_longer_counts_towards_the_peak(cufault):
    script = "{0} lifelong; {0} lifelong".format(cufault.program("leaks"))
    assert cufault.run(PROBE, "sh", "-c", script).run["peak_bytes"] == 4 * MIB


@pytest.mark.parametrize(("last", "peak"), [("plain:1M", 8 + 4), ("plain:16M", 8 + 16)])
def test_peak_adds_up_the_processes_that_live(cufault, last, peak):
    steps = cufault.program("steps")
    child = f"shell:{steps} plain:4M"
    result, _ = cufault.once(PROBE, steps, "plain:8M", child, child, last)
    assert result.run["peak_bytes"] == peak * MIB


def test_nothing_survives_a_timeout(cufault):
    timeout = "10s" if cufault.backend == "gpu" else "2s"
    result = cufault.scenario("lives", "stubborn", options=["--timeout", timeout])
    result.finding("outcome")
    pids = re.findall(r"^pid (\d+)", result.stdout, re.MULTILINE)
    assert (result.run["outcome"], len(pids)) == ("hang", 2)
    assert not any(map(is_running, pids))


@pytest.mark.parametrize("death", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_survives_the_runner(cufault, death):
    with subprocess.Popen(
        cufault.words(PROBE, cufault.program("lives"), "stubborn"),
        cwd=cufault.folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as runner:
        pids = [int(runner.stdout.readline().split()[1]) for _ in range(2)]
        environment = Path(f"/proc/{pids[0]}/environ").read_bytes()
        state = Path(os.fsdecode(re.search(b"CUFAULT_STATE=([^\0]*)", environment)[1]))
        assert state.is_dir()
        assert runner.pid not in map(os.getpgid, pids)

        os.killpg(runner.pid, death)
        assert runner.wait(30) == -death
    assert eventually(lambda: not any(map(is_running, pids)) and not state.exists())


def test_background_process_is_killed_and_noted(cufault):
    script = f"sleep 1000 & echo $! >>pids; {cufault.program('lives')} coping"
    result = cufault.run(PROBE, "sh", "-c", script)
    result.assert_passed()
    assert "sleep" in result.notes("process")[0]["message"]
    assert not any(map(is_running, (cufault.folder / "pids").read_text().split()))


@pytest.mark.sim
@pytest.mark.parametrize("moment", ["beside_a_thread", "in_a_handler"])
@pytest.mark.slow
def test_fork_during_a_call_does_not_deadlock(cufault, moment):
    cufault.scenario("forks", moment, options=["--timeout", "60s"]).assert_passed()


def test_replay_among_namesakes_that_start_out_of_order(cufault):
    script = "(sleep 0.3; exec {0} lifelong) & {0} recovering & wait".format(
        cufault.program("leaks")
    )
    for trigger in "nth: 1", "probability: 1":
        result = cufault.run(
            f"faults: [{{call: alloc, min_size: 7MiB, {trigger}}}]", "sh", "-c", script
        )
        assert result.finding("leak")["process"] == "leaks#2"
        cufault.assert_replays(result)


def test_process_is_also_known_by_its_link(cufault):
    (cufault.folder / "trainer").symlink_to(cufault.program("lives"))
    cufault.run("faults: [{call: alloc, process: trainer}]", "./trainer", "coping").assert_passed()


def test_program_that_is_deleted_after_use(cufault):
    script = f"cp {cufault.program('leaks')} app && ./app lifelong && rm app"
    result = cufault.run(PROBE, "sh", "-c", script)
    result.assert_passed()
    assert result.run["sites"][0]["stack"][0]["function"] == "lifelong"


@pytest.mark.sim
def test_time_for_which_the_runner_is_stopped_does_not_count(cufault):
    script = f"{cufault.program('lives')} coping; echo ready; read -r line; seq 100000"
    words = cufault.words(PROBE, "sh", "-c", script, options=["--no-baseline", "--timeout", "2s"])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(words, cwd=cufault.folder, **pipes) as runner:
        runner.stdout.readline()
        runner.send_signal(signal.SIGSTOP)
        time.sleep(2.5)
        runner.send_signal(signal.SIGCONT)
        runner.communicate(b"go\n")
    assert runner.returncode == 0
