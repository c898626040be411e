"""A worker that its parent ends has only hung if it would have gone on retrying."""

import pytest
from driver import line_of, places

FAILING = """
faults: [{call: alloc, times: forever}]
expect: {outcome: [recovered, clean-error]}
"""
LOOP = line_of("tests/programs/ordinary/supervising.c", "loop")


def run(cufault, retries, way="kill", options=(), plan=FAILING):
    return cufault.run(plan, cufault.program("supervising"), retries, way, options=options)


def doubts(result):
    return [each for each in result.run["unchecked"] if "was stuck when" in each]


@pytest.mark.parametrize(
    ("retries", "way"),
    [
        ("a_few_times", "kill"),
        ("a_few_times", "killpg"),
        ("for_each_task", "kill"),
        ("beside_its_parent", "kill"),
        ("once", "killpg"),
        ("once", "group"),
    ],
)
def test_worker_that_has_reported_its_failure_is_a_clean_error(cufault, retries, way):
    result = run(cufault, retries, way)
    result.assert_passed()
    assert result.run["outcome"] == "clean-error"
    # On a busy card a worker that has not retried may end late enough to be doubted.
    assert retries == "once" or not doubts(result)


@pytest.mark.sim
@pytest.mark.parametrize("retries", ["a_few_times", "for_each_task"])
def test_sweep_passes_retries_that_end(cufault, retries):
    result = cufault.sweep("--calls alloc", cufault.program("supervising"), retries, "kill")
    assert result.status == 0, result.stdout
    assert "clean-error" in [each["outcome"] for each in result.report["runs"]]


@pytest.mark.parametrize(
    ("retries", "way"),
    [
        ("for_ever", "kill"),
        ("for_ever", "killpg"),
        ("for_ever_slowly", "kill"),
        ("for_ever_in_a_pool", "kill"),
    ],
)
def test_worker_that_would_retry_for_ever_is_a_hang(cufault, retries, way):
    timeout = "4s" if cufault.backend == "sim" else "20s"
    result = run(cufault, retries, way, plan=f"{FAILING}timeout: {timeout}")
    finding = result.finding("outcome")
    assert finding["message"].startswith("hang (still retrying after"), result.stdout
    assert "the signal that would end it held back" in finding["message"]


@pytest.mark.sim
def test_sweep_finds_the_loop_behind_a_supervisors_limit(cufault):
    options = "--calls alloc --timeout 3s"
    result = cufault.sweep(options, cufault.program("supervising"), "for_ever", "kill")
    assert result.defects == ["hang"], result.stdout
    assert LOOP in places(result.report["findings"][0])


def test_worker_that_is_always_ended_needs_no_second_run(cufault):
    result = run(cufault, "in_the_background")
    result.assert_passed()
    assert (result.run["outcome"], doubts(result)) == ("recovered", [])
    assert "another faulted run" not in result.stderr


@pytest.mark.parametrize(
    ("retries", "way", "options"),
    [("in_the_background", "kill", ["--no-baseline"]), ("a_few_times", "system_call", [])],
)
def test_retries_that_cannot_be_followed_are_unchecked(cufault, retries, way, options):
    result = run(cufault, retries, way, options)
    result.assert_passed()
    assert len(doubts(result)) == 1
    assert ("another faulted run" in result.stderr) == (not options)


@pytest.mark.sim
@pytest.mark.parametrize(
    ("retries", "outcome"),
    [
        ("never_and_is_missed", "hang"),
        ("a_few_times_and_is_missed", "hang"),
        ("never", "clean-error"),
        ("with_a_last_pause", "clean-error"),
    ],
)
def test_worker_that_is_ended_late_has_only_hung_if_the_error_says_so(cufault, retries, outcome):
    result = run(cufault, retries)
    assert result.run["outcome"] == outcome, result.stdout
    assert len(doubts(result)) == (outcome != "hang")
