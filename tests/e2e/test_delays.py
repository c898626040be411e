"""`frees.delay` in its three forms, with a cap and with none."""

import pytest
from driver import ROOT, line_of, place

CAP = "memory: {cap: 2GiB}\n"

# With no cap the card itself has to be full.
LIMITS = [CAP, pytest.param("", marks=pytest.mark.whole_card, id="no cap")]

# Each delay, steps that it outlasts, and steps that end it.
FORMS = [
    ("1s", "sync sleep:100", "sleep:1100"),
    ("sync", "sleep:100 plain:2M", "sync"),
    ("{allocs: 3}", "sync plain:2M", ""),
]


@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.parametrize(("delay", "outlasted", "ending"), FORMS)
def test_freed_bytes_stay_unavailable(cufault, limit, delay, outlasted, ending):
    steps = f"all_but:600M mapped:512M info free info mapped:512M {outlasted} mapped:512M"
    result = cufault.steps(
        f"{limit}frees: {{delay: {delay}}}", f"{steps} {ending} info mapped:512M"
    )
    result.assert_passed()
    before, during, after = result.printed("info")
    assert result.printed("mapped") == [0, 2, 2, 0]
    assert abs(during - before) <= 2
    assert abs(after - before - 512) <= 4
    assert {fault["cause"] for fault in result.run["faults"]} == {"delay"}
    assert "delayed" in [holder["kind"] for holder in result.run["refusals"][0]["holders"]]


@pytest.mark.parametrize("limit", LIMITS)
def test_pool_does_not_hand_out_a_delayed_block(cufault, limit):
    steps = "hoard all_but:600M async:512M info free info async:512M sync async:512M"
    result = cufault.steps(limit + "frees: {delay: sync}", steps)
    before, during = result.printed("info")
    assert (result.printed("async"), during) == ([0, 2, 0], before)


def test_block_stays_delayed_when_its_pool_shrinks(cufault):
    result = cufault.steps(CAP + "frees: {delay: 1h}", "async:512M info free sync info")
    before, after = result.printed("info")
    assert after == before


def test_small_block_is_not_handed_out_again(cufault):
    steps = "all_but:2M plain:1M plain:1M free plain:1M sync plain:1M"
    result = cufault.steps(CAP + "frees: {delay: sync}", steps)
    assert (result.printed("plain"), result.run["faults"][0]["cause"]) == ([0, 0, 2, 0], "delay")


def test_reset_is_a_synchronisation(cufault):
    result = cufault.steps(CAP + "frees: {delay: sync}", "plain:1G free reset plain:1G")
    assert result.printed("plain") == [0, 0]


def test_pinned_frees_are_delayed_too(cufault):
    plan = "memory: {pinned_cap: 64MiB}\nfrees: {delay: sync}"
    result = cufault.steps(plan, "pinned:48M free pinned:48M sync pinned:48M")
    assert result.printed("pinned") == [0, 2, 0]


@pytest.mark.sim
@pytest.mark.parametrize("delay", ["500ms", "{allocs: 1}"])
def test_delay_ends_for_others_while_its_process_waits(cufault, delay):
    child = f"'shell:{cufault.program('steps')} plain:1G sleep:600 plain:1G'"
    result = cufault.steps(f"{CAP}frees: {{delay: {delay}}}", f"plain:1G free {child}")
    assert result.printed("plain") == [0, 2, 0]


@pytest.mark.sim
def test_request_that_could_never_fit_is_not_put_down_to_the_delay(cufault):
    result = cufault.steps("frees: {delay: 1h}", "plain:1G free plain:900G")
    assert (result.printed("plain"), result.run["faults_fired"]) == ([0, 2], 0)
    assert "no allocation needed their bytes" in result.notes("cap")[0]["message"]


@pytest.mark.sim
def test_delay_with_no_free_proves_nothing(cufault):
    cufault.steps("frees: {delay: sync}", "plain:1M pinned:1M free").assert_inconclusive(
        "no free was delayed"
    )


@pytest.mark.parametrize("delay", [None, "sync", "{allocs: 3}"])
def test_retry_that_takes_a_free_for_granted(cufault, delay):
    cap = "memory: {cap: 2560MiB}\n"
    plan = f"{cap}frees: {{delay: {delay}}}" if delay else ROOT / "configs/eager_retry.yaml"
    program = cufault.workload("eager_retry")
    cufault.run(plan, program, "correct").assert_passed()

    result = cufault.run(plan, program, "eager")
    line = line_of("workloads/eager_retry.cu", "eager", "reported")
    assert place(result.finding("outcome")) == line
    assert [fault["cause"] for fault in result.run["faults"]] == ["cap", "delay"]
    assert not result.notes("cap")
    if not delay:
        cufault.assert_replays(result)
        cufault.run(cap, program, "eager").assert_passed()
