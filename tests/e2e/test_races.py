"""`cufault races` finds a missing wait with no plan, and takes no slow step for one."""

import json
import sys

import pytest
from driver import ROOT, line_of, place, places

RACES = ["missing_wait", "staging_reuse", "early_read", "early_free"]


def races(cufault, scenario, options="", **arguments):
    return cufault.sweep(
        options, cufault.program("overtaking"), scenario, verb="races", **arguments
    )


def at(label):
    return line_of("overtaking.c", label)


@pytest.mark.parametrize("scenario", RACES)
def test_race_is_one_defect_at_the_held_work_and_replays(cufault, scenario):
    result = races(cufault, scenario)
    assert result.defects == ["race"], result.stdout
    (finding,) = result.report["findings"]
    assert (finding["status"], place(finding)) == ("confirmed", at(scenario)), result.stdout
    if scenario in ("missing_wait", "early_free"):
        assert place(finding["related"][0]) == at(f"{scenario}_by"), result.stdout
    else:
        assert "the host went on before cudaMemcpyAsync" in finding["message"]
    assert place(cufault.replay(result, finding).finding("race")) == at(scenario)
    assert "CUDA_MODULE_LOADING: EAGER" in cufault.text(finding["replay_plan"])


@pytest.mark.parametrize(
    "scenario",
    [*(f"{race}_fixed" for race in RACES), "independent_streams", "fork_and_join", "legacy_stream"],
)
def test_ordered_program_passes(cufault, scenario):
    result = races(cufault, scenario)
    assert result.status == 0, result.stdout
    assert "gives up on work" not in result.stdout


@pytest.mark.parametrize("scenario", ["lost_race_is_checked", "lost_race_is_printed"])
def test_race_that_shows_with_no_hold_is_found_and_replays(cufault, scenario):
    bare = cufault.bare(cufault.program("overtaking"), scenario)
    assert "sum 0" in bare.stdout or "the result is 0" in bare.stderr
    result = races(cufault, scenario)
    assert result.defects == ["race"], result.stdout
    (finding,) = result.report["findings"]
    assert cufault.replay(result, finding).kinds == ["race"]


@pytest.mark.sim
def test_race_is_not_blamed_on_a_sound_stream_that_is_held(cufault):
    """On a real driver, the hold may keep the other stream's host function waiting too."""
    result = races(cufault, "lost_race_beside")
    assert result.defects == ["race"], result.stdout
    assert place(result.report["findings"][0]) == at("lost_race")


@pytest.mark.parametrize(
    "scenario",
    [
        "early_read_behind_event",
        # A real driver may run both host functions on one thread, and in either order.
        pytest.param("early_read_behind_flag", marks=pytest.mark.sim),
    ],
)
def test_race_of_a_following_stream_is_found_from_the_one_that_leads(cufault, scenario):
    plan = "faults: [{call: cudaMemsetAsync}]"
    result = races(cufault, scenario, "--all", plan=plan)
    assert result.defects == ["race"], result.stdout


@pytest.mark.sim
def test_race_stands_if_the_program_does_not_bear_a_longer_hold(cufault):
    plan = "faults: [{call: cudaMemcpyAsync}]"
    result = races(cufault, "early_read_with_an_alarm", plan=plan)
    assert result.defects == ["race"], result.stdout


@pytest.mark.parametrize(
    "scenario",
    [
        "tells_if_busy",
        "counts_its_spins",
        "counts_its_spins_beside",
        "spins_beside_an_event",
        "spins_beside_work_before_legacy",
        "spins_beside_work_after_legacy",
        pytest.param("spins_beside_a_stuck_stream", marks=pytest.mark.sim),
        "work_waits_for_host",
    ],
)
def test_program_that_watches_or_steers_its_work_passes(cufault, scenario):
    result = races(cufault, scenario)
    assert result.status == 0, result.stdout
    assert result.report["sweep"]["sites_tried"] > 0


@pytest.mark.sim
@pytest.mark.parametrize(
    ("scenario", "call", "longer_runs"),
    [
        ("spins_beside_an_event", "cudaMemsetAsync", 0),
        ("spins_beside_work_before_legacy", "cudaMemsetAsync", 0),
        ("spins_beside_work_after_legacy", "cudaMemsetAsync", 0),
        ("spins_beside_a_stuck_stream", "cudaLaunchHostFunc", 1),
    ],
)
def test_only_unseen_order_needs_a_longer_hold(cufault, scenario, call, longer_runs):
    """One wait in vain uses up the first third of this hold."""
    plan = f"faults: [{{call: {call}, nth: 1, delay: 700ms}}]"
    result = cufault.run(plan, cufault.program("overtaking"), scenario)
    assert result.status == 0, result.stdout
    assert len(list(cufault.folder.glob("cufault-out/*-longer.stdout"))) == longer_runs


