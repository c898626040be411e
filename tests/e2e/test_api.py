"""The functions of cufault.h."""

import subprocess

import pytest
from driver import MIB, ROOT, line_of


def run(cufault, scenario, **variables):
    return cufault.run(None, cufault.program("api"), scenario, env=variables)


def at(label, source="api.c"):
    return "{}:{}".format(*line_of(source, label))


def test_arm_and_lift(cufault):
    result = run(cufault, "arms_and_lifts")
    assert result.printed("status") == [0, 2, 2, 0, 0]
    assert (result.printed("matched"), result.printed("fired")) == ([4], [2])
    assert f"cudaMalloc(2 MiB) at try_size  {at('try_size')} < arms_and_lifts" in result.stdout
    assert (result.printed("inside"), result.printed("sync")) == ([2, 2], [1])
    assert result.printed("class") == [2, 0, 2]
    assert (result.status, result.run["faults_fired"]) == (0, 7)
    assert "after 7 faults that it armed itself" in result.stdout


@pytest.mark.sim
def test_bad_rule_is_explained_and_arms_nothing(cufault):
    result = run(cufault, "refuses_bad_rules")
    assert (result.printed("armed"), result.printed("status")) == ([-1] * 8, [0] * 6)
    assert result.printed("unknown") == [-1]
    for message in "did you mean 'alloc'?", "rule:1:15: unknown key 'nht'", "has no 'after'":
        assert message in result.stdout


def test_live_resources(cufault):
    result = run(cufault, "takes_stock")
    assert result.printed("grown") == [0, 1]
    assert result.printed("counter") == [3 * MIB, 1, MIB, 1, 1, 0, 0, 0, 0, 0]
    assert f"3 MiB in 1 block from cudaMalloc at takes_stock  {at('replaced')}" in result.stdout
    assert "1 stream from cudaStreamCreate at takes_stock" in result.stdout


def test_forked_child_keeps_the_rule(cufault):
    result = run(cufault, "child_counts_for_itself")
    assert (result.printed("child"), result.printed("parent")) == ([0], [2])


@pytest.mark.parametrize("flaw", ["0", "6"])
def test_loop_fails_each_call_once_and_persistently(cufault, flaw):
    result = run(cufault, "sweeps", FLAW=flaw)
    assert (result.printed("fired"), result.printed("ended")) == ([0, *[1, 0] * 4, 0], [0])


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"FLAW": "1"}, f"2 MiB in 1 block from cudaMalloc at block_of_code  {at('first')}"),
        ({"FLAW": "1"}, "a leak when call 2 failed, and all later ones: cudaMalloc(1 MiB) at try_"),
        ({"FLAW": "2"}, "a misuse, such as a double free, when call 2 failed: "),
        ({"FLAW": "3"}, "retries without end when call 2 failed, and all later ones"),
        ({"FLAW": "4"}, "nothing was tested"),
        ({"FLAW": "5"}, "the sweep was left before its end"),
        ({"FLAW": "7"}, "a leak when call 2 failed: cudaMalloc(1 MiB)"),
        ({"RULE": "aloc"}, "unknown call 'aloc'"),
    ],
)
def test_loop_does_not_pass(cufault, variables, message):
    result = run(cufault, "sweeps", **variables)
    assert result.printed("ended") == [-1]
    assert message in result.stdout


@pytest.mark.sim
def test_outside_cufault_nothing_passes(cufault):
    stdout = cufault.bare(cufault.program("api"), "outside").stdout
    assert stdout.startswith("active: 0\narmed: -2\nread: -1\ntexts: 1\nbegun: -1\nended: -1\n")
    assert "start it with: cufault run -- PROGRAM" in stdout


@pytest.mark.sim
def test_in_a_check_suite(cufault):
    result = cufault.run(None, cufault.program("in_check"))
    assert (result.status, result.run["exit_code"]) == (1, 1)
    assert "Checks: 2, Failures: 1, Errors: 0" in result.stdout
    assert "survives_every_failure:1: a leak when call 2 failed" in result.stdout
    assert at("first", "in_check.c") in result.stdout


@pytest.mark.sim
@pytest.mark.parametrize("language", ["gcc -xc -std=c99", "g++ -xc++ -std=c++11"])
def test_header_compiles_strictly(language):
    options = [
        "-Wall",
        "-Wextra",
        "-Wpedantic",
        "-Werror",
        "-fsyntax-only",
        f"-I{ROOT}/include",
        "-",
    ]
    subprocess.run([*language.split(), *options], input=b"#include <cufault.h>\n", check=True)
