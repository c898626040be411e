"""Which faults a sweep tries, how it reports, and how it is interrupted and resumed."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import time

import pytest
from driver import MIB, line_of, places

WAYS = "once", "persistent", "shortage"

pytestmark = pytest.mark.sim


def sweep(cufault, scenario, options="", **arguments):
    return cufault.sweep(options, cufault.program("sweeps"), scenario, **arguments)


def at(label):
    return line_of("sweeps.c", label)


@pytest.mark.slow
def test_hundred_thousand_allocations_at_ten_sites_take_nine_runs_each(cufault):
    result = sweep(cufault, "ten_sites", "--jobs 2 --calls alloc")
    sites, runs = result.report["sweep"]["sites"], result.report["runs"]
    assert (result.status, [site["calls"] for site in sites]) == (0, [10000] * 10)
    planned = [(site, nth, way) for site in range(10) for nth in (1, 2, 10000) for way in WAYS]
    # The program stops after the round with a failure, so nothing follows one at the last site.
    assert [(run["site"], run["nth"], run["way"]) for run in runs] == [
        (site, nth, way) for site, nth, way in planned if (site, way) != (9, "shortage")
    ]
    for run in runs:
        assert run["faults"][0]["bytes"] == 100 * (run["site"] + 1)
        assert run["persistent"] == (run["way"] == "persistent")
        assert run["faults_fired"] == (1 if run["way"] == "once" else 10 - run["site"])
    assert "10 tried, 0 not reached" in result.stdout


def test_all_tries_every_call(cufault):
    assert sweep(cufault, "leak_in_the_middle").status == 0
    result = sweep(cufault, "leak_in_the_middle", "--all --calls alloc")
    assert (len(result.report["runs"]), result.defects) == (2 * (1 + 5) + 4, ["leak"])
    assert [run["nth"] for run in result.report["runs"] if run["findings"]] == [4]


def test_each_cause_is_shown_once_and_the_worst_first(cufault):
    result = sweep(cufault, "several_defects", "--calls alloc")
    findings = result.report["findings"]
    assert result.defects == ["crash", "leak", "leak", "leak"]
    labels = ["crash", "pair", "one", "other"]
    assert all(at(label) in places(each) for label, each in zip(labels, findings, strict=True))
    assert [each["runs"] for each in findings] == [2, 9, 2, 2]
    assert result.stdout.count("  replay  ") == 4
    for finding in findings:
        again = cufault.replay(result, finding)
        assert [each["stack"] for each in again.run["findings"]] == [finding["stack"]]


def test_one_check_that_aborts_is_one_cause_with_all_its_places(cufault):
    result = sweep(cufault, "one_assertion")
    assert result.defects == ["abort"]
    assert "assertion failed at line" in result.stdout
    assert "insist_elsewhere" in result.stdout.split("also")[1]


def test_persistent_fault_stays_one_in_its_replay(cufault):
    runs = sweep(cufault, "several_defects").report["runs"]
    run = next(run for run in runs if run["faults_fired"] > 2)
    assert "after: fault:first\n  times: forever" in cufault.text(run["replay_plan"])
    again = cufault.run(
        cufault.folder / run["replay_plan"], cufault.program("sweeps"), "several_defects"
    )
    assert again.run["faults_fired"] == run["faults_fired"]


def test_replay_of_a_persistent_fault_passes_if_no_later_call_comes(cufault):
    result = cufault.sweep("", cufault.workload("tile_list"), "leak")
    run = next(run for run in result.report["runs"] if run["findings"] and run["persistent"])
    cufault.run(
        cufault.folder / run["replay_plan"], cufault.workload("tile_list"), "correct"
    ).assert_passed()

    alone = "faults: [{call: map, optional: true}]"
    cufault.run(alone, cufault.workload("tile_list"), "correct").assert_inconclusive("never fired")


def test_calls_and_a_plans_rules_choose_the_sites(cufault):
    def swept(options, plan=None):
        report = cufault.sweep(
            options, cufault.workload("multi_buffer"), "correct", plan=plan
        ).report
        return [site["call"] for site in report["sweep"]["sites"]], report["runs"]

    assert swept("")[0][:4] == ["cudaStreamCreate", "cudaMalloc", "cudaMalloc", "cudaMallocHost"]
    assert {"cudaMemcpyAsync", "cudaStreamSynchronize"} < set(swept("")[0][4:])
    assert swept("--calls pinned,sync")[0] == ["cudaMallocHost", "cudaStreamSynchronize"]
    plan = "faults: [{call: [alloc, copy], inside: solver_step, error: cudaErrorUnknown}]"
    calls, runs = swept("", plan)
    assert calls == ["cudaMemsetAsync", "cudaMemcpyAsync"]
    assert {fault["error"] for run in runs for fault in run["faults"]} == {"CUDA_ERROR_UNKNOWN"}
    assert swept("--calls handle", plan)[0] == ["cudaStreamCreate"]


def test_stripped_program_keeps_its_sites_apart(cufault):
    subprocess.check_call(["strip", "-o", cufault.folder / "bare", cufault.program("sweeps")])
    result = cufault.sweep("", "./bare", "several_defects")
    assert result.defects == ["crash", "leak", "leak", "leak"]
    assert cufault.replay(result, result.report["findings"][3]).finding("leak")["bytes"] == 4 * MIB


def test_nothing_to_sweep_is_no_pass(cufault):
    sweep(cufault, "patient", "--calls pinned").assert_inconclusive("no call to sweep (pinned)")
    plan = "faults: [{call: alloc, inside: nowhere}, {call: alloc}]"
    sweep(cufault, "two_messages", plan=plan).assert_inconclusive("for the rule at plan.yaml:1:10")
    cufault.sweep("", "true").assert_inconclusive("no CUDA call was seen")
    sweep(cufault, "no_such_scenario").assert_inconclusive("the baseline failed")
    sweep(cufault, "every_site_vanishes").assert_inconclusive("1 of 1 site was not reached")


def test_site_that_is_not_reached_is_named(cufault):
    result = sweep(cufault, "one_site_vanishes", "--calls alloc")
    result.assert_inconclusive("1 of 3 sites was not reached again")
    assert result.report["sweep"]["sites_not_reached"] == 1
    assert "3 tried, 1 not reached" in result.stdout
    assert "{}:{}".format(*at("vanishing")) in result.stdout


def test_loop_is_cut_short_and_confirmed_with_the_whole_timeout(cufault):
    result = cufault.sweep("--timeout 4s", cufault.workload("flush_retry"), "endless-retry")
    (finding,) = result.report["findings"]
    assert "still retrying after 4 s" in finding["message"]
    assert places(finding)[0] == line_of("workloads/flush_retry.cu", "endless-retry", "reported")
    hangs = [run["findings"][0]["message"] for run in result.report["runs"] if run["findings"]]
    # The last is the loop around a failed start, whose retries no hook can count.
    assert [" after 4 s" in message for message in hangs] == [True] + 5 * [False] + [True]


def test_lack_of_memory_shows_a_defect_that_a_failed_start_has_too(cufault):
    result = sweep(cufault, "waits_for_ever", "--timeout 1s")
    assert {run["round"] for run in result.report["runs"] if run["findings"]} >= {"other-calls"}
    assert result.defects == ["hang"]
    assert "still retrying" in result.report["findings"][0]["message"]


def test_idle_run_is_cut_short_and_confirmed_with_the_whole_timeout(cufault):
    result = sweep(cufault, "deadlocks", "--calls alloc --timeout 6s")
    (finding,) = result.report["findings"]
    assert (finding["status"], "running after 6 s" in finding["message"]) == ("confirmed", True)
    hangs = [run["findings"][0]["message"] for run in result.report["runs"] if run["findings"]]
    assert sum(" after 6 s" in message for message in hangs) == 1 < len(hangs)
    assert "give it a longer --timeout" in result.stdout


def test_long_sleep_that_ends_is_no_hang(cufault):
    result = sweep(cufault, "sleeps_and_gives_up", plan="faults: [{call: alloc}]")
    assert "confirming a finding (hang)" in result.stderr
    assert (result.status, {run["outcome"] for run in result.report["runs"]}) == (
        0,
        {"clean-error"},
    )


def test_long_retry_that_ends_is_no_hang(cufault):
    result = sweep(cufault, "patient")
    assert "confirming a finding (hang)" in result.stderr
    assert (result.status, result.report["runs"][1]["outcome"]) == (0, "clean-error")


def test_loop_that_ends_is_not_taken_for_its_endless_neighbour(cufault):
    assert sweep(cufault, "two_loops", "--timeout 4s").defects == ["hang", "leak"]


def test_each_message_that_misses_the_expectation_is_a_cause(cufault):
    result = sweep(cufault, "two_messages", plan="expect: {error_output: memory}")
    assert result.defects == ["expectation"] * 2


@pytest.mark.parametrize("verb", ["sweep", "stress"])
def test_crashes_on_two_lines_of_one_function_are_two_defects(cufault, verb):
    result = sweep(cufault, "careless_twice", verb=verb)
    assert result.defects == ["crash", "crash"]
    assert all("{}:{}".format(*at(label)) in result.stdout for label in ("sooner", "later"))


@pytest.mark.parametrize("options", ["", "--all"])
def test_processes_of_one_name_are_failed_one_by_one(cufault, options):
    assert sweep(cufault, "second_worker_crashes", options).defects == ["crash"]


def test_message_is_that_of_the_last_python_exception(cufault):
    script = """import ctypes