def test_program_that_needs_overlap_passes_and_keeps_the_files_of_one_run(cufault):
    result = races(cufault, "needs_overlap")
    assert result.status == 0, result.stdout
    assert cufault.text("runs.txt") == "a run\n"


@pytest.mark.parametrize("scenario", ["polling", "timed_by_clock", "timed_by_events"])
def test_own_timeout_is_no_race(cufault, scenario):
    result = races(cufault, scenario, "--all")
    assert result.status == 0, result.stdout
    assert "the program gives up on work that takes so long" in "".join(result.report["unchecked"])


def test_work_that_nothing_could_overtake_is_skipped(cufault):
    sweep = races(cufault, "missing_wait_fixed").report["sweep"]
    everything = races(cufault, "missing_wait_fixed", "--all").report["sweep"]
    assert sweep["sites_skipped"] > 0 == everything["sites_skipped"]
    assert sweep["sites_tried"] + sweep["sites_skipped"] == everything["sites_tried"]


@pytest.mark.sim
def test_rules_choose_the_calls_and_may_give_the_delay(cufault):
    result = races(cufault, "early_read", plan="faults: [{call: cudaMemcpyAsync, delay: 70ms}]")
    assert result.defects == ["race"]
    assert {f["hold_microseconds"] for run in result.report["runs"] for f in run["faults"]} == {
        70000
    }
    refused = races(cufault, "early_read", plan="faults: [{call: copy, nth: 2}]")
    assert (refused.status, "plan.yaml:1:" in refused.stderr) == (2, True)
    races(cufault, "early_read", "--calls launch").assert_inconclusive("no call to sweep")


@pytest.mark.sim
def test_shards_and_suites_take_races(cufault):
    for index in "12":
        races(cufault, "missing_wait", f"--shard {index}/2")
        (cufault.folder / "report.json").rename(cufault.folder / f"{index}.json")
    merged = cufault.command("merge", "1.json", "2.json", "--html", "r.html", "--junit", "r.xml")
    assert (merged.report["mode"], merged.defects) == ("races", ["race"])
    case = {"name": "one", "mode": "races", "finds": "race"}
    case["command"] = [cufault.program("overtaking"), "missing_wait"]
    assert cufault.suite(json.dumps({"cases": [case]})).status == 0


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("name", "form"),
    [
        *(("stream_races.cu", form.replace("_", "-")) for form in RACES),
        ("side_stream.py", "missing-record"),
        ("non_blocking.py", "early-read"),
    ],
)
def test_workload_has_its_race(cufault, name, form):
    result = cufault.sweep("", *workload(cufault, name), form, verb="races")
    assert result.defects == ["race"], result.stdout
    assert line_of(f"workloads/{name}", form, "reported") in places(result.report["findings"][0])


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["stream_races.cu", "side_stream.py", "non_blocking.py"])
def test_correct_workload_has_none(cufault, name):
    result = cufault.sweep("", *workload(cufault, name), "correct", verb="races")
    assert result.status == 0, result.stdout


@pytest.mark.parametrize("name", ["halve_batch", "multi_buffer", "hoarding_pool", "watchdog"])
def test_correct_workload_of_another_kind_has_none(cufault, name):
    result = cufault.sweep("", cufault.workload(name), "correct", verb="races")
    assert result.status == 0, result.stdout
    assert result.report["sweep"]["sites_tried"] + result.report["sweep"]["sites_skipped"] > 0


def test_correct_server_has_none(cufault):
    plan = (ROOT / "configs/server_health.yaml").read_text()
    served = plan[: plan.index("health:")]
    result = cufault.sweep("", cufault.workload("server"), "correct", plan=served, verb="races")
    assert result.status == 0, result.stdout
    assert result.report["sweep"]["sites_tried"] + result.report["sweep"]["sites_skipped"] > 0


def workload(cufault, name):
    path = cufault.workload(name.removesuffix(".cu"))
    return [sys.executable, path] if name.endswith(".py") else [path]


@pytest.mark.sim
def test_kernel_that_could_be_overtaken_needs_a_gpu(cufault):
    result = cufault.sweep("", cufault.workload("stream_races"), "missing-wait", verb="races")
    result.assert_inconclusive("only a GPU can show a race of the kernel at")
