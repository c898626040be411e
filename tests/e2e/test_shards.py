"""--shard and `cufault merge`."""

import json
import shutil

import pytest
from test_suite import MIXED

sim = pytest.mark.sim


def shards(cufault, *command, count=3, options="", **arguments):
    paths = [f"shard-{index}.json" for index in range(1, count + 1)]
    for index, path in enumerate(paths, 1):
        result = cufault.sweep(f"--shard {index}/{count} {options}", *command, **arguments)
        assert result.report["shard"]["index"] == index
        (cufault.folder / "report.json").rename(cufault.folder / path)
    return paths


def essence(report):
    fields = (
        "kind message bytes stack defect status runs in_runs outcome faults_fired replay_command"
    )
    return (
        report["verdict"],
        [[finding[name] for name in fields.split()] for finding in report["findings"]],
        [
            [run.get(name) for name in ("site", "nth", "way", "seed", "outcome")]
            for run in report["runs"]
        ],
        report.get("sweep", {}).get("sites"),
        report["inconclusive"],
        report["accept"],
    )


@pytest.mark.parametrize(
    ("program", "form"),
    [
        pytest.param("sweeps", "several_defects", marks=sim),
        pytest.param("sweeps", "careless_twice", marks=sim),
        pytest.param("sweeps", "two_messages", marks=sim),
        pytest.param("../workloads/vmm_growth", "correct", marks=sim),
        ("../workloads/multi_buffer", "double-free"),
    ],
)
def test_three_shards_give_the_unsharded_sweep(cufault, program, form):
    command = cufault.program(program), form
    # A replay plan has the timeout, which would otherwise follow the time of each baseline.
    options = "--jobs 1 --timeout 60s"
    whole = cufault.sweep(options, *command)
    paths = shards(cufault, *command, options=options)
    merged = cufault.command("merge", *reversed(paths))
    assert (merged.status, essence(merged.report)) == (whole.status, essence(whole.report))
    assert merged.report["unchecked"] == whole.report["unchecked"]
    assert merged.stdout.split("\n")[1:] == whole.stdout.split("\n")[1:]
    counts = [len(json.loads(cufault.text(path))["runs"]) for path in paths]
    assert max(counts) < sum(counts) == len(whole.report["runs"])


@sim
def test_shards_of_a_stress_have_its_seeds(cufault):
    command = cufault.workload("tile_list"), "correct"
    plan = "accept: [{kind: leak, reason: r}]"
    whole = cufault.stress("--runs 10 --seed 5", *command, plan=plan)
    paths = shards(cufault, *command, options="--runs 10 --seed 5", verb="stress", plan=plan)
    assert essence(cufault.command("merge", *paths).report) == essence(whole.report)


@sim
def test_defect_that_each_shard_shrinks_is_shown_once(cufault):
    paths = shards(
        cufault, cufault.workload("tile_list"), "leak", options="--runs 12", verb="stress"
    )
    (finding,) = cufault.command("merge", *paths).report["findings"]
    assert (finding["kind"], finding["faults_fired"], finding["status"]) == ("leak", 1, "confirmed")


@sim
def test_shards_of_a_suite(cufault):
    whole = cufault.suite(MIXED)
    for index in "123":
        cufault.suite(MIXED, "--shard", f"{index}/3")
        (cufault.folder / "report.json").rename(cufault.folder / f"{index}.json")
    merged = cufault.command("merge", "3.json", "1.json", "2.json")
    assert merged.status == whole.status == 1
    for key, field in ("cases", "headline"), ("cases", "first_run"), ("runs", "replay_command"):
        assert [each[field] for each in merged.report[key]] == [
            each[field] for each in whole.report[key]
        ]
    assert merged.report["unchecked"] == whole.report["unchecked"]

    cufault.suite(MIXED.replace("nth: 9", "nth: 8"), "--shard", "3/3")
    (cufault.folder / "report.json").rename(cufault.folder / "3.json")
    assert "is foreign" in cufault.command("merge", "1.json", "2.json", "3.json").stderr


@sim
def test_empty_shard_is_no_pass_but_merges(cufault):
    paths = shards(cufault, cufault.workload("tile_list"), "correct", count=16)
    # The sweep has fewer runs than shards. Which shard gets a run depends on the build.
    verdicts = [json.loads(cufault.text(path))["verdict"] for path in paths]
    assert set(verdicts) == {"inconclusive", "pass"}
    assert cufault.command("merge", *paths).status == 0


