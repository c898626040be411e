"""`cufault run` with no plan, and growth from one iteration to the next."""

import re
import sys

import pytest
from driver import MIB, PROBE, ROOT, line_of, place, places

STEP = ["--iteration", "mark:step"]


def profile(cufault, scenario, options=STEP, **arguments):
    return cufault.scenario("growth", scenario, None, options=options, **arguments)


def test_no_plan_runs_once_and_lists_sites(cufault):
    result = cufault.steps(None, "plain:64M free plain:2M pinned:4M hoard async:100M free sync")
    assert (result.status, result.report["plan"], result.printed("sync")) == (0, None, [0])
    assert re.search(r"\n +2 +2 MiB +64 MiB +cudaMalloc +plain +steps.c:", result.stdout)
    assert "at exit 2 MiB live, 128 MiB in caches" in result.stdout, result.stdout
    assert result.run["device_memory"]["cache_bytes"] == 128 * MIB
    assert result.run["pinned_memory"]["live_bytes"] == 4 * MIB
    assert [note["bytes"] for note in result.notes("cache")] == [128 * MIB]
    assert cufault.replay(result).status == 0


def test_what_a_teardown_reclaims_was_still_held(cufault):
    result = cufault.steps(None, "plain:2M hoard async:100M free sync reset")
    assert "at exit 2 MiB live, 128 MiB in caches" in result.stdout, result.stdout


def test_pool_that_was_given_back_still_shows(cufault):
    result = cufault.steps(None, "async:100M free plain:2M sync")
    assert "kept up to 128 MiB idle" in result.notes("cache")[0]["message"]


@pytest.mark.sim
def test_no_plan_is_no_pass_for_a_failure_or_without_cuda(cufault):
    cufault.steps(None, "nonsense").finding("outcome")
    cufault.run(None, "true").assert_inconclusive("no CUDA call was seen")


@pytest.mark.parametrize("event", ["mark:step", "call:cudaDeviceSynchronize"])
def test_growth_in_every_iteration_is_a_leak(cufault, event):
    result = profile(cufault, "leaking", ["--iteration", event])
    leak = result.finding("leak")
    assert (leak["bytes_per_iteration"], leak["bytes"], leak["count"]) == (2 * MIB, 16 * MIB, 8)
    assert place(leak) == line_of("growth.c", "take")
    assert [site["bytes_per_iteration"] for site in result.run["sites"]] == [0, 2 * MIB]
    cufault.assert_replays(result)


@pytest.mark.sim
@pytest.mark.parametrize("scenario", ["warming_up", "resetting", "ring"])
def test_no_growth(cufault, scenario):
    result = profile(cufault, scenario)
    assert (result.status, result.notes("growth")) == (0, [])


@pytest.mark.sim
def test_growth_in_some_iterations_is_a_note(cufault):
    result = profile(cufault, "sometimes")
    (note,) = result.notes("growth")
    assert (result.status, note["bytes"], note["count"]) == (0, 6 * MIB, 3)


@pytest.mark.sim
def test_growth_that_moves_between_sites(cufault):
    leak = profile(cufault, "alternating").finding("leak")
    assert leak["bytes_per_iteration"] == 4 * MIB
    assert line_of("growth.c", "even") in places(leak)


@pytest.mark.sim
def test_growing_handles(cufault):
    leak = profile(cufault, "events").finding("leak")
    assert (place(leak), leak["message"][:21]) == (
        line_of("growth.c", "event"),
        "1 event per iteration",
    )


@pytest.mark.sim
def test_timed_iterations(cufault):
    leak = profile(cufault, "by_the_clock", ["--iteration", "300ms"]).finding("leak")
    assert place(leak) == line_of("growth.c", "take")


@pytest.mark.sim
def test_growth_that_a_fault_hides_is_found_in_the_baseline(cufault):
    plan = PROBE.replace("}", ", nth: 5}") + "iteration: mark:step"
    leak = cufault.scenario("growth", "spared_by_a_fault", plan).finding("leak")
    assert leak["message"].endswith("of the baseline")


@pytest.mark.sim
def test_growth_can_be_ignored(cufault):
    plan = "iteration: mark:step\nexpect: {leaks: ignore}"
    assert cufault.scenario("growth", "leaking", plan).status == 0


@pytest.mark.sim
def test_iteration_that_never_comes(cufault):
    result = profile(cufault, "leaking", ["--iteration", "mark:stpe"])
    result.assert_inconclusive("mark:stpe came 0 times")


@pytest.mark.sim
def test_marks_before_cuda_are_no_iterations(cufault):
    profile(cufault, "marks_before_cuda").assert_inconclusive("came 0 times")


@pytest.mark.sim
def test_leak_that_runs_into_the_cap(cufault):
    leak = profile(cufault, "until_refused", [*STEP, "--cap", "900MiB"]).finding("leak")
    assert (leak["bytes_per_iteration"], leak["count"]) == (64 * MIB, 4)


@pytest.mark.sim
def test_one_more_call_after_the_loop_hides_no_leak(cufault):
    result = profile(cufault, "winding_up", ["--iteration", "call:cudaDeviceSynchronize"])
    assert result.finding("leak")["bytes_per_iteration"] == 2 * MIB


@pytest.mark.sim
def test_transient_survives_a_higher_peak(cufault):
    result = cufault.steps(None, "plain:800M free plain:900M")
    assert result.run["largest_transient"]["bytes"] == 800 * MIB


def test_largest_transient(cufault):
    result = profile(cufault, "transient", [])
    transient = result.run["largest_transient"]
    assert transient["bytes"] == 128 * MIB
    assert line_of("growth.c", "scratch") in places(transient)


def test_start_up_is_apart_from_host_growth(cufault):
    plan = "profile: true\n" + cufault.slow_start()
    result = cufault.scenario("growth", "host_only", plan, options=[*STEP, "--no-baseline"])
    (host,) = result.run["host_memory"]
    assert result.status == 0
    assert host["one_time_bytes"] > 50 * MIB
    assert host["bytes_per_iteration"] == pytest.approx(8 * MIB, rel=0.1)
    assert host["warm_up_bytes"] == pytest.approx(16 * MIB, abs=8 * MIB)


def test_pinned_leak_behind_ctypes(cufault):
    plan = ROOT / "configs/pinned_requests.yaml"
    command = [sys.executable, cufault.workload("pinned_requests.py")]
    assert cufault.run(plan, *command, "correct").status == 0

    result = cufault.run(None, *command, "leak", options=["--iteration", "mark:request"])
    leak = result.finding("leak")
    assert leak["bytes_per_iteration"] == 4 * MIB
    assert "4 MiB of pinned memory per iteration" in result.stdout
    assert place(leak) == line_of("workloads/pinned_requests.cu", "leak", "reported")
    for source in "workloads/pinned_requests.cu", "workloads/pinned_requests.py":
        assert "{}:{}".format(*line_of(source, "leak", "reported")) in result.stdout
    cufault.assert_replays(result)


def test_marks_do_nothing_outside_cufault(cufault):
    assert cufault.bare(cufault.program("growth"), "leaking").returncode == 0
