"""Many cases, one report."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from importlib.util import find_spec

import pytest
from driver import ROOT

sim = pytest.mark.sim

SHIPPED = [ROOT / f"configs/{name}.yaml" for name in ("suite", "starter_suite")]
SHARDS = 8

MIXED = """\
cwd: ${CUFAULT_WORKLOADS}
cases:
  - {name: good, command: [./multi_buffer, correct], plan: &plan {faults: [{call: alloc, nth: 2}]}}
  - {name: leaky, command: [./multi_buffer, leak], plan: *plan}
  - {name: silent, command: [./multi_buffer, correct], plan: {faults: [{call: alloc, nth: 9}]}}
  - {name: lost, command: [./missing]}
  - {name: good sweep, mode: sweep, command: [./tile_list, correct], options: {calls: [alloc]}}
  - {name: real, command: [./multi_buffer, correct], only: gpu}
"""


def verdicts(result):
    return {case["name"]: case["verdict"] for case in result.report["cases"]}


def test_shipped_suite_covers_every_workload():
    text = (ROOT / "configs/suite.yaml").read_text()
    for source in ROOT.glob("workloads/*.cu"):
        code = source.read_text()
        if "choose_defect" in code:
            code = (ROOT / "workloads/error_paths.cuh").read_text()
        forms = re.search(r'"(correct [a-z -]+)"', code)
        for form in forms[1].split() if forms else ["correct", "leak"]:
            assert re.search(rf"{source.stem}(\.py)?, {form}\]", text), (source.name, form)
    for source in ROOT.glob("workloads/*.py"):
        assert source.name in text or source.name == "marks.py"


@pytest.mark.gpu
@pytest.mark.parametrize("shard", range(1, SHARDS + 1))
def test_shipped_suites_pass_on_a_gpu(cufault, shard):
    options = ["--backend", "gpu", "--shard", f"{shard}/{SHARDS}"]
    if missing := [name for name in ("torch", "cupy", "jax") if not find_spec(name)]:
        options += ["--skip", ",".join(missing)]
    result = cufault.command("suite", *SHIPPED, *options)
    assert (result.status, set(verdicts(result).values())) == (0, {"pass"}), result.stdout


@sim
@pytest.mark.slow
def test_shipped_suites_pass(cufault):
    result = cufault.command("suite", *SHIPPED, "--backend", "sim", "--timeout", "4s")
    assert result.status == 0, result.stdout
    skipped = [name for name, verdict in verdicts(result).items() if verdict != "pass"]
    on_gpu_only = ["stream_races"] * 4 + ["torch"] * 3 + ["cupy"] * 2 + ["jax"] * 3 + ["torch"] * 3
    assert [name.split()[0] for name in skipped] == on_gpu_only
    assert {case["mode"] for case in result.report["cases"]} == {
        "run",
        "sweep",
        "races",
        "stress",
        "squeeze",
    }


@sim
def test_each_case_has_its_verdict_and_the_worst_decides(cufault):
    result = cufault.suite(MIXED)
    assert result.status == 1
    assert list(verdicts(result).values()) == [
        "pass",
        "fail",
        "inconclusive",
        "inconclusive",
        "pass",
        "skipped",
    ]
    assert "6 cases: 2 passed, 1 failed, 2 inconclusive, 1 skipped" in result.stdout
    assert "lost: cannot start ./missing" in result.stdout
    assert [run["case"] for run in result.report["runs"]] == [
        "good",
        "leaky",
        "silent",
        *["good sweep"] * 6,
    ]
    assert "done; kernels" not in result.stdout


@sim
@pytest.mark.parametrize(
    ("options", "names", "status"),
    [
        ("--filter good", ["good"], 0),
        ("--filter goo", ["good", "good sweep"], 0),
        ("--filter l*,silent --skip leaky", ["silent", "lost"], 3),
        ("--filter real", ["real"], 3),
    ],
)
def test_filters(cufault, options, names, status):
    result = cufault.suite(MIXED, *options.split())
    assert (list(verdicts(result)), result.status) == (names, status)
    listed = cufault.suite(MIXED, "--list", *options.split())
    assert ([line[9:] for line in listed.stdout.splitlines()], listed.report) == (names, None)


@sim
def test_paths_count_from_the_suite(cufault):
    cufault.write("my tests/plans/p.yaml", "faults: [{call: alloc, nth: 2}]")
    cufault.write("my tests/form", "leak")
    shutil.copy(cufault.workload("multi_buffer"), cufault.folder / "my tests/app")
    text = "cases: [{name: a, command: [sh, -c, 'exec ./app $(cat form)'], plan: plans/p.yaml}]"
    result = cufault.suite(text, path="my tests/s.yaml")
    assert (result.status, result.kinds) == (1, ["leak"])
    assert not (cufault.folder / "my tests/cufault-out").exists()

    again = cufault.call(["sh", "-c", result.run["replay_command"]])
    assert result.run["replay_command"] in result.stdout
    assert (again.status, "64 MiB in 1 block" in again.stdout) == (1, True)


@sim
def test_variables(cufault):
    words = "['${A}', '${NONE:-b c}', '$${A}', $A, 'x${A}${A}']"
    result = cufault.suite(f"cases: [{{name: n, command: {words}}}]", env={"A": "echo"})
    assert result.report["cases"][0]["command"] == ["${A}", "b c", "${A}", "$A", "x${A}${A}"]
    (run,) = result.report["runs"]
    assert cufault.text(run["stdout_log"]) == "b c ${A} $A xechoecho\n"


@sim
def test_the_nearest_option_wins(cufault):
    text = """\
