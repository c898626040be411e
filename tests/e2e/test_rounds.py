"""With no options, a sweep goes beyond allocations, the most telling faults first."""

import subprocess

import pytest
from driver import line_of, place, places


def sweep(cufault, scenario, options="", **arguments):
    return cufault.sweep(options, cufault.program("rounds"), scenario, **arguments)


def alone(*values):
    """For a program that sizes its work by the card's free memory."""
    return pytest.param(*values, marks=pytest.mark.whole_card)


def rounds_with_findings(result):
    return {run["round"] for run in result.report["runs"] if run["findings"]}


@pytest.mark.parametrize(
    ("scenario", "defect", "round_", "label"),
    [
        ("copy_leaks", "leak", "other-calls", "table"),
        ("report_recurses", "crash", "handlers", None),
        ("fallback_leaks", "leak", "handlers", "half"),
        ("ignores_copy", "wrong-output", "sticky-errors", None),
        alone("assumes_it_is_alone", "wrong-error", "neighbours", None),
        alone("measures_its_use", "wrong-error", "neighbours", None),
        ("admits_spoilt_retry", "wrong-error", "first-calls", None),
        ("retry_is_spoilt", "wrong-error", "first-calls", None),
        ("retries_its_own_load", "wrong-error", "first-calls", None),
    ],
)
def test_defect_is_found_in_its_round_and_replays(cufault, scenario, defect, round_, label):
    result = sweep(cufault, scenario)
    assert (result.defects, rounds_with_findings(result)) == ([defect], {round_}), result.stdout
    (finding,) = result.report["findings"]
    assert finding["status"] == "confirmed"
    assert not label or line_of("rounds.c", label) in places(finding)[:1], result.stdout
    assert cufault.replay(result, finding).finding(finding["kind"])


@pytest.mark.sim
def test_run_that_is_cut_short_and_done_again_still_leads_to_its_later_rounds(cufault):
    result = sweep(cufault, "late_fallback_leaks", "--calls alloc,pinned --jobs 4")
    assert "confirming a finding (hang)" in result.stderr
    assert (result.defects, rounds_with_findings(result)) == (["leak"], {"handlers"}), result.stdout
    assert result.report["findings"][0]["status"] == "confirmed"


@pytest.mark.parametrize(
    ("scenario", "round_"),
    [
        ("copy_frees", "other-calls"),
        ("report_ends", "handlers"),
        ("fallback_frees", "handlers"),
        ("retries_a_little", "sticky-errors"),
        ("aborts_on_other_errors", "sticky-errors"),
        ("retry_works", "shortages"),
        ("retries_a_launch", "first-calls"),
        ("only_gives_advice", "first-calls"),
        ("rebuilds_its_fixture", "first-calls"),
        ("polls_until_an_answer", "sticky-errors"),
        alone("guards_its_plan", "neighbours"),
        ("skips_a_job", "later-calls"),
        ("resets_and_gives_up", "handlers"),
        ("exits_as_degraded", "first-calls"),
        alone("takes_what_is_free", "neighbours"),
        alone("needs_the_whole_card", "neighbours"),
    ],
)
def test_correct_program_passes_the_round(cufault, scenario, round_):
    result = sweep(cufault, scenario)
    assert result.status == 0, result.stdout
    assert round_ in {run["round"] for run in result.report["runs"]}
    assert "did not make the call" not in result.stdout


@pytest.mark.sim
@pytest.mark.parametrize(
    ("name", "defects"), [("libcusparse.so.12", []), ("libmine.so", ["wrong-error"])]
)
def test_load_that_is_never_repeated_is_excused_only_in_nvidias_libraries(cufault, name, defects):
    """NVIDIA's libraries are known by their file names, and by having no line information."""
    copy = cufault.folder / name
    subprocess.run(["strip", "--strip-debug", "-o", copy, cufault.program("rounds")], check=True)
    result = cufault.sweep("", str(copy), "retries_its_own_load")
    assert (result.status, result.defects) == (len(defects), defects), result.stdout
    assert "cuLibraryLoadData" in cufault.text("report.json")


@pytest.mark.sim
def test_endless_retries_after_a_sticky_error_are_one_defect_and_cut_short(cufault):
    result = sweep(cufault, "retries_for_ever", "--timeout 3s")
    assert result.defects == ["hang"]
    assert rounds_with_findings(result) == {"sticky-errors", "handlers", "other-calls"}
    hangs = [run["findings"][0]["message"] for run in result.report["runs"] if run["findings"]]
    assert sorted("still retrying after 3 s" in each for each in hangs) == [False] * 4 + [True]


@pytest.mark.sim
def test_poll_that_only_waits_for_success_never_ends(cufault):
    result = sweep(cufault, "polls_for_success", "--timeout 2s")
    assert (result.defects, rounds_with_findings(result)) == (["hang"], {"sticky-errors"})


