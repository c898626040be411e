"""Usage, bad input, and runs that prove nothing."""

import re
import shutil

import pytest
from driver import PROBE

pytestmark = pytest.mark.sim


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rnu", "unknown command 'rnu'; did you mean 'run'?"),
        ("suite", "this command takes the files of suites"),
        ("suite plan.yaml", "plan.yaml:1:1: a suite lists 'cases'"),
        ("suite plan.yaml -- true", "runs no program of its own"),
        ("merge", "this command takes the JSON reports of shards"),
        ("merge plan.yaml", "plan.yaml is not a whole JSON report"),
        ("merge none.json", "cannot read the report none.json"),
        ("doctor now", "this command takes only options"),
        ("doctor --backend cpu", "unknown value 'cpu'"),
        *[
            (f"sweep --shard {text} -- true", "'shard' must be I/N")
            for text in ["0/3", "4/3", "1", "1/0", "1/2/", "a/b", "-1/2", "1/10001"]
        ],
        ("run --drive true -- true", "'drive' needs 'ready'"),
        ("run --ready a* -- true", "a pattern that needs some output"),
        ("run --json r --html ./r -- true", "--json and --html would both write"),
        ("run plan.yaml --junit plan.yaml -- true", "would overwrite plan.yaml"),
        ("sweep plan.yaml -- true", "plan.yaml:1:24: sweep decides when calls fail"),
        ("sweep --calls aloc -- true", "--calls: unknown call 'aloc'; did you mean 'alloc'?"),
        ("sweep --calls cuMemFree -- true", "cannot fail 'cuMemFree'"),
        ("sweep --no-baseline -- true", "cannot do without a baseline"),
        ("sweep --all=yes -- true", "--all takes no value"),
        ("sweep --runs 3 -- true", "unknown option '--runs'"),
        ("sweep --jobs 0 -- true", "--jobs: 'jobs' must be a whole number"),
        ("sweep -- ./missing", "cannot start ./missing"),
        ("stress --runs 0 -- true", "--runs: 'runs' must be a whole number"),
        ("stress --for ever -- true", "--for: 'for' must be a duration"),
        ("stress --resume -- true", "unknown option '--resume'"),
        ("run plan.yaml", "no command to run"),
        ("run plan.yaml true", "put '--' before the command"),
        ("run missing.yaml -- true", "cannot read the plan missing.yaml: No such file"),
        ("run . -- true", "cannot read the plan .: Is a directory"),
        ("run plan.yaml --jsno x -- true", "did you mean '--json'?"),
        ("run plan.yaml --json -- true", "--json needs a value"),
        ("run plan.yaml --json plan.yaml -- true", "would overwrite plan.yaml"),
        ("run plan.yaml --out plan.yaml -- true", "cannot write to the folder plan.yaml"),
        ("run plan.yaml --seed 1 --seed=2 -- true", "--seed is given twice"),
        ("run plan.yaml --seed -1 -- true", "--seed: 'seed' must be a whole number"),
        ("run plan.yaml --timeout soon -- true", "--timeout: 'timeout' must be a duration"),
        ("run plan.yaml --backend sym -- true", "did you mean 'sim'?"),
        ("run plan.yaml --shard 1/2 -- true", "--shard only splits a sweep, a stress or a suite"),
        ("run --cap 0 -- true", "--cap: 'cap' must be above zero, not '0'"),
        ("run --cap -1GiB -- true", "--cap: 'cap' must be above zero, not '-1GiB'"),
        ("run --cap lots -- true", "'cap' must be a size such as 512MiB"),
        ("run --iteration step -- true", "'iteration' must be mark:NAME"),
        ("run --from 1G -- true", "unknown option '--from'"),
        ("squeeze --cap 1G -- true", "this command sets the cap itself"),
        ("squeeze --from 1G --to 2G -- true", "--to (2 GiB) cannot be above the first (1 GiB)"),
        ("squeeze --step 0 -- true", "--step: 'step' must be above zero"),
        ("squeeze --no-baseline -- true", "squeeze needs --from"),
        ("squeeze --from 8G --to 1G --step 1M -- true", "7169 runs, and the most is 1000"),
        ("run plan.yaml -- ./missing", "cannot start ./missing: No such file"),
        ("run plan.yaml -- ./plan.yaml", "cannot start ./plan.yaml: Permission denied"),
        ("run plan.yaml -- plan.yaml", "not in PATH; did you mean ./plan.yaml?"),
        ("check", "check takes one plan"),
        ("sweep -j -- true", "--jobs needs a value"),
        ("sweep -j0 -- true", "--jobs: 'jobs' must be a whole number"),
        ("sweep -j2 --jobs 3 -- true", "--jobs is given twice"),
        ("sweep -json r -- true", "unknown option '-json'; did you mean '--json'?"),
        ("merge -o x a.json", "unknown option '--out'"),
        ("suite - -", "- is given twice"),
        ("run - -- true", "<stdin>:1:1: the plan is empty"),
        ("run plan.yaml extra -- true", "unexpected 'extra'"),
        ("run --cap 150% -- true", "'cap' must be a percentage above 0% and at most 100%"),
        ("squeeze --backend sim --from 10% --to 20% -- true", "cannot be above the first"),
    ],
)
def test_bad_usage(cufault, words, message):
    plan = "faults: [{call: alloc, nth: 2}]"
    (cufault.folder / "plan.yaml").write_text(plan)
    result = cufault.call([cufault.path, *words.split()])
    assert (result.status, result.stdout) == (2, "")
    assert message in result.stderr
    assert (cufault.folder / "plan.yaml").read_text() == plan


