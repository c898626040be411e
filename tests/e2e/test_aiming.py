"""Counted events, the reasons for which a rule stays silent, and the filters of a sweep."""

import pytest
from driver import MIB

pytestmark = pytest.mark.sim

THREE_STEPS = "plain:1M mark:step plain:2M mark:step plain:3M mark:step plain:4M"


def step(nth):
    return f"{{event: 'mark:step', nth: {nth}}}"


@pytest.mark.parametrize(
    ("keys", "statuses"),
    [
        (f"after: {step(2)}", [0, 0, 2, 2]),
        ("after: {event: 'mark:step'}", [0, 2, 2, 2]),
        (f"until: {step(3)}", [2, 2, 2, 0]),
        (f"after: {step(1)}, until: {step(3)}", [0, 2, 2, 0]),
        (f"after: {step(2)}, until: 'mark:step'", [0, 0, 2, 0]),
        ("after: {event: 'call:cudaMalloc', nth: 3}", [0, 0, 0, 2]),
        ("id: me, until: {event: 'fault:me', nth: 2}", [2, 2, 0, 0]),
    ],
)
def test_nth_event_opens_or_closes_a_rule(cufault, keys, statuses):
    result = cufault.steps(f"faults: [{{call: alloc, times: forever, {keys}}}]", THREE_STEPS)
    assert result.printed("plain") == statuses
    assert cufault.replay(result).printed("plain") == statuses


def test_nth_event_changes_the_cap(cufault):
    plan = "memory: {changes: [{after: %s, cap: 4GiB}]}"
    steps = "mark:step plain:5G free mark:step plain:5G"
    result = cufault.steps(plan % step(2), steps)
    assert result.printed("plain") == cufault.replay(result).printed("plain") == [0, 2]
    cufault.steps(plan % step(3), steps).assert_inconclusive("there was no mark:step number 3")


def check(cufault, plan):
    cufault.write("p.yaml", plan)
    return cufault.call([cufault.path, "check", "p.yaml"])


def test_check_explains_counted_events(cufault):
    plan = f"""
    faults: [{{call: alloc, after: {step(2)}, until: {step(4)}}}]
    memory: {{changes: [{{after: {step(3)}, cap: 1GiB}}]}}
    """
    text = " ".join(check(cufault, plan).stdout.split())
    assert "after mark:step number 2 until mark:step number 4" in text
    assert "after mark:step number 3" in text


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ("after: {event: 2s, nth: 2}", "a time comes only once"),
        ("until: {event: ready, nth: 2}", "'ready' comes only once"),
        ("after: {nth: 2}", "'event' is missing here"),
        ("after: {event: 'mark:a', count: 2}", "unknown key 'count' in 'after'"),
        ("after: {event: {event: 'mark:a'}}", "'event' must be mark:NAME"),
        (f"after: {step(0)}", "'nth' must be a whole number, 1 or more"),
        (f"after: {step(2)}, until: {step(2)}", "'nth' must be above that of 'after'"),
        ("id: a, times: 2, until: {event: 'fault:a', nth: 3}", "'nth' must be at most 2"),
        ("id: a, after: {event: 'fault:a'}", "another rule's fault, not 'fault:a'"),
    ],
)
def test_count_that_makes_no_sense(cufault, keys, error):
    result = check(cufault, f"faults: [{{call: alloc, {keys}}}]")
    assert (result.status, error in result.stderr) == (2, True), result.stderr


def test_iteration_takes_no_count(cufault):
    assert "'iteration' takes no count" in check(cufault, f"iteration: {step(2)}").stderr