@sim
def test_missing_and_repeated_shards(cufault):
    first, _, third = shards(cufault, cufault.workload("tile_list"), "correct")
    for paths, message in [
        ([first, third], "shard 2/3 is missing"),
        ([first], "shards 2/3, 3/3 are missing"),
        ([first, third, first], "shard 1/3 is given twice"),
    ]:
        result = cufault.command("merge", *paths)
        assert (result.status, result.report, message in result.stderr) == (2, None, True)
    cufault.command("merge", "--partial", first, third).assert_inconclusive("shard 2/3 is missing")


@sim
@pytest.mark.parametrize(
    ("options", "form", "plan", "message"),
    [
        ("--shard 2/2", "leak", None, "its command is"),
        ("--shard 2/3", "correct", None, "its number of shards is 3, not 2"),
        ("--shard 2/2 --seed 1", "correct", None, "its seed is 1, not 0"),
        ("--shard 2/2 --calls alloc", "correct", None, "other options"),
        ("--shard 2/2", "correct", "expect: {leaks: ignore}", "another plan"),
        ("", "correct", None, "not a shard's report"),
    ],
)
def test_foreign_shard(cufault, options, form, plan, message):
    first, second = shards(cufault, cufault.workload("tile_list"), "correct", count=2)
    cufault.sweep(options, cufault.workload("tile_list"), form, plan=plan)
    (cufault.folder / "report.json").rename(cufault.folder / second)
    result = cufault.command("merge", first, second)
    assert (result.status, f"{second} is foreign" in result.stderr) == (2, True)
    assert message in result.stderr


@sim
def test_shard_of_another_build(cufault):
    shutil.copy(cufault.workload("tile_list"), cufault.folder / "app")
    first, second = shards(cufault, "./app", "correct", count=2)
    with open(cufault.folder / "app", "ab") as app:
        app.write(b"rebuilt")
    cufault.sweep("--shard 2/2 --jobs 2", "./app", "correct")
    (cufault.folder / "report.json").rename(cufault.folder / second)
    cufault.command("merge", first, second).assert_inconclusive("ran different builds of app")


@sim
def test_shard_whose_baseline_failed(cufault):
    command = "sh", "-c", f"test -z $BROKEN && exec '{cufault.workload('tile_list')}' correct"
    first, second = shards(cufault, *command, count=2)
    cufault.sweep("--shard 2/2", *command, env={"BROKEN": "1"})
    (cufault.folder / "report.json").rename(cufault.folder / second)
    cufault.command("merge", first, second).assert_inconclusive("the baseline failed")


@sim
def test_damaged_report_is_refused(cufault):
    first, second = shards(cufault, cufault.workload("tile_list"), "leak", count=2)
    text = cufault.text(second)
    damages = [text[: len(text) // 2], "[]", "", text.replace('"format": 1', '"format": 2')]
    for key in "targets", "trials", "causes":
        report = json.loads(text)
        report["shard"]["details"][key] = [None] * (len(report["shard"]["details"][key]) + 1)
        damages.append(json.dumps(report))
    for damage in [*damages, json.dumps(json.loads(text) | {"runs": []})]:
        cufault.write(second, damage)
        result = cufault.command("merge", first, second)
        assert (result.status, second in result.stderr) == (2, True), damage[:100]


@sim
def test_shard_that_cannot_start_leaves_no_old_report(cufault):
    cufault.sweep("--shard 1/2", "true")
    (cufault.folder / "report.json").rename(cufault.folder / "old.json")
    result = cufault.call(
        [cufault.path, "sweep", "--shard", "1/2", "--json", "old.json", "--", "./app"]
    )
    assert (result.status, (cufault.folder / "old.json").exists()) == (2, False)


@sim
def test_suites_shard_from_another_folder_is_foreign(cufault):
    text = "cwd: ${BUILD}\ncases: [{name: a, command: [./app]}, {name: b, command: [./app]}]"
    for index in "12":
        cufault.suite(text, "--shard", f"{index}/2", env={"BUILD": index})
        (cufault.folder / "report.json").rename(cufault.folder / f"{index}.json")
    assert "is foreign" in cufault.command("merge", "1.json", "2.json").stderr
