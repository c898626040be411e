"""Which calls a rule fails."""

import pytest
from driver import MIB, line_of, place

SECOND_LOAD = "{}:{}".format(*line_of("filters.c", "second load"))


@pytest.mark.parametrize(
    ("keys", "failed"),
    [
        ("nth: 1", "load-1"),
        ("nth: 2, times: 2", "load-2 train-1"),
        ("nth: 4, times: forever", "train-2 save"),
        ("occurrences: [1, 3-4]", "load-1 train-1 train-2"),
        ("probability: 1, min_size: 2MiB, max_size: 4MiB", "load-2 train-1"),
        ("min_size: 3MiB, nth: 2", "train-2"),
        ("inside: train, times: forever", "train-1 train-2"),
        ("inside: ['lo*', train], nth: 3", "train-1"),
        ("site: [attempt, phases]", "save"),
        (f"site: [attempt, '{SECOND_LOAD}']", "load-2"),
        ("after: 'mark:loaded'", "train-1"),
        ("until: 'mark:loaded', times: forever", "load-1 load-2"),
        ("after: 'mark:loaded', until: 'call:cudaEventCreate', times: forever", "train-1 train-2"),
        ("after: 'call:cudaFree', nth: 1", "load-2"),
        ("until: 1h, device: 0, origin: app, process: filters", "load-1"),
    ],
)
def test_trigger_and_filters(cufault, keys, failed):
    result = cufault.scenario("filters", "phases", f"faults: [{{call: alloc, {keys}}}]")
    result.assert_passed()
    assert result.failed == failed.split()
    assert result.run["faults_fired"] == len(result.failed)
    assert cufault.replay(result).failed == result.failed


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ("call: alloc, nth: 6", "5 calls matched, and it starts at call 6"),
        ("call: pinned", "the program made no pinned call"),
        ("call: alloc, after: 1h", "none passed 'after': the run ended before 1h had passed"),
        ("call: alloc, probability: 0.000001", "chance spared all"),
    ],
)
def test_rule_that_never_fires_is_inconclusive(cufault, keys, reason):
    result = cufault.scenario("filters", "phases", f"faults: [{{{keys}}}]")
    result.assert_inconclusive("rule 1 (plan.yaml:1:10) never fired")
    result.assert_inconclusive(reason)


def test_one_silent_rule_is_enough(cufault):
    result = cufault.scenario("filters", "phases", "faults: [{call: alloc}, {call: cudaMalloc}]")
    result.assert_inconclusive("rule 2 (plan.yaml:1:25) never fired: an earlier rule failed")


def test_finding_outranks_a_silent_rule(cufault):
    plan = "faults: [{call: alloc, nth: 2}, {call: pinned}]"
    result = cufault.scenario("leaks", "recovering", plan)
    result.finding("leak")
    assert "never fired" in result.stdout


def test_plan_without_faults_is_no_pass(cufault):
    result = cufault.scenario("filters", "phases", "expect: {outcome: recovered}")
    result.assert_inconclusive("the plan has no faults")


def test_every_rule_counts_and_one_can_follow_another(cufault):
    plan = """
    faults:
      - {call: alloc, id: early}
      - {call: alloc, nth: 3}
      - {call: alloc, after: "fault:early", nth: 4}
    """
    assert cufault.scenario("filters", "phases", plan).failed == ["load-1", "train-1", "save"]


def test_duration_opens_a_rule(cufault):
    result = cufault.scenario(
        "filters", "patient", "faults: [{call: alloc, after: 500ms}]", options=["--no-baseline"]
    )
    result.assert_passed()
    assert result.run["milliseconds"] >= 500


def test_random_faults_follow_the_seed(cufault):
    def run(*options):
        plan = "seed: 7\nfaults: [{call: alloc, probability: 0.3}]"
        return cufault.scenario("filters", "hundred", plan, options=options)

    first = run()
    assert 15 <= len(first.failed) <= 45
    assert cufault.replay(first).failed == first.failed
    assert run("--seed", "7").failed == first.failed
    assert run("--seed", "8").failed != first.failed


def test_invalid_calls_keep_their_status_and_are_not_counted(cufault):
    result = cufault.scenario("filters", "invalid_first", "faults: [{call: alloc}]")
    result.assert_passed()
    assert result.failed == ["valid"]


@pytest.mark.parametrize(("call", "failed"), [("alloc", "device"), ("pinned", "host")])
def test_vmm_on_the_host_is_pinned_memory(cufault, call, failed):
    result = cufault.scenario("filters", "host_vmm", f"faults: [{{call: {call}}}]")
    assert result.failed == [failed]
    assert result.run["peak_bytes"] == (MIB if call == "pinned" else 0)


@pytest.mark.sim
@pytest.mark.parametrize(("device", "failed"), [(0, ["on-0"]), (1, ["on-1", "stream-of-1"])])
def test_several_devices(cufault, device, failed):
    plan = f"faults: [{{call: alloc, device: {device}, times: forever}}]"
    result = cufault.scenario("filters", "devices", plan, env={"CUFAULT_SIM_DEVICES": "2"})
    result.assert_passed()
    assert result.failed == failed


def test_threads_lose_no_count_and_no_free(cufault):
    plan = "faults: [{call: alloc, min_size: 2MiB, nth: 100, times: 500}]"
    result = cufault.scenario("filters", "threads", plan)
    result.assert_passed()
    assert result.run["rules"] == [{"id": None, "matched": 1600, "fired": 500}]
    assert all(site["live_bytes"] == 0 for site in result.run["sites"])


def test_leak_among_threads_replays(cufault):
    plan = "faults: [{call: alloc, min_size: 2MiB, probability: 0.02}]"
    result = cufault.scenario("filters", "leaky_threads", plan)
    leak = result.finding("leak")
    assert (place(leak), leak["count"]) == (
        line_of("filters.c", "first of pair"),
        result.run["faults_fired"],
    )
    cufault.assert_replays(result)
