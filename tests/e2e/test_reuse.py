"""A block that lies where another did is charged rightly, whatever the injector has cached."""

import pytest
from driver import MIB

CAP = "memory: {cap: 2GiB}\n"
# This rule looks at every allocation, and never fires.
RULE = "faults: [{call: alloc, min_size: 1TiB}]\n"


def essence(cufault, plan, seed):
    result, stdout = cufault.once(plan, cufault.program("reuse"), str(seed))
    run = result.run
    counts = "calls", "faults", "live_count", "live_bytes", "peak_bytes"
    return {
        "printed": stdout,
        "sites": sorted((site["place"], *map(site.get, counts)) for site in run["sites"]),
        "refused": sorted((fault["place"], fault["count"]) for fault in run["faults"]),
        "findings": sorted((each["message"], each["count"]) for each in run["findings"]),
        "notes": sorted(note["message"] for note in run["notes"] if note["kind"] == "cache"),
        "memory": (run["peak_bytes"], run["device_memory"]),
        "transient": run["largest_transient"]["bytes"],
    }


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_rule_that_never_fires_changes_no_report(cufault, seed):
    short, long = (essence(cufault, plan, seed) for plan in (CAP, CAP + RULE))
    assert short == long
    assert sum(site[1] for site in short["sites"]) > 2500
    assert short["refused"]
    assert short["findings"]
    assert short["transient"] > MIB


def test_a_full_card_refuses_a_reused_address_in_a_page_that_is_gone(cufault):
    steps = "plain:4K free plain:4K free all_but:0 plain:4K free plain:4K"
    assert cufault.steps(CAP, steps).printed("plain") == [0, 0, 2, 0]


def test_a_new_pool_is_charged_though_another_has_room(cufault):
    result = cufault.steps(CAP, "hoard async:64M free async:64M free info orphan:64M info")
    before, after = result.printed("info")
    assert before - after == 64


@pytest.mark.parametrize(
    ("move", "step"), [("", "orphan"), pytest.param("device:1", "async", marks=pytest.mark.sim)]
)
def test_one_pools_room_admits_nothing_to_another(cufault, move, step):
    steps = f"async:1M {move} all_but:10M info {step}:1M info {step}:1M plain:4M"
    result = cufault.steps(CAP, steps, env={"CUFAULT_SIM_DEVICES": "2"})
    assert result.printed(step)[-2:] == [2, 2]
    assert len(set(result.printed("info"))) == 1
    assert result.printed("plain") == [0]


@pytest.mark.parametrize("step", ["async", "streamed"])
@pytest.mark.parametrize("version", [11, pytest.param(13, marks=pytest.mark.gpu)])
def test_the_room_of_the_pool_that_was_current_admits_nothing(cufault, step, version):
    steps = f"stream {step}:1M {step}:1M choose_pool:{version} all_but:10M {step}:1M"
    assert cufault.steps(CAP, steps).printed(step) == [0, 0, 2]


@pytest.mark.sim
def test_a_stream_draws_on_the_pool_of_its_own_device(cufault):
    steps = "stream all_but:10M device:1 async:1M async:1M streamed:1M"
    result = cufault.steps(CAP, steps, env={"CUFAULT_SIM_DEVICES": "2"})
    assert (result.printed("async"), result.printed("streamed")) == ([0, 0], [2])


@pytest.mark.sim
def test_of_two_threads_one_gets_an_idle_reserve(cufault):
    result, stdout = cufault.once(CAP, cufault.program("pool_race"))
    assert stdout == "none 0, one 3000, both 0\n"
    assert result.run["device_memory"]["charged_peak_bytes"] <= 2048 * MIB
