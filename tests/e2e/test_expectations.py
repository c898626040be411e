"""Outcomes, the comparison of output, and the other keys of `expect`."""

import pytest
from driver import MIB, PROBE

WRONG = "env: {WRONG: 1}\n"


@pytest.mark.parametrize(
    ("name", "outcome", "exit_code", "signal"),
    [
        ("giving_up", "clean-error", 5, None),
        ("aborting", "abort", None, 6),
        ("crashing", "crash", None, 11),
        ("killed", "crash", None, 9),
    ],
)
def test_outcome(cufault, name, outcome, exit_code, signal):
    result = cufault.scenario("lives", name)
    # SIGKILL cannot be seen coming, and an error exit has no line of its own.
    place = name if signal in (6, 11) else "is_short_of_memory"
    assert result.finding("outcome")["stack"][0]["function"] == place
    assert [result.run[key] for key in ("outcome", "exit_code", "signal")] == [
        outcome,
        exit_code,
        signal,
    ]
    cufault.scenario("lives", name, PROBE + f"expect: {{outcome: {outcome}}}").assert_passed()


def test_recovering_where_an_error_is_expected(cufault):
    cufault.scenario("lives", "coping", PROBE + "expect: {outcome: clean-error}").finding("outcome")


def test_baseline_must_succeed(cufault):
    command = ["sh", "-c", f"{cufault.program('lives')} coping; exit 7"]
    result = cufault.run(PROBE, *command)
    result.assert_inconclusive("the baseline failed with no fault injected (exit 7")
    assert result.report["runs"] == []

    result = cufault.run(PROBE + "baseline: {exit_code: 7}", *command)
    result.assert_passed()
    cufault.replay(result).assert_passed()


def test_extra_and_varying_lines_are_fine(cufault):
    result = cufault.scenario("lives", "reporting")
    result.assert_passed()
    assert "second-baseline" not in result.stderr


def test_changed_line(cufault):
    result = cufault.scenario("lives", "reporting", PROBE + WRONG)
    assert 'expected "result 42", got "result 41"' in result.finding("wrong-output")["message"]
    cufault.assert_replays(result)


@pytest.mark.parametrize(
    "keys", ["same_output: false", r"ignore_output: '^result \d+', ignore_files: '*.txt'"]
)
def test_output_check_can_be_relaxed(cufault, keys):
    result = cufault.scenario("lives", "reporting", PROBE + WRONG + f"expect: {{{keys}}}")
    result.assert_passed()
    assert "second-baseline" not in result.stderr


@pytest.mark.parametrize(
    ("key", "met", "unmet"),
    [
        ("exit_code", "[4, 5]", "4"),
        ("error_output", "'(?i)OUT OF MEMORY'", "segfault"),
        ("stderr", r"'^error: .* \d MiB$'", "'^out of memory'"),
        ("max_peak", "3MiB", "2.9MiB"),
    ],
)
def test_expectation(cufault, key, met, unmet):
    def run(value):
        plan = PROBE + f"expect: {{outcome: clean-error, leaks: ignore, {key}: {value}}}"
        return cufault.scenario("leaks", "returning_error", plan)

    run(met).assert_passed()
    result = run(unmet)
    assert result.finding("expectation")["message"].startswith(key)
    assert result.run["peak_bytes"] == 3 * MIB
    cufault.assert_replays(result)


def test_stdout_pattern(cufault):
    cufault.scenario("lives", "reporting", PROBE + "expect: {stdout: retrying}").assert_passed()
    cufault.scenario("lives", "coping", PROBE + "expect: {stdout: retrying}").finding("expectation")


@pytest.mark.parametrize(("env", "message"), [("WRONG", "differs"), ("NO_FILE", "did not write")])
def test_same_files(cufault, env, message):
    plan = PROBE + "expect: {same_files: [result.txt], same_output: false}"
    cufault.scenario("lives", "reporting", plan).assert_passed()
    result = cufault.scenario("lives", "reporting", plan, env={env: "1"})
    assert message in result.finding("expectation")["message"]


def test_file_that_nobody_writes_is_no_pass(cufault):
    result = cufault.scenario("lives", "coping", PROBE + "expect: {same_files: typo.txt}")
    result.assert_inconclusive("the baseline left no readable file typo.txt")


@pytest.mark.sim
@pytest.mark.parametrize("verb", ["run", "sweep"])
@pytest.mark.parametrize("place", ["expect: {stdout: ?}", "ready: ?"])
def test_pattern_that_takes_too_long_gives_no_verdict(cufault, verb, place):
    plan = "faults: [{call: alloc}]\n" + place.replace("?", r"'^(a+)+\1b'")
    script = f"echo {'a' * 40} b; exec '{cufault.workload('tile_list')}' correct"
    result = cufault.call(cufault.words(plan, "sh", "-c", script, verb=verb))
    assert (result.status, result.report) == (2, None)
    assert "takes too long on what the program printed" in result.stderr
