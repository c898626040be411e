"""Random faults repeat with their seed, and shrink to those that matter."""

import pytest
from driver import line_of, places

OFTEN = "faults: [{call: alloc, probability: 0.3}]"


def stress(cufault, scenario, options, **arguments):
    return cufault.stress(options, cufault.program("sweeps"), scenario, **arguments)


def faults_of(result):
    return [
        [(places(fault), fault["bytes"], fault["count"]) for fault in run["faults"]]
        for run in result.report["runs"]
    ]


@pytest.mark.sim
def test_same_seed_gives_the_same_faults_however_the_runs_are_started(cufault):
    first, again, other = (
        faults_of(stress(cufault, "retries_a_block", f"--runs 12 {options}"))
        for options in ("--seed 7", "--seed 7 --jobs 3 --no-fork", "--seed 8")
    )
    assert (len(first), first) == (12, again)
    assert len({repr(faults) for faults in first + other}) > 16


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("scenario", ["retries_a_call", "retries_a_block", "starts_over"])
@pytest.mark.sim
def test_shrinks_to_the_two_particular_faults(cufault, scenario, seed):
    result = stress(cufault, scenario, f"--runs 60 --jobs 2 --seed {seed}", plan=OFTEN)
    (finding,) = result.report["findings"]
    assert line_of("sweeps.c", "particular") in places(finding)
    assert (finding["status"], finding["faults_fired"]) == ("confirmed", 2), result.stdout
    assert finding["shrunk_from"] > 2
    assert finding["faults"][0]["bytes"] // 1024 == 8

    again = cufault.replay(result, finding)
    assert (again.finding("leak")["stack"], again.run["faults_fired"]) == (finding["stack"], 2)


def test_shrinks_to_a_fault_and_that_of_its_fallback(cufault):
    plan = "faults: [{call: alloc, probability: 0.15}]"
    result = stress(cufault, "fallback_crashes", "--runs 4", plan=plan)
    (finding,) = result.report["findings"]
    assert [(each["bytes"] >> 20, each["count"]) for each in finding["faults"]] == [(2, 1), (3, 1)]
    assert f"from {finding['shrunk_from']} faults" in result.stdout


@pytest.mark.sim
def test_plans_cap_applies_and_may_be_enough(cufault):
    result = stress(cufault, "needs_a_gibibyte", "--runs 4", plan=OFTEN + "\nmemory: {cap: 1GiB}")
    (finding,) = result.report["findings"]
    assert (finding["runs"], {each["cause"] for each in finding["faults"]}) == (4, {"cap"})
    assert cufault.replay(result, finding).run["outcome"] == "crash"


@pytest.mark.sim
def test_plans_delays_apply(cufault):
    plan = "frees: {delay: 200ms}\nmemory: {cap: 2560MiB}\nexpect: {error_output: never}"
    result = cufault.stress("--runs 8", cufault.workload("eager_retry"), "eager", plan=plan)
    assert "delay" in {each["cause"] for run in result.report["runs"] for each in run["faults"]}


@pytest.mark.sim
def test_finding_that_does_not_come_back_is_flaky(cufault):
    result = stress(cufault, "crashes_once", "--runs 10")
    assert (result.status, result.report["findings"][0]["status"]) == (1, "flaky")
    assert "flaky" in result.stdout


@pytest.mark.sim
def test_stops_after_a_time(cufault):
    result = stress(cufault, "slow_and_leaky", "--for 500ms --runs 1000 --jobs 1")
    assert 1 <= len(result.report["runs"]) <= 2


@pytest.mark.sim
def test_no_fault_in_any_run_is_no_pass(cufault):
    plan = "faults: [{call: alloc, probability: 1e-9}]"
    stress(cufault, "patient", "--runs 3", plan=plan).assert_inconclusive("never fired, in any run")
    stress(cufault, "patient", "--runs 3 --calls map").assert_inconclusive(
        "no run met a random fault"
    )


@pytest.mark.sim
def test_correct_program_passes(cufault):
    result = cufault.stress("", cufault.workload("halve_batch"), "correct")
    assert (result.status, len(result.report["runs"])) == (0, 100)
    assert {run["outcome"] for run in result.report["runs"]} == {"recovered", "clean-error"}