options: {seed: 1, no_fork: true, no-fork: false, runs: 2}
cwd: ${CUFAULT_WORKLOADS}
cases:
  - {name: a, mode: stress, command: [./tile_list, correct], plan: {seed: 7}}
  - {name: b, mode: stress, command: [./tile_list, correct], options: {seed: 2, no-fork: false}}
  - {name: c, command: [./tile_list, correct]}
"""
    cases = cufault.suite(text).report["cases"]
    assert [(case["seed"], case["run_count"]) for case in cases] == [(1, 2), (2, 2), (1, 1)]
    assert [case["stress"]["forked"] for case in cases[:2]] == [False, True]
    assert {case["seed"] for case in cufault.suite(text, "--seed", "3").report["cases"]} == {3}


@sim
def test_shared_acceptance_is_unused_only_if_no_case_needs_it(cufault):
    accept = "accept: [{kind: leak, reason: old}, {kind: misuse, reason: gone}]\n"
    result = cufault.suite(accept + MIXED, "--filter", "good,leaky")
    assert result.status == 0
    assert [entry["matches"] for entry in result.report["accept"]] == [1, 0]
    assert re.findall(r"matched no finding \((\w+)\)", result.stdout) == ["gone"]


@sim
@pytest.mark.parametrize(
    ("form", "finds"), [("correct", "leak"), ("leak", "misuse"), ("leak", "[leak, misuse]")]
)
def test_case_fails_unless_it_finds_just_what_it_should(cufault, form, finds):
    command = [cufault.workload("tile_list"), form]
    result = cufault.suite(f"cases: [{{name: n, mode: sweep, command: {command}, finds: {finds}}}]")
    assert (result.status, "should find" in result.stdout) == (1, True)


@sim
@pytest.mark.parametrize(
    ("second", "message"),
    [
        (
            "{name: a, command: [x]}",
            "suite.yaml:3:10: duplicate name 'a'; it is also at suite.yaml:2:10",
        ),
        ("{command: [x]}", "suite.yaml:3:3: 'name' is missing here"),
        ("{name: b}", "'command' is missing here"),
        ("{name: b, command: ./app -x}", "'command' must be a list of words"),
        ("{name: b, command: [x], mod: sweep}", "did you mean 'mode'?"),
        ("{name: b, command: [x], mode: swep}", "did you mean 'sweep'?"),
        ("{name: b, command: [x], plan: no.yaml}", "3:33: cannot read the plan no.yaml"),
        ("{name: b, command: [x], plan: {faults: [{call: aloc}]}}", "3:50: unknown call"),
        ("{name: b, command: [x], options: {runs: 2}}", "'runs' is not an option here"),
        ("{name: b, command: [x], options: {json: f}}", "'json' is not an option here"),
        ("{name: b, command: [x], options: {seed: 1, Seed: 2}}", "duplicate key 'Seed'"),
        ("{name: b, command: [x], options: {timeout: [1]}}", "'timeout' must be a duration"),
        ("{name: b, command: [x], mode: sweep, options: {calls: {}}}", "'call' must be text"),
        (
            "{name: b, command: [x], mode: squeeze, options: {from: 1G, to: 2G}}",
            "3:3: the caps fall",
        ),
        ("{name: b, command: ['${NOT_SET}']}", "NOT_SET is not set"),
        ("{name: b, command: ['${open']}", "write ${NAME}"),
    ],
)
def test_bad_case_starts_nothing(cufault, second, message):
    result = cufault.suite(f"cases:\n- {{name: a, command: [touch, started]}}\n- {second}\n")
    assert (result.status, result.stdout) == (2, "")
    assert message in result.stderr
    assert os.listdir(cufault.folder) == ["suite.yaml"]
    assert message in cufault.call([cufault.path, "check", "suite.yaml"]).stderr


@sim
def test_filter_that_matches_nothing(cufault):
    result = cufault.suite(MIXED, "--filter", "good,leeky")
    assert (result.status, "did you mean 'leaky'?" in result.stderr) == (2, True)


@sim
def test_interruption_reports_what_was_done(cufault):
    cufault.write(
        "s.yaml",
        f"""\
cases:
  - {{name: done, command: ['{cufault.workload("tile_list")}', correct]}}
  - {{name: slow, command: [sh, -c, 'touch started; sleep 60']}}
  - {{name: never, command: [touch, never]}}
""",
    )
    words = [cufault.path, "suite", "s.yaml", "--backend", "sim", "--json", "r.json"]
    with subprocess.Popen(words, cwd=cufault.folder) as process:
        while not (cufault.folder / "started").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    cases = json.loads(cufault.text("r.json"))["cases"]
    assert process.returncode == -signal.SIGINT
    assert [case["verdict"] for case in cases] == ["pass", "inconclusive", "inconclusive"]
    assert not (cufault.folder / "never").exists()


@sim
def test_interrupted_case_keeps_its_findings(cufault):
    command = [cufault.workload("tile_list"), "leak"]
    cufault.write(
        "s.yaml", f"cases: [{{name: n, mode: stress, command: {command}, options: {{for: 1m}}}}]"
    )
    words = [cufault.path, "suite", "s.yaml", "--backend", "sim", "--json", "r.json"]
    with subprocess.Popen(words, cwd=cufault.folder) as process:
        while not list(cufault.folder.glob("*/*.run-9.stdout")) and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
    (case,) = json.loads(cufault.text("r.json"))["cases"]
    assert (process.returncode, case["findings"][0]["kind"]) == (-signal.SIGTERM, "leak")


@sim
def test_option_that_a_mode_lacks_is_passed_over(cufault):
    result = cufault.suite(
        "options: {no-baseline: true}\n" + MIXED, "--filter", "good sweep, leaky"
    )
    assert list(verdicts(result).values()) == ["pass", "pass"]
