"""What is a leak, and what only looks like one."""

import pytest
from driver import MIB, PROBE, line_of, place


def expecting(keys):
    return PROBE + f"expect: {{{keys}}}"


@pytest.mark.parametrize(
    "name",
    ["lifelong", "obtained_on_retry", "fallback_in_halves", "set_up_again", "freed_too_late"],
)
def test_what_the_baseline_keeps_too_is_no_leak(cufault, name):
    result = cufault.scenario("leaks", name)
    result.assert_passed()
    assert sum(site["live_bytes"] for site in result.run["sites"]) > 0
    assert bool(result.notes("kept")) == (name not in ("lifelong", "freed_too_late"))


@pytest.mark.parametrize(
    ("name", "line", "size"),
    [
        ("recovering", "on failure", 3 * MIB),
        ("before_reset", "on failure", 3 * MIB),
        ("hidden_by_failure", "hidden", 2 * MIB),
        ("one_more_than_usual", "one more", MIB),
        ("released_but_mapped", "mapped", 2 * MIB),
        ("executable_graph", "graph", 0),
    ],
)
def test_leak(cufault, name, line, size):
    result = cufault.scenario("leaks", name)
    leak = result.finding("leak")
    assert (place(leak), leak["bytes"], leak["count"]) == (line_of("leaks.c", line), size, 1)
    assert ("teardown" in leak["message"]) == (name == "before_reset")
    cufault.assert_replays(result)


def test_error_return_from_main_is_judged(cufault):
    cufault.scenario("leaks", "returning_error", expecting("outcome: clean-error")).finding("leak")


def test_giving_up_with_exit_leaves_a_note(cufault):
    result = cufault.scenario("leaks", "calling_exit", expecting("outcome: clean-error"))
    result.assert_passed()
    assert [note["bytes"] for note in result.notes("leftover")] == [3 * MIB]
    assert any("gave up" in item for item in result.report["unchecked"])


def test_error_paths_judges_exit_too(cufault):
    plan = expecting("outcome: clean-error, leaks: error-paths")
    result = cufault.scenario("leaks", "calling_exit", plan)
    result.finding("leak")
    cufault.assert_replays(result)


@pytest.mark.parametrize("plan", [expecting("leaks: strict"), "expect: {leaks: strict}"])
def test_strict_counts_lifelong_blocks(cufault, plan):
    leak = cufault.scenario("leaks", "lifelong", plan).finding("leak")
    assert place(leak) == line_of("leaks.c", "lifelong")


def test_ignore_says_that_it_did(cufault):
    result = cufault.scenario("leaks", "recovering", expecting("leaks: ignore"))
    result.assert_passed()
    assert any("leaks: ignore" in item for item in result.report["unchecked"])


def test_without_a_baseline_leftovers_are_notes(cufault):
    result = cufault.scenario("leaks", "recovering", options=["--no-baseline"])
    result.assert_passed()
    assert len(result.notes("leftover")) == 1
    assert "baseline run" not in result.stderr + cufault.replay(result).stderr


@pytest.mark.gpu
def test_allocation_in_a_capture_belongs_to_the_graph(cufault):
    result = cufault.scenario("leaks", "captured")
    result.assert_passed()
    assert "leaks of memory that graphs allocate" in result.report["unchecked"]
