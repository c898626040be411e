"""`accept` turns known findings into notes, and no others."""

import sys

import pytest
from driver import ROOT

PLAN = (ROOT / "configs/multi_buffer.yaml").read_text()

pytestmark = pytest.mark.sim


def run(cufault, form, entry):
    plan = f"{PLAN}accept: [{{{entry}, reason: known}}]"
    return cufault.run(plan, cufault.workload("multi_buffer"), form)


@pytest.mark.parametrize(
    ("form", "entry"),
    [
        ("leak", "kind: leak"),
        ("leak", "kind: leak, inside: [other, 'solver_*'], max_bytes: 64MiB, process: multi_*"),
        ("crash", "kind: outcome, outcome: crash, inside: solver_init, process: multi_buffer"),
        ("double-free", "kind: misuse, message: double free"),
    ],
)
def test_match_becomes_a_note(cufault, form, entry):
    result = run(cufault, form, entry)
    result.assert_passed()
    (note,) = result.notes("accepted")
    assert note["message"].endswith("(known)")
    assert note["message"] in result.stdout
    assert "with 1 accepted finding" in result.report["headline"]
    assert [each["matches"] for each in result.report["accept"]] == [1]
    assert not result.notes("unused")
    assert cufault.replay(result).notes("accepted")


@pytest.mark.parametrize(
    ("form", "entry"),
    [
        ("leak", "kind: misuse"),
        ("leak", "kind: leak, inside: solver_step"),
        ("leak", "kind: leak, max_bytes: 63MiB"),
        ("leak", "kind: leak, process: other"),
        ("crash", "kind: outcome, outcome: abort"),
        ("double-free", "kind: misuse, message: interior"),
    ],
)
def test_other_finding_still_fails(cufault, form, entry):
    result = run(cufault, form, entry)
    assert (result.status, result.notes("accepted")) == (1, [])
    assert "the accept entry at plan.yaml:6:10 matched no finding" in result.stdout
    assert result.notes("unused")


def test_accepting_does_not_hide_that_nothing_fired(cufault):
    plan = "faults: [{call: alloc, nth: 99}]\naccept: [{kind: leak, reason: r}]"
    cufault.run(plan, cufault.workload("multi_buffer"), "leak").assert_inconclusive("never fired")


def test_outcome_is_accepted_by_the_programs_message(cufault):
    plan = "faults: [{call: alloc, times: forever}]\n"
    plan += "accept: [{kind: outcome, message: 'error: out of', reason: r}]"
    cufault.run(plan, cufault.workload("multi_buffer"), "correct").assert_passed()


@pytest.mark.parametrize("verb", ["sweep", "stress", "squeeze"])
def test_many_runs_are_counted_together(cufault, verb):
    plan = (
        "accept: [{kind: leak, inside: allocate_tiles, reason: old}, {kind: misuse, reason: gone}]"
    )
    options = {"stress": "--runs 6", "squeeze": "--from 600M --to 560M --step 20M"}.get(verb, "")
    result = cufault.sweep(options, cufault.workload("tile_list"), "leak", plan=plan, verb=verb)
    notes = [note["kind"] for run in result.report["runs"] for note in run["notes"]]
    assert result.status == 0, result.stdout
    assert [each["matches"] for each in result.report["accept"]] == [notes.count("accepted"), 0]
    assert f"leak: {notes.count('accepted')} findings (old)" in result.stdout
    assert (result.stdout.count("matched no finding (gone)"), notes.count("unused")) == (1, 0)


@pytest.mark.parametrize(
    ("first", "second"), [("crash", "hang"), ("abort", "crash"), ("abort", "abort")]
)
def test_accepted_end_hides_no_other_process(cufault, first, second):
    command = sys.executable, ROOT / "tests/programs/two_workers.py", first, second
    plan = "faults: [{call: alloc}]\ntimeout: 2s\n"
    plan += "accept:\n- {kind: outcome, inside: load, reason: r}\n"
    result = cufault.run(plan, *command)
    functions = [frame["function"] for frame in result.finding("outcome")["stack"]]
    assert (result.run["outcome"], "decode" in functions) == (first, True)
    cufault.run(plan + "- {kind: outcome, inside: decode, reason: r}", *command).assert_passed()
