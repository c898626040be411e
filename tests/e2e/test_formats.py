"""What users store, and what their programs read, must keep working. Only add to these."""

from driver import MIB

REPLAY_PLAN_1 = """\
version: 1
backend: gpu
seed: 0
timeout: 30s
faults:
- call: cuMemAlloc
  nth: 2
  process: multi_buffer
  site: [solver_init, main]
"""


def test_stored_replay_plan_and_report_fields(cufault):
    result = cufault.run(REPLAY_PLAN_1, cufault.workload("multi_buffer"), "leak")
    leak = result.finding("leak")
    assert (result.report["format"], leak["bytes"]) == (1, 64 * MIB)

    site = "call driver_call class process library cache stack"
    for entry, fields in [
        (result.report, "verdict backend device plan seed command inconclusive unchecked runs"),
        (result.run, "outcome exit_code signal milliseconds faults_fired peak_bytes notes"),
        (result.run, "replay_plan replay_command stdout_log stderr_log"),
        (result.run["rules"][0], "id matched fired"),
        (result.run["sites"][0], f"{site} calls faults live_count live_bytes peak_bytes"),
        (result.run["faults"][0], f"{site} rule error bytes count"),
        (leak, "kind message bytes count process stack related"),
        (leak["stack"][0], "function file line module offset"),
    ]:
        assert set(fields.split()) <= set(entry)


LIBRARY_REPLAY_PLAN_1 = """\
version: 1
faults:
- {call: cufftPlan1d, nth: 1, error: CUFFT_INTERNAL_ERROR, process: fft_retry, site: [transform]}
- {call: cuMemAlloc, nth: 1, capturing: false, inside: cufftPlan1d}
expect: {outcome: clean-error}
"""


def test_stored_library_plan_and_fields(cufault):
    result = cufault.run(LIBRARY_REPLAY_PLAN_1, cufault.workload("fft_retry"), "correct")
    result.assert_passed()
    fields = [
        [
            fault[name]
            for name in ("class", "error", "library_call", "library_status", "library_error")
        ]
        for fault in result.run["faults"]
    ]
    assert fields == [
        ["cufft", "CUFFT_INTERNAL_ERROR", None, None, None],
        ["alloc", "CUDA_ERROR_OUT_OF_MEMORY", "cufftPlan1d", 2, "CUFFT_ALLOC_FAILED"],
    ]


CAPPED_REPLAY_PLAN_1 = """\
version: 1
backend: gpu
seed: 0
timeout: 30s
memory: {cap: 2 GiB, pinned_cap: 1GiB, mode: count, changes: [{after: 'mark:step', cap: 3GiB}]}
frees: {delay: {allocs: 1}}
iteration: mark:step
profile: true
expect: {outcome: [recovered, clean-error]}
"""


def test_stored_capped_plan_and_memory_fields(cufault):
    steps = "plain:64M free plain:2M mark:step plain:2M mark:step plain:2M mark:step plain:4G"
    result = cufault.steps(CAPPED_REPLAY_PLAN_1, steps)
    run = result.run
    for entry, fields in [
        (run, "cap_bytes"),
        (run["faults"][0], "cause"),
        (run["sites"][0], "bytes_per_iteration"),
        (result.finding("leak"), "bytes_per_iteration"),
        (run["refusals"][0], "call process bytes free_bytes cap_bytes stack"),
        (run["refusals"][0]["holders"][0], "kind owner process bytes stack"),
        (run["device_memory"], "charged_peak_bytes live_bytes cache_bytes library_bytes"),
        (run["pinned_memory"], "charged_peak_bytes live_bytes cache_bytes library_bytes"),
        (run["host_memory"][0], "process iterations before_cuda_bytes one_time_bytes"),
        (run["host_memory"][0], "warm_up_bytes bytes_per_iteration at_exit_bytes"),
        (run["largest_transient"], "bytes milliseconds process stack"),
        (run["largest_transient"]["stack"][0], "language"),
    ]:
        assert set(fields.split()) <= set(entry)


PERSISTENT_REPLAY_PLAN_1 = """\
version: 1
no_cache: true
faults:
- {call: cuMemAlloc, nth: 2, process: tile_list, site: [allocate_tiles, main], id: first}
- {call: alloc, after: 'fault:first', times: forever, optional: true}
- {call: alloc, stack: [allocate_tiles, main], nth: 99, optional: true}
expect: {outcome: [recovered, clean-error]}
"""


def test_stored_persistent_plan_and_the_fields_of_a_series(cufault):
    command = cufault.workload("tile_list"), "leak"
    assert cufault.run(PERSISTENT_REPLAY_PLAN_1, *command).finding("leak")["bytes"] == 2 * MIB

    sweep = cufault.sweep("--calls alloc", *command).report
    stress = cufault.stress("--runs 2 --calls alloc", *command).report
    series = "interrupted forked not_forked_because jobs jobs_limited_because"
    for entry, fields in [
        (stress["stress"], f"{series} start_up_milliseconds faulted_milliseconds"),
        (stress["runs"][0], "seed forked waited_milliseconds outcome findings sites replay_plan"),
        (sweep["sweep"], f"{series} runs_planned runs_resumed sites_tried sites_not_reached"),
        (sweep["sweep"]["sites"][0], "call class process calls tried reached stack"),
        (sweep["runs"][0], "site nth persistent"),
        (sweep["findings"][0], "kind message bytes count stack defect status runs shrunk_from"),
        (sweep["findings"][0], "outcome faults_fired faults replay_plan replay_command"),
    ]:
        assert set(fields.split()) <= set(entry)


SUITE_1 = """\
version: 1
cwd: ${CUFAULT_WORKLOADS}
options: {timeout: 1m}
accept: [{kind: leak, inside: solver_init, max_bytes: 64MiB, outcome: recovered, reason: known}]
cases:
  - name: accepted
    command: [./multi_buffer, "${FORM:-leak}"]
    plan: {faults: [{call: alloc, nth: 2}]}
  - {name: found, mode: stress, command: [./tile_list, leak], options: {runs: 4}, finds: leak}
  - name: served
    command: [./server, correct]
    plan:
      ready: port (\\d+)
      drive: test $CUFAULT_READY_1 -gt 0
      stop: {signal: SIGINT, timeout: 5s}
      profile: true
"""


def test_stored_suite_and_its_fields(cufault):
    result = cufault.suite(SUITE_1, "--shard", "1/1")
    report = result.report
    assert result.status == 0, result.stdout
    for entry, fields in [
        (report, "headline mode cufault milliseconds text"),
        (report["accept"][0], "place kind reason matches"),
        (report["shard"], "index count campaign"),
        (report["suite"], "cases_planned cases_filtered_out"),
        (report["cases"][0], "name file number finds verdict headline text first_run run_count"),
        (report["cases"][1]["findings"][0], "place in_runs text timeline"),
        (report["runs"][0], "case verdict outcome_detail stdout_tail stderr_tail"),
        (report["runs"][0]["timeline"]["levels"][0], "microseconds in_use cached overhead"),
        (report["runs"][0]["timeline"]["faults"][0], "microseconds count"),
    ]:
        assert set(fields.split()) <= set(entry)