def test_bad_plan_starts_nothing(cufault):
    result = cufault.run("faults:\n  - call: alloc\n    nht: 2\n", "touch", "started")
    assert result.status == 2
    assert result.stderr == "plan.yaml:3:5: unknown key 'nht' in 'faults'; did you mean 'nth'?\n"
    assert [path.name for path in cufault.folder.iterdir()] == ["plan.yaml"]


def test_check_spells_out_runtime_names(cufault):
    (cufault.folder / "p.yaml").write_text(
        "faults: [{call: cudaMalloc, error: 999, min_size: 1.5gb}]"
    )
    result = cufault.call([cufault.path, "check", "p.yaml"])
    assert result.status == 0
    assert re.search(r"cuMemAlloc\n +from the program's own code \(origin: app\)", result.stdout)
    assert "1610612736 bytes" in result.stdout
    assert "warning: CUDA_ERROR_UNKNOWN is not a documented status of cuMemAlloc" in result.stderr


def test_program_without_cuda(cufault):
    cufault.run(PROBE, "true").assert_inconclusive("no CUDA call was seen")


def test_program_that_the_preload_cannot_enter(cufault):
    cufault.run(PROBE, cufault.program("sealed")).assert_inconclusive("could not enter the program")


def test_static_runtime_on_the_simulated_device(cufault):
    result = cufault.run(PROBE, cufault.workload("flush_retry-static"), "correct")
    result.assert_inconclusive("link with -cudart shared, or use a GPU")


def test_unimplemented_call_is_named(cufault):
    result = cufault.scenario("leaks", "captured")
    result.assert_inconclusive(
        "the simulated device does not implement capturing other work than launches"
    )


def test_gpu_backend_never_falls_back(cufault):
    (cufault.folder / "plan.yaml").write_text(PROBE)
    words = [cufault.path, "run", "plan.yaml", "--json", "report.json", "--"]
    result = cufault.call(
        [*words, cufault.workload("flush_retry"), "correct"], {"CUDA_VISIBLE_DEVICES": ""}
    )
    result.assert_inconclusive("try --backend sim")
    assert (result.report["backend"], result.report["device"]) == ("gpu", None)


def test_every_simulated_report_says_that_kernels_do_not_run(cufault):
    for result in cufault.scenario("lives", "coping"), cufault.run(PROBE, "true"):
        assert "kernels and library maths do not run" in result.stdout
        assert "kernels and library maths do not run" in result.report["unchecked"][-1]


def test_awkward_paths_and_arguments(cufault):
    moved = cufault.folder / "my tools: new"
    for part in "bin", "lib":
        shutil.copytree(cufault.prefix / part, moved / part)
    shutil.copy(cufault.program("leaks"), cufault.folder / "it's: #1 \udcff")
    cufault.path = moved / "bin/cufault"
    command = ["sh", "-c", './it* "$0"', "recovering", "", "$x *"]
    result = cufault.run(PROBE, *command, options=["--out", "the logs/deep"])
    assert result.finding("leak")["process"] == "it's: #1 ?"
    assert result.run["replay_plan"].startswith("the logs/deep/")
    assert cufault.replay(result).report["command"] == command
    cufault.assert_replays(result)


def test_incomplete_installation(cufault):
    shutil.copytree(cufault.prefix / "bin", cufault.folder / "bin")
    cufault.path = cufault.folder / "bin/cufault"
    result = cufault.run(PROBE, "true")
    assert result.status == 4
    assert "the installation is incomplete" in result.stderr
