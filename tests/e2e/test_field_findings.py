"""The defects in others' libraries that the manual lists. A failure here may mean a fixed one."""

import re
import signal
import sys

import pytest
from driver import ROOT
from test_frameworks import need

pytestmark = pytest.mark.gpu

TRIES = {
    "solver": ["CUSOLVER_STATUS_INTERNAL_ERROR", "CUSOLVER_STATUS_EXECUTION_FAILED", "works"],
    "random": ["CURAND_STATUS_ALLOCATION_FAILED", "CURAND_STATUS_PREEXISTING_FAILURE", "works"],
    "kernel": ["CUDA error: out of memory"] * 3,
}


def command(cufault, case):
    need("torch" if case == "kernel" else "cupy")
    return sys.executable, cufault.workload("spoilt_retry.py"), case


def tries(stderr):
    return re.findall(r"^try \d: (.*)$", stderr, re.MULTILINE)


@pytest.mark.parametrize("case", TRIES)
def test_one_fault_spoils_the_retry(cufault, case):
    result, _ = cufault.once(ROOT / f"configs/spoilt_{case}.yaml", *command(cufault, case))
    assert (result.run["faults_fired"], list(result.kinds)) == (1, ["outcome"]), result.stdout
    assert tries(cufault.text(result.run["stderr_log"])) == TRIES[case]


@pytest.mark.parametrize("case", ["solver", "random"])
def test_sweep_finds_the_spoilt_retry(cufault, case):
    result = cufault.sweep("", *command(cufault, case))
    messages = [finding["message"] for finding in result.report["findings"]]
    assert any("the retry failed by itself" in each for each in messages), result.stdout


def test_retry_of_a_first_launch_is_no_finding(cufault):
    result = cufault.sweep("", *command(cufault, "kernel"))
    assert result.status == 0, result.stdout
    assert "cuLibraryLoadData" in cufault.text("report.json")


@pytest.mark.whole_card
@pytest.mark.parametrize("case", ["solver", "random"])
def test_a_full_card_does_the_same_without_cufault(cufault, case):
    assert tries(cufault.bare(*command(cufault, case), "--fill").stderr) == TRIES[case]


def jax_put(cufault):
    need("jax")
    return sys.executable, cufault.workload("jax_put.py")


@pytest.mark.parametrize(
    ("case", "outcome", "message"),
    [
        ("stream", "abort", "Check failed: stream is OK"),
        ("pinned", "crash", "(xla_gpu_host_bfc) ran out of memory"),
    ],
)
def test_jax_dies_with_no_exception(cufault, case, outcome, message):
    result, _ = cufault.once(ROOT / f"configs/jax_{case}.yaml", *jax_put(cufault))
    assert (result.status, result.run["outcome"]) == (1, outcome), result.stdout
    assert message in cufault.text(result.run["stderr_log"])


@pytest.mark.parametrize(("gigabytes", "status"), [("1", 0), ("0", -signal.SIGSEGV)])
def test_jax_crashes_at_its_own_limit_without_cufault(cufault, gigabytes, status):
    result = cufault.bare(*jax_put(cufault), XLA_PJRT_GPU_HOST_MEMORY_LIMIT_GB=gigabytes)
    assert result.returncode == status, result.stderr


def jax_get(cufault, *options):
    need("jax")
    return sys.executable, "-B", cufault.workload("jax_get.py"), *options


def test_jax_writes_to_a_freed_buffer(cufault):
    result, _ = cufault.once(ROOT / "configs/jax_get.yaml", *jax_get(cufault))
    assert (result.run["faults_fired"], result.run["outcome"]) == (1, "crash"), result.stdout
    assert "caught: RESOURCE_EXHAUSTED" in cufault.text(result.run["stderr_log"])


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--break-driver"], -signal.SIGSEGV)])
def test_jax_writes_to_a_freed_buffer_without_cufault(cufault, options, status):
    result = cufault.bare(*jax_get(cufault, *options))
    assert result.returncode == status, result.stderr
    assert ("caught: RESOURCE_EXHAUSTED" in result.stderr) == bool(options)
