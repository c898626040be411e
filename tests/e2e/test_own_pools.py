"""The cufault_pool_* functions, from C. frameworks/tensor_cases.py calls them from Python."""

import re

import pytest
from driver import MIB, line_of

pytestmark = pytest.mark.sim


def run(cufault, scenario, **variables):
    result = cufault.run(None, cufault.program("own_pools"), scenario, env=variables)
    assert result.run["exit_code"] == 0, result.stdout
    return result


def tensors(result):
    return list(zip(result.printed("blocks"), result.printed("bytes"), strict=True))


def at(label):
    return "{}:{}".format(*line_of("own_pools.c", label))


def test_pools_may_hand_out_the_same_offsets(cufault):
    result = run(cufault, "offsets")
    assert (tensors(result), result.printed("grown")) == ([(3, 3120), (1, 3000)], [0])
    assert f"\n3000 bytes in 1 tensor from right at offsets  {at('right')}" in result.stdout


def test_what_a_pool_has_grown_by_is_its_cache(cufault):
    result = run(cufault, "stacked")
    assert tensors(result) == [(2, 3 * MIB), (0, 0)]
    assert (result.printed("own"), result.printed("cached")) == ([0], [3 * MIB])
    assert re.search(
        f"2 MiB in 1 tensor from upper at take .* stacked  {at('upper')}", result.stdout
    )
    assert "cache holds 3 MiB" in result.notes("cache")[0]["message"]
    assert "at exit 0 bytes live" in result.stdout


def test_threads(cufault):
    result = run(cufault, "threads")
    assert (result.printed("matched"), result.printed("refused")) == ([2000], [7])
    assert tensors(result) == [(4, 256), (0, 0)]


def test_forked_child_has_only_its_own_blocks(cufault):
    assert tensors(run(cufault, "forks")) == [(1, 200), (2, 210)]


def test_calls_that_make_no_sense_do_no_harm(cufault):
    result = run(cufault, "misuses")
    assert (tensors(result), result.printed("errno")) == ([(1, 100), (1, 30), (0, 0)], [1])
    assert (result.printed("fails"), result.status) == ([0, 1], 0)


def test_any_name_will_do(cufault):
    result = run(cufault, "names")
    assert (tensors(result), result.status) == ([(4, 32), (0, 0)], 0)
    assert "tensor (pool)" in result.stdout
    assert f"tensor ({'x' * 63})" in result.stdout


def test_plan_fails_a_block(cufault):
    _, stdout = cufault.once(
        "faults: [{call: tensor, nth: 3}]", cufault.program("own_pools"), "names"
    )
    assert re.findall(r"fails: (\d)", stdout) == list("0010")


def test_too_many_pools_are_not_passed_over(cufault):
    run(cufault, "too_many").assert_inconclusive("records")


def test_outside_cufault_they_do_nothing(cufault):
    done = cufault.bare(cufault.program("own_pools"), "names")
    assert (done.returncode, done.stdout.count("fails: 0\n")) == (0, 4)


def test_pool_that_grows_after_a_fault_has_not_leaked(cufault):
    result = cufault.sweep("", cufault.program("own_pools"), "computes")
    assert result.status == 0, result.stdout


@pytest.mark.parametrize("variables", [{}, {"STACKED": "1"}])
def test_loop_fails_each_block_in_three_ways(cufault, variables):
    result = run(cufault, "sweeps", **variables)
    assert result.printed("ended") == [0], result.stdout
    faults = re.findall(r"^fired (\d+) at (\S+)\((\d) MiB", result.stdout, re.MULTILINE)
    expected = [("1", "1"), ("1", "1"), ("1", "4"), ("2", "4"), ("2", "4")]
    assert faults == [(fired, "tensor", size) for fired, size in expected]


def test_loop_names_the_line_of_a_leaked_block(cufault):
    result = run(cufault, "sweeps", LEAKS="1")
    assert result.printed("ended") == [-1]
    assert "a leak when call 2 failed, and memory stayed short: tensor(4 MiB)" in result.stdout
    assert re.search(f"1 MiB in 1 tensor from cache at .* compute  {at('first')}", result.stdout)
