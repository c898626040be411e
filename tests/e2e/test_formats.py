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
