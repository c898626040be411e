"""Input as people type it gives the same result as the clean form."""

import shlex

import pytest
from driver import MIB, PROBE

pytestmark = pytest.mark.sim

CLEAN = """\
timeout: 90s
iteration: call:cudaDeviceReset
faults:
  - {call: cudaMalloc, error: CUDA_ERROR_INVALID_VALUE, min_size: 1MiB}
  - {call: pinned, min_size: 1MiB, optional: true}
memory: {cap: HALF}
frees: {delay: sync}
expect: {outcome: [recovered, clean-error], leaks: error-paths}
accept: [{kind: misuse, reason: Old}]
"""
TYPED = """\
$schema: ./plan.json
x-large: &large {Min_Size: 1mb}
Expect: {Leaks: Error_Paths, Outcome: [Recovered, CLEAN-ERROR]}
Env:
Faults:
  - {<<: *large, Error: cuda_error_invalid_value, CALL: CUDAMALLOC}
  - {<<: *large, call: Pinned, optional: Yes}
Memory:
  Cap: 50%
  Changes:
Frees: {Delay: Sync}
Timeout: 1m30s
Iteration: "Call: cudadevicereset"
Accept: [{Reason: Old, Kind: Misuse}]
---
"""


@pytest.fixture
def total(cufault):
    """The size of the simulated card, as the refusal of a larger cap gives it."""
    message = cufault.run(None, "true", options=["--cap", "1P"]).stderr
    return int(message.split("above the ")[1].split()[0]) * MIB


def test_replay_plan_and_shard_are_those_of_the_clean_form(cufault, total):
    command = cufault.workload("tile_list"), "leak"

    def essence(plan, options):
        run = cufault.run(plan, *command).run
        stress = cufault.stress(f"--shard 1/2 --runs 2 {options}", *command, plan=plan)
        replays = [cufault.text(each["replay_plan"]) for each in [run, *stress.report["runs"]]]
        return replays, stress.report["shard"]

    clean = CLEAN.replace("HALF", str(total // 2))
    expected = essence(clean, "--calls alloc,map --for 90s")
    assert essence(TYPED, "--calls ALLOC,Map --for 1m30s") == expected
    assert essence(clean, "--calls alloc --for 90s")[1] != expected[1]


def test_shards_of_a_suite_in_both_forms_merge(cufault):
    program = cufault.workload("tile_list")
    clean = f"""\
cases:
  - {{name: a, mode: sweep, command: [{program}, correct], options: {{calls: alloc, seed: 1}}}}
  - {{name: b, mode: sweep, command: [{program}, correct], options: {{calls: alloc, seed: 2}}}}
"""
    typed = f"""\
$schema: suite.json
Options:
Cases:
  - &first
    Name: a
    Mode: Sweep
    Command: [{program}, correct]
    Plan:
    Options: &options {{Calls: Alloc, Seed: 1}}
  - {{<<: *first, name: b, options: {{<<: *options, seed: 2}}}}
---
"""
    for index, text in enumerate([clean, typed], 1):
        cufault.suite(text, "--shard", f"{index}/2")
        (cufault.folder / "report.json").rename(cufault.folder / f"{index}.json")
    merged = cufault.command("merge", "1.json", "2.json")
    assert merged.status == 0, merged.stderr
    assert [case["seed"] for case in merged.report["cases"]] == [1, 2]


def test_percentages_are_of_the_cards_total(cufault, total):
    command = cufault.workload("tile_list"), "correct"
    assert cufault.run(None, *command, options=["--cap", "25%"]).run["cap_bytes"] == total // 4

    plan = "memory: {cap: 100%, changes: [{after: 'call:cudaMalloc', cap: 12.5%}]}"
    assert "12.5% of the total" in cufault.call([cufault.path, "check", "-"], input=plan).stdout
    run = cufault.run(plan, *command).run
    assert run["cap_bytes"] == total
    replay = cufault.call([cufault.path, "check", run["replay_plan"]]).stdout
    assert f"({total // 8} bytes) after call:cudaMalloc" in replay

    runs = cufault.squeeze(None, "--from 75% --to 25% --step 25%", *command).report["runs"]
    assert [run["cap_bytes"] for run in runs] == [total * n // 4 for n in (3, 2, 1)]

    suite = f"cases: [{{name: n, command: {list(command)}}}]"
    assert cufault.suite(suite, "--cap", "50%").run["cap_bytes"] == total // 2


def test_percentage_needs_a_card(cufault):
    result = cufault.run(
        None, "touch", "started", options=["--cap", "50%"], env={"CUFAULT_SIM_DEVICES": "0"}
    )
    assert (result.status, "needs a card to measure" in result.stderr) == (2, True)
    assert not (cufault.folder / "started").exists()


def test_plan_from_standard_input(cufault):
    script = f"wc -c; exec '{cufault.program('leaks')}' recovering"
    words = cufault.words(None, "sh", "-c", script, options=["-"])
    cufault.write("plan.yaml", PROBE)
    with (cufault.folder / "plan.yaml").open() as file:
        results = [cufault.call(words, input=PROBE), cufault.call(words, stdin=file)]
    for result in results:
        assert result.kinds == ["leak"]
        assert cufault.text(result.run["stdout_log"]).startswith("0\n")
        assert " < " not in result.run["replay_command"]
        cufault.assert_replays(result)


def test_plan_on_standard_input_is_not_overwritten(cufault):
    cufault.write("plan.yaml", PROBE)
    with (cufault.folder / "plan.yaml").open() as file:
        words = [cufault.path, "run", "-", "--json", "plan.yaml", "--", "true"]
        assert "would overwrite" in cufault.call(words, stdin=file).stderr
    assert cufault.text("plan.yaml") == PROBE


def test_suite_from_standard_input(cufault):
    cufault.write("p.yaml", PROBE)
    text = f"cases: [{{name: n, command: [{cufault.program('leaks')}, recovering], plan: p.yaml}}]"
    assert cufault.command("suite", "-", "--backend", "SIM", input=text).kinds == ["leak"]
    assert "valid suite of 1 case" in cufault.call([cufault.path, "check", "-"], input=text).stdout


@pytest.mark.parametrize("options", ["-j 2 -o logs", "-j2 -ologs", "-j=2 -o=logs"])
def test_short_options(cufault, options):
    report = cufault.sweep(options, cufault.workload("tile_list"), "correct").report
    assert report["sweep"]["jobs"] == 2
    assert report["runs"][0]["stdout_log"].startswith("logs/")


@pytest.mark.parametrize(
    "line",
    [
        "sweep -- ./app",
        "run -- ./app --size 3 'a b'",
        "stress -j 2 --runs 5 -- python train.py",
        "squeeze plan.yaml --from 1G -- ./app -x",
        "run my-plan -- sh script",
        "sweep -- script",
    ],
)
def test_command_is_shown_with_its_separator(cufault, line):
    cufault.write("my-plan", PROBE)
    cufault.write("script", "touch started")
    words = [word for word in shlex.split(line) if word != "--"]
    result = cufault.call([cufault.path, *words])
    assert (result.status, result.stdout) == (2, "")
    assert result.stderr.endswith(f"put '--' before the command:\n  {cufault.path} {line}\n")
