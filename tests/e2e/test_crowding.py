"""A cap that several processes share, or that another tenant changes, and who is named for it."""

import re

import pytest
from driver import GIB, ROOT, line_of, place

CAP = "memory: {cap: 2GiB}\n"


@pytest.mark.sim
def test_shares_of_past_processes_are_used_again(cufault):
    child = f"'shell:exec {cufault.program('steps')} plain:4G' "
    result = cufault.steps(CAP, child * 520)
    result.assert_passed()
    assert result.printed("plain") == [2] * 520


def test_holders_add_up_to_the_cap(cufault):
    (refusal,) = cufault.steps(CAP, "fill plain:1025K").run["refusals"]
    assert "rounding" in [holder["kind"] for holder in refusal["holders"]]
    assert refusal["free_bytes"] + sum(holder["bytes"] for holder in refusal["holders"]) == 2 * GIB


def test_processes_share_the_cap_and_give_it_back(cufault):
    child = f"'shell:{cufault.program('steps')} plain:512M plain:600M'"
    result = cufault.steps(CAP, f"info {child} info plain:1200M {child}")
    assert result.printed("plain") == [0, 2, 0]
    assert len(set(result.printed("info"))) == 1
    assert result.printed("start") == [2]


@pytest.mark.whole_card
def test_race_for_one_cap(cufault):
    plan = "memory: {cap: 8GiB}\ntimeout: 120s"
    result = cufault.run(plan, cufault.program("race"), options=["--no-baseline"])
    result.assert_passed()
    (room,), (room_after,) = result.printed("room"), result.printed("room_after")
    assert room_after - room == pytest.approx((8192 - room) / 8, abs=2)  # the victim's context
    assert result.printed("all_of_it") == [0]
    for half, limit in enumerate([room, room_after]):
        # On a real card the calls are slow, and a call holds its bytes meanwhile.
        floor = limit - 512 if cufault.backend == "sim" else limit / 2
        assert floor < result.printed(f"peak_{half}")[0] <= limit
        assert min(result.printed(f"granted_{half}") + result.printed(f"refused_{half}")) > 20


def test_changes(cufault):
    plan = (
        "memory: {cap: 2GiB, changes: [{after: 'mark:a', cap: 1GiB}, {after: 'mark:b', cap: 3G}]}"
    )
    steps = "plain:1G mark:a info total plain:2M mark:b plain:1G mark:a plain:2M"
    result = cufault.steps(plan, steps)
    result.assert_passed()
    assert result.printed("plain") == [0, 2, 0, 0]
    assert (result.printed("info"), result.printed("total")) == ([0], [2048])
    assert cufault.replay(result).printed("plain") == [0, 2, 0, 0]


def test_change_reaches_other_processes(cufault):
    child = f"'shell:{cufault.program('steps')} mark:a'"
    plan = "memory: {changes: [{after: 'mark:a', cap: 1GiB}]}"
    assert cufault.steps(plan, f"plain:1G free {child} plain:1G").printed("plain") == [0, 2]


@pytest.mark.sim
@pytest.mark.parametrize("event", ["500ms", "call:cudaDeviceSynchronize", "fault:f"])
def test_change_follows_any_event(cufault, event):
    plan = (
        f"memory: {{changes: {{after: '{event}', cap: 1GiB}}}}\nfaults: [{{call: pinned, id: f}}]"
    )
    result = cufault.steps(plan, "plain:1G free sleep:600 sync pinned:1M plain:1G")
    assert result.printed("plain") == cufault.replay(result).printed("plain") == [0, 2]


@pytest.mark.sim
def test_change_that_never_comes(cufault):
    result = cufault.steps("memory: {changes: [{after: 'mark:a', cap: 1GiB}]}", "plain:1M")
    result.assert_inconclusive("never came: there was no mark:a")


@pytest.mark.parametrize("linking", ["", pytest.param("-static", marks=pytest.mark.gpu)])
def test_hoarding_pool(cufault, linking):
    plan, program = ROOT / "configs/hoarding_pool.yaml", cufault.workload("hoarding_pool" + linking)
    assert cufault.run(plan, program, "correct").status == 0

    result = cufault.run(plan, program, "hoard")
    hoard, starved = (
        line_of("workloads/hoarding_pool.cu", label, "reported") for label in ("hoard", "starved")
    )
    finding = result.finding("outcome")
    (cache,) = result.notes("cache")
    (refusal,) = result.run["refusals"]
    assert (place(finding), place(finding["related"][0])) == (starved, hoard)
    assert (place(cache), cache["bytes"], cache["process"][-2:]) == (hoard, 2 * GIB, "#1")
    assert re.search(r"is the cause of the failure of cudaMalloc\(2 GiB\) in \S+#2", result.stdout)
    assert [holder["kind"] for holder in refusal["holders"]] == ["pool-reserve", *["context"] * 2]
    assert refusal["free_bytes"] + sum(holder["bytes"] for holder in refusal["holders"]) == 4 * GIB
    cufault.assert_replays(result)


@pytest.mark.sim
def test_idle_pool_is_not_blamed_if_the_call_could_never_fit(cufault):
    child = f"'shell:{cufault.program('steps')} plain:4G'"
    result = cufault.steps(CAP, f"hoard async:64M free sync {child}")
    assert result.run["refusals"]
    assert [note["message"][:34] for note in result.notes("cache")] == [
        "a stream-ordered pool keeps 64 MiB"
    ]