try:
    if ctypes.CDLL("libcudart.so.13").cudaMalloc(ctypes.byref(ctypes.c_void_p()), 1024):
        raise MemoryError("out of memory")
except MemoryError:
    misspelt()"""
    (finding,) = cufault.sweep("", sys.executable, "-c", script).report["findings"]
    assert (finding["kind"], finding["error_message"][:9]) == ("wrong-error", "NameError")


def test_hang_after_the_retries_is_no_loop(cufault):
    (finding,) = sweep(cufault, "stuck", "--timeout 1s").report["findings"]
    assert "still running" in finding["message"]


def test_finding_that_does_not_come_back_is_flaky(cufault):
    result = sweep(cufault, "crashes_once")
    assert (result.status, result.report["findings"][0]["status"]) == (1, "flaky")
    assert "1. flaky crash" in result.stdout
    assert "it came back in 0 of 5 repeats" in result.stdout


def test_flaky_finding_is_given_with_its_rate(cufault):
    (finding,) = sweep(cufault, "crashes_every_third_time", "--calls alloc").report["findings"]
    assert (finding["status"], finding["recurrences"], finding["repeats"]) == ("flaky", 2, 5)


def test_site_that_is_missed_once_gets_a_second_try(cufault):
    result = sweep(cufault, "site_comes_back", "--no-fork")
    assert (result.status, result.report["sweep"]["sites_not_reached"]) == (0, 0), result.stdout


def test_line_that_changes_during_the_sweep_is_not_wrong_output(cufault):
    result = sweep(cufault, "prints_the_hour", "--no-fork")
    assert result.status == 0, result.stdout
    assert "that differ between runs with no fault" in "\n".join(result.report["unchecked"])


def interrupt(cufault, words, after_runs):
    """As Ctrl-C does, once so many runs are saved."""

    def saved():
        files = list(cufault.folder.glob("cufault-out/*.progress"))
        return files[0].read_text().count("\n") - 2 if files else 0

    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "env": os.environ}
    with subprocess.Popen(words, cwd=cufault.folder, start_new_session=True, **pipes) as process:
        while saved() < after_runs and process.poll() is None:
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGINT)
        return process.communicate()[0].decode(), process.returncode


def test_interrupted_sweep_reports_and_resumes(cufault):
    shutil.copy(cufault.program("sweeps"), cufault.folder / "interrupted")
    words = cufault.words(None, "./interrupted", "slow_and_leaky", verb="sweep")
    stdout, status = interrupt(cufault, words, 4)

    report = json.loads(cufault.text("report.json"))
    done = len(report["runs"])
    assert (status, report["verdict"], report["sweep"]["interrupted"]) == (-2, "fail", True)
    assert 4 <= done < 16 <= report["sweep"]["runs_planned"]
    assert report["findings"][0]["status"] == "unconfirmed"
    assert "--resume goes on from here" in stdout
    assert subprocess.run(["pgrep", "-x", "interrupted"]).returncode == 1

    (cufault.folder / "hurry").touch()
    (progress,) = cufault.folder.glob("cufault-out/*.progress")
    progress.write_text(progress.read_text() + 'cut-off {"json')
    for resumed in done, 25:
        result = cufault.sweep("--resume", "./interrupted", "slow_and_leaky")
        assert (result.report["sweep"]["runs_resumed"], len(result.report["runs"])) == (resumed, 25)
        assert f"in at least {max(18 - resumed, 0)} runs" in result.stderr
        assert ("for shortages" in result.stderr) == (resumed == done)
        assert [each["status"] for each in result.report["findings"]] == ["confirmed"]

    changed = cufault.sweep("--resume", "./interrupted", "slow_and_leaky", env={"MODE": "fast"})
    assert ["the environment is not" in each.stdout for each in (result, changed)] == [False, True]

    os.utime(cufault.folder / "interrupted", (0, 0))
    result = cufault.sweep("--resume", "./interrupted", "slow_and_leaky")
    assert "the program or cufault has changed" in result.stderr
    assert result.report["sweep"]["runs_resumed"] == 0


def test_resumed_runs_keep_their_sites_when_those_come_in_another_order(cufault):
    for name in "one", "two":
        shutil.copy(cufault.workload("tile_list"), cufault.folder / name)
    command = "sh", "-c", "for name in $(cat order); do ./$name correct || exit; done"
    for order in "one two", "two one":
        cufault.write("order", order)
        report = cufault.sweep("--resume --calls alloc", *command).report
        sites = [site["process"] for site in report["sweep"]["sites"]]
        assert sites == order.split()
        for run in report["runs"]:
            assert sites[run["site"]] == run["faults"][0]["process"]
    assert report["sweep"]["runs_resumed"] == len(report["runs"]) > 0


@pytest.mark.parametrize(
    ("verb", "plan", "options"),
    [("sweep", None, []), ("stress", "faults: [{call: alloc, probability: 1}]", ["--runs", "1"])],
)
def test_interruption_makes_no_hang_of_a_loop_that_was_stopped_early(cufault, verb, plan, options):
    words = cufault.words(plan, cufault.program("sweeps"), "patient", verb=verb, options=options)
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, cwd=cufault.folder, text=True, **pipes) as process:
        assert any("confirming a finding (hang)" in line for line in process.stderr)
        process.terminate()
        stdout = process.stdout.read()

    report = json.loads(cufault.text("report.json"))
    assert (report["verdict"], report["findings"]) == ("inconclusive", []), stdout
    assert "hang" not in [run["outcome"] for run in report["runs"]]
    (doubt,) = [each for each in report["inconclusive"] if "a retry loop or a wait ends" in each]
    assert "patient" in doubt
    if verb == "sweep":
        result = sweep(cufault, "patient", "--resume")
        assert (result.status, result.report["runs"][1]["outcome"]) == (0, "clean-error")


def test_progress_is_redrawn_only_on_a_terminal(cufault):
    words = cufault.words(None, cufault.program("sweeps"), "slow_and_leaky", verb="sweep")
    plain = cufault.call(words).stderr
    assert "10 of 10 runs, 2 with a finding\n" in plain
    assert "\r" not in plain

    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"}
    subprocess.run(words, cwd=cufault.folder, env=env, stdin=subprocess.DEVNULL, stderr=theirs)
    shown = b""
    while b"confirming" not in shown:
        shown += os.read(ours, 1 << 16)
    assert b" s left\r\x1b[Kcufault: " in shown


def test_rule_whose_sites_an_earlier_one_has_is_no_doubt(cufault):
    plan = "faults: [{call: alloc}, {call: alloc, inside: use}]"
    result = sweep(cufault, "two_messages", plan=plan)
    assert (result.status, len(result.report["runs"])) == (0, 4), result.stdout


@pytest.mark.sim
def test_failed_baseline_is_quoted_and_an_empty_log_is_not_named(cufault):
    result = cufault.sweep("", sys.executable, "-c", "import no_such_framework")
    result.assert_inconclusive("No module named 'no_such_framework'; see ")
    assert "stderr" not in cufault.sweep("", "false").report["inconclusive"][0]