@pytest.mark.parametrize("verb", ["run", "sweep"])
@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        (
            "min_size: 1GiB",
            "5 alloc calls, and none passed 'min_size': the largest request was 16 MiB",
        ),
        ("max_size: 1KiB", "'max_size': the smallest request was 1 MiB, which is above 1 KiB"),
        (
            "min_size: 5MiB, max_size: 7MiB",
            "none passed 'max_size': the smallest request was 8 MiB",
        ),
        (
            "inside: load, min_size: 3MiB",
            "of those that passed 'inside', none passed 'min_size': the largest request was 2 MiB",
        ),
        ("inside: trian", "'inside': no stack was inside 'trian'; did you mean 'train'?"),
        ("inside: zzzzzz", "no stack was inside 'zzzzzz'; one was attempt  filters.c:"),
        ("site: [attempt, train, main]", "'site': no stack had those frames; the nearest was"),
        ("stack: [attempt, train]", ", train filters.c:"),
        ("origin: library", "'origin': all came from the program's own code"),
        ("device: 1", "'device': the calls were on device 0"),
        ("rank: 0", "'rank': the calls came from filters (no rank)"),
        ("process: other", "'process': the calls came from filters"),
        ("capturing: true", "'capturing': no call came during a stream capture"),
        ("after: 'mark:never'", "'after': mark:never never came"),
        ("after: {event: 'call:cudaFree', nth: 9}", "call:cudaFree came only 5 times, not 9"),
        ("after: 'call:cudaEventDestroy'", "no such call came after call:cudaEventDestroy"),
        ("inside: train, until: 'mark:loaded'", "'until': mark:loaded came before any such call"),
    ],
)
def test_silent_rule_names_its_filter(cufault, verb, keys, reason):
    plan = f"faults: [{{call: alloc, {keys}}}]"
    result = cufault.sweep("", cufault.program("filters"), "phases", plan=plan, verb=verb)
    result.assert_inconclusive(reason)


def test_silent_rule_whose_calls_cannot_fail(cufault):
    result = cufault.scenario("filters", "invalid_first", "faults: [{call: cuMemAllocPitch}]")
    result.assert_inconclusive("1 cuMemAllocPitch call, but each was invalid or had nothing to do")


def sweep_steps(cufault, rules):
    """The sweep's result, and the sizes in MiB at which its runs began to fail, for each call."""
    steps = f"{THREE_STEPS} plain:1M pinned:5M mark:step plain:6M".split()
    plan = f"faults: [{rules}]\nexpect: {{same_output: false}}"
    result = cufault.sweep("--all", cufault.program("steps"), *steps, plan=plan)
    runs = result.report["runs"]
    assert all(run["forked"] for run in runs)
    assert (result.report["sweep"]["runs_unfaulted"], result.report["inconclusive"]) == (0, [])
    return result, sorted({(run["nth"], run["faults"][0]["bytes"] // MIB) for run in runs})


@pytest.mark.parametrize(
    ("rules", "failed"),
    [
        ("{call: alloc, min_size: 4MiB}", [(1, 4), (2, 6)]),
        (f"{{call: alloc, after: {step(3)}}}", [(1, 4), (2, 1), (3, 6)]),
        (f"{{call: alloc, after: {step(1)}, until: {step(4)}, max_size: 2MiB}}", [(1, 2), (2, 1)]),
        (
            "{call: alloc, min_size: 6MiB}, {call: [alloc, pinned], min_size: 5MiB}",
            [(1, 5), (1, 6)],
        ),
    ],
)
def test_sweep_counts_only_the_calls_that_pass_its_filters(cufault, rules, failed):
    assert sweep_steps(cufault, rules)[1] == failed


def test_until_also_ends_a_sweeps_persistent_fault(cufault):
    result, _ = sweep_steps(cufault, f"{{call: alloc, after: {step(1)}, until: {step(3)}}}")
    assert [run["faults_fired"] for run in result.report["runs"] if run["persistent"]] == [2, 1]


def test_sweep_refuses_a_time(cufault):
    result = cufault.sweep("", "true", plan="faults: [{call: alloc, after: 2s}]")
    assert (result.status, "a sweep counts calls" in result.stderr) == (2, True)