@pytest.mark.parametrize(
    "scenario", ["spins_for_a_gpu", pytest.param("spins_and_complains", marks=pytest.mark.sim)]
)
def test_loop_around_a_failed_start_is_a_hang(cufault, scenario):
    timeout = "15s" if cufault.backend == "gpu" else "1s"
    result = sweep(cufault, scenario, f"--timeout {timeout}")
    assert result.defects == ["hang"], result.stdout
    assert place(result.report["findings"][0]) == line_of("rounds.c", "spin")


@pytest.mark.sim
@pytest.mark.parametrize("scenario", ["works_slowly_on_the_cpu", "asks_before_each_item"])
def test_slow_work_without_a_gpu_is_no_hang(cufault, scenario):
    result = sweep(cufault, scenario, "--timeout 1s")
    assert result.status == 0, result.stdout
    assert "how the program ends without a GPU" in "\n".join(result.report["unchecked"])


@pytest.mark.sim
def test_expectations_about_memory_do_not_hold_for_other_faults(cufault):
    plan = "expect: {outcome: [recovered, clean-error], error_output: out of memory}"
    assert sweep(cufault, "retries_a_little", plan=plan).status == 0


@pytest.mark.sim
def test_calls_narrow_the_sweep_and_its_handlers(cufault):
    assert sweep(cufault, "copy_leaks", "--calls alloc").status == 0
    assert sweep(cufault, "fallback_leaks", "--calls alloc").status == 0
    plan = "faults: [{call: [alloc, pinned], max_size: 8MiB}]"
    assert sweep(cufault, "fallback_leaks", plan=plan).defects == ["leak"]


@pytest.mark.sim
def test_other_users_are_tried_with_one_job_too(cufault):
    result = sweep(cufault, "assumes_it_is_alone", "--jobs 1")
    message = result.report["findings"][0]["message"]
    assert "only the free memory changed (it rose by " in message
    assert "after the query in size_cache  rounds.c:" in message


@pytest.mark.sim
@pytest.mark.parametrize(("form", "defects"), [("good", []), ("bad", ["hang"])])
def test_ranks_with_no_variable_are_failed_one_at_a_time(cufault, form, defects):
    result = cufault.sweep("--calls alloc --timeout 1s", cufault.program("unnamed_ranks"), form)
    assert result.defects == defects, result.stdout
    alone = [run["faults"] for run in result.report["runs"] if run["round"] == "ranks"]
    assert {tuple(fault["process"] for fault in faults) for faults in alone} == {
        (f"unnamed_ranks#{number}",) for number in (2, 3, 4)
    }


@pytest.mark.sim
def test_finding_is_announced_before_the_later_rounds(cufault):
    log = sweep(cufault, "copy_leaks").stderr
    assert log.count("found, to be confirmed") == 1
    assert log.index("found, to be confirmed: leak at upload") < log.index("for sticky errors")


@pytest.mark.sim
def test_time_limit_says_what_is_left_and_resume_does_that(cufault):
    result = sweep(cufault, "fallback_leaks", "--for 1ms --jobs 1")
    result.assert_inconclusive("1 run for first calls, 2 for other calls, 2 for faults in handlers")
    assert [run["round"] for run in result.report["runs"]] == ["first-calls"]
    for resumed in 1, 6:
        result = sweep(cufault, "fallback_leaks", "--resume")
        assert (result.defects, result.report["sweep"]["runs_resumed"]) == (["leak"], resumed)
    assert sweep(cufault, "fallback_frees", "--for 10m").status == 0


@pytest.mark.sim
def test_resumed_contrast_keeps_its_finding(cufault):
    for options in "", "--resume":
        (finding,) = sweep(cufault, "assumes_it_is_alone", options).report["findings"]
        assert finding["status"] == "confirmed"


@pytest.mark.sim
@pytest.mark.parametrize("scenario", ["assumes_it_is_alone", "fallback_leaks"])
def test_shards_find_what_takes_several_runs(cufault, scenario):
    for index in "123":
        sweep(cufault, scenario, f"--shard {index}/3")
        (cufault.folder / "report.json").rename(cufault.folder / f"{index}.json")
    merged = cufault.command("merge", "1.json", "2.json", "3.json")
    assert (merged.defects, merged.report["inconclusive"]) == (sweep(cufault, scenario).defects, [])


@pytest.mark.sim
def test_harmless_first_fault_is_not_listed_as_a_cause(cufault):
    (finding,) = sweep(cufault, "both_tries_leak").report["findings"]
    (other,) = finding["other_places"]
    assert "{}:{}".format(*line_of("rounds.c", "half")) not in other
