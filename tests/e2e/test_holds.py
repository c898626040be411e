"""A rule's `delay` holds a stream, or a call that has none, and never outlives its run."""

import re
import signal
import subprocess
import time

import pytest


def run(cufault, plan, scenario="missing_wait_fixed", **arguments):
    return cufault.scenario("overtaking", scenario, plan, **arguments)


def test_delay_fails_nothing_and_takes_its_time(cufault):
    result = run(cufault, "faults: [{call: copy, nth: 2, delay: 300ms}]")
    result.assert_passed()
    (fault,) = result.run["faults"]
    assert (fault["cause"], fault["error"], fault["hold_microseconds"]) == ("hold", None, 300000)
    assert result.run["milliseconds"] >= 300
    assert "held for 0.3 s" in result.stdout


def test_call_with_no_stream_waits_itself(cufault):
    result = run(cufault, "faults: [{call: alloc, delay: 300ms}]", "missing_wait")
    result.assert_passed()
    assert result.run["milliseconds"] >= 300


def test_stream_ordered_free_can_be_delayed_but_not_failed(cufault):
    run(cufault, "faults: [{call: cudaFreeAsync, delay: 1ms}]", "early_free_fixed").assert_passed()
    assert run(cufault, "faults: [{call: cudaFreeAsync}]", "early_free_fixed").status == 2


@pytest.mark.sim
def test_delay_that_never_fires_is_inconclusive(cufault):
    run(cufault, "faults: [{call: launch, delay: 1s}]").assert_inconclusive("never fired")


def test_captured_work_is_left_alone(cufault):
    program = cufault.program("aftermath"), "around_capture"
    _, usual = cufault.once("profile: true", *program)
    result, output = cufault.once("faults: [{call: launch, times: forever, delay: 1ms}]", *program)
    assert (output, result.run["rules"][0]["fired"]) == (usual, 3)
    plan = "faults: [{call: launch, capturing: true, delay: 1ms}]"
    cufault.once(plan, *program)[0].assert_inconclusive("the calls went into a graph")


def test_log_of_operations_leaves_a_capture_intact(cufault):
    program = cufault.program("aftermath"), "ordering_in_capture"
    usual = cufault.bare(*program).stdout
    assert re.findall(r"cudaStreamEndCapture (\d+)", usual) == ["0", "901"]
    result = cufault.run("profile: true", *program, options=["--no-baseline", "--trace", "t.json"])
    assert cufault.text(result.run["stdout_log"]) == usual


def test_own_timeout_is_judged_as_a_plain_outcome(cufault):
    plan = "faults: [{call: copy, times: forever, delay: 100ms}]\n"
    assert run(cufault, plan, "polling").finding("outcome")["stack"]
    run(cufault, plan + "expect: {outcome: clean-error}", "polling").assert_passed()


def test_hang_names_the_held_stream_and_who_waits_for_it(cufault):
    timeout = "15s" if cufault.backend == "gpu" else "3s"
    result = run(cufault, f"faults: [{{call: copy, delay: forever}}]\ntimeout: {timeout}")
    roles = [each["role"] for each in result.finding("outcome")["related"]]
    assert result.run["outcome"] == "hang"
    assert sum(" of overtaking is held before cudaMem" in role for role in roles) == 1, roles
    assert sum(role.endswith(" waits for it") for role in roles) == 1, roles
    run(cufault, "faults: [{call: copy, delay: 1ms}]").assert_passed()


def test_interruption_during_a_hold_leaves_nothing_behind(cufault):
    command = cufault.folder / "held"
    command.symlink_to(cufault.program("overtaking"))
    plan = "faults: [{call: copy, delay: forever}]"
    words = cufault.words(plan, command, "missing_wait_fixed", options=["--no-baseline"])
    with subprocess.Popen(words, cwd=cufault.folder, stdin=subprocess.DEVNULL) as process:
        time.sleep(2 if cufault.backend == "gpu" else 0.5)
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=20) == -signal.SIGTERM
    assert subprocess.run(["pgrep", "-f", str(command)]).returncode == 1
    assert cufault.bare(command, "missing_wait_fixed").returncode == 0


@pytest.mark.sim
@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("delay: 5", "a duration such as 50ms, or 'forever'"),
        ("delay: never", "a duration such as 50ms, or 'forever'"),
        ("delay: 0s", "delay"),
        ("delay: [1s]", "delay"),
        ("delay: 1s, error: 2", "'error' cannot be combined with 'delay'"),
        ("delay: 1s, times: shortage", "with 'delay'"),
    ],
)
def test_wrong_delay_is_refused_with_its_place(cufault, keys, message):
    result = run(cufault, f"faults: [{{call: alloc, {keys}}}]")
    assert (result.status, result.stderr[:12]) == (2, "plan.yaml:1:"), result.stderr
    assert message in result.stderr
