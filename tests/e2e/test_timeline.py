"""Device memory over time, as the reports have it."""

import sys

import pytest
from driver import GIB, MIB, ROOT
from test_frameworks import need


def heights(result, key):
    return [level[key] // MIB for level in result.run["timeline"]["levels"]]


def test_levels_faults_and_caps_come_in_their_order(cufault):
    plan = "memory: {cap: 4GiB, changes: [{after: 'mark:less', cap: 2GiB}]}"
    result = cufault.steps(plan, "plain:64M plain:1G free mark:less plain:3G plain:32M")
    timeline = result.run["timeline"]
    assert heights(result, "in_use")[-4:] == [64, 1088, 64, 96]
    assert min(heights(result, "overhead")) > 200
    assert [cap["bytes"] for cap in timeline["caps"]] == [4 * GIB, 2 * GIB]

    (fault,) = timeline["faults"]
    order = [timeline["levels"][-2], timeline["caps"][1], fault, timeline["levels"][-1]]
    assert order == sorted(order, key=lambda each: each["microseconds"])
    assert fault == {"microseconds": result.run["faults"][0]["microseconds"], "count": 1}


def test_idle_reserve_is_cached(cufault):
    result = cufault.steps(None, "hoard async:256M free sync")
    assert 256 in heights(result, "in_use")
    assert (heights(result, "in_use")[-1], heights(result, "cached")[-1]) == (0, 256)


def test_long_run_keeps_to_its_space_and_keeps_its_peak(cufault):
    steps = "plain:2M free " * 1500
    plan = "faults: [{call: pinned, times: forever}]"
    result = cufault.steps(plan, f"{steps} plain:1G free {'pinned:1M ' * 700} {steps}")
    assert 50 < len(heights(result, "in_use")) <= 257
    assert max(heights(result, "in_use")) == 1024
    assert sum(fault["count"] for fault in result.run["timeline"]["faults"]) == 700


@pytest.mark.gpu
def test_pool_of_a_framework_is_cached(cufault):
    need("torch")
    script = ROOT / "tests/e2e/frameworks/with_torch.py"
    result = cufault.run(None, sys.executable, script, options=["--cap", "2GiB"])
    assert result.status == 0, result.stdout
    # The large batch's tensors are in use until the step fails, and their blocks are cached after.
    assert max(heights(result, "in_use")) >= 1024
    levels = zip(heights(result, "cached"), heights(result, "in_use"), strict=True)
    assert any(cached >= 1024 > 256 > in_use for cached, in_use in levels)
    assert result.run["timeline"]["faults"]
