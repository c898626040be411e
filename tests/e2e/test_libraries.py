"""cuFFT, cuBLAS and cuDNN: statuses that are forced or provoked, and who owns their memory."""

import sys

import pytest
from driver import MIB, line_of, place

QUIET = "expect: {same_output: false}\n"

# The scenario, its call, the inner allocation that fails, and what the library then returns.
PROVOKED = [
    *[("plan_1d", "cufftPlan1d", f"nth: {n}", "CUFFT_ALLOC_FAILED") for n in (1, 2, 4, 5)],
    *[("plan_1d", "cufftPlan1d", f"nth: {n}", "CUFFT_INTERNAL_ERROR") for n in (3, 6, 7, 8)],
    ("make_plan", "cufftMakePlan1d", "nth: 1", "CUFFT_ALLOC_FAILED"),
    ("plan_3d", "cufftPlan3d", "times: forever", "CUFFT_INTERNAL_ERROR"),
    *[("blas_handle", "cublasCreate", f"nth: {n}", "CUBLAS_STATUS_ALLOC_FAILED") for n in (1, 3)],
    ("dnn_handle", "cudnnCreate", "nth: 1", "CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"),
    ("dnn_handle", "cudnnCreate", "nth: 3", "CUDNN_STATUS_INTERNAL_ERROR"),
]


def inside(call, trigger="nth: 1"):
    return f"faults: [{{call: [alloc, pinned], inside: {call}, {trigger}}}]\n"


@pytest.mark.parametrize(("name", "call", "trigger", "error"), PROVOKED)
def test_forced_status_looks_like_a_provoked_one(cufault, name, call, trigger, error):
    provoked, real = cufault.once(inside(call, trigger), cufault.program("handles"), name)
    fault = provoked.run["faults"][0]
    assert (fault["library_call"], fault["library_error"]) == (call, error)
    assert provoked.printed("status") == [fault["library_status"]]
    assert f"so {call} -> {error}\n" in provoked.stdout

    plan = f"faults: [{{call: {call}, error: {error}}}]"
    forced, imitated = cufault.once(plan, cufault.program("handles"), name)
    assert imitated == real
    assert forced.run["faults"][0]["error"] == error
    assert forced.run["peak_bytes"] == 0


def test_absorbed_fault(cufault):
    result, _ = cufault.once(inside("cufftPlan3d"), cufault.program("handles"), "plan_3d")
    (fault,) = result.run["faults"]
    assert (fault["library_status"], fault["library_error"]) == (0, None)
    assert "which cufftPlan3d absorbed" in result.stdout


@pytest.mark.sim
@pytest.mark.parametrize(("trigger", "library"), [("nth: 1", "cuFFT"), ("times: forever", None)])
def test_wrong_result_after_a_hidden_failure_is_the_librarys(cufault, trigger, library):
    """The simulated library does no arithmetic, so a cap is what changes the result."""
    script = """from ctypes import *
total = c_size_t()
CDLL("libcufft.so.12").cufftPlan3d(byref(c_int()), 256, 256, 256, 0x29)
CDLL("libcudart.so.13").cudaMemGetInfo(byref(c_size_t()), byref(total))
print("checksum", int(total.value > 2 << 30))"""
    plan = inside("cufftPlan3d", trigger) + "memory: {cap: 2GiB}"
    result = cufault.run(plan, sys.executable, "-c", script)
    finding = result.finding("wrong-output")
    assert finding["library"] == library
    assert ("cuFFT hid the failure" in finding["message"]) == bool(library)
    assert ("cuFFT's wrong-output" in result.report["headline"]) == bool(library)


@pytest.mark.parametrize(
    "plan", [inside("cufftPlan1d", "nth: 3"), "faults: [{call: 'cufft*Plan*', error: 5}]\n"]
)
def test_replay(cufault, plan):
    result, _ = cufault.once(plan, cufault.program("handles"), "plan_1d")
    assert cufault.replay(result).printed("status") == result.printed("status") == [5]


def test_one_call_counts_once(cufault):
    for name, group in [("plan_1d", "cufft"), ("dnn_handle", "cudnn"), ("blas_handle", "cublas")]:
        result = cufault.scenario("handles", name, f"faults: [{{call: {group}, nth: 2}}]")
        result.assert_inconclusive("1 call matched")


def test_what_a_failed_create_keeps_is_the_librarys(cufault):
    result = cufault.scenario("handles", "blas_handle", inside("cublasCreate", "nth: 3") + QUIET)
    result.assert_passed()
    (kept,) = [note for note in result.notes("library") if note["stack"]]
    assert kept["message"] == "cuBLAS kept 129 KiB in 2 blocks when cublasCreate failed"
    assert (kept["bytes"], place(kept)) == (1024 + 131072, line_of("handles.c", "blas"))
    assert not any("handles" in line for line in result.report["unchecked"])


@pytest.mark.parametrize("plan", [inside("cublasCreate", "nth: 3"), "faults: [{call: cublas}]"])
def test_lifelong_handle_from_a_retry_has_only_moved(cufault, plan):
    result = cufault.scenario("handles", "retries_lifelong_handle", plan)
    result.assert_passed()
    assert len(result.notes("moved")) == 1


def test_own_work_area_for_a_lifelong_plan_has_only_moved(cufault):
    result = cufault.scenario("handles", "supplies_work_area", inside("cufftPlan1d"))
    result.assert_passed()
    assert max(note["bytes"] for note in result.notes("moved")) > 30 * MIB


@pytest.mark.parametrize(
    ("name", "output"), [("after_reset", "status: 0\n"), ("versions", "12 13 9\n")]
)
def test_calls_that_must_work(cufault, name, output):
    assert cufault.bare(cufault.program("handles"), name).stdout.startswith(output)


def test_leaked_plan_is_one_finding_with_its_memory(cufault):
    result = cufault.scenario("handles", "leaks_second_plan", "faults: [{call: cudaMalloc}]")
    leak = result.finding("leak")
    assert leak["message"].startswith("1 cuFFT plan, holding ")
    assert (leak["count"], place(leak)) == (1, line_of("handles.c", "created"))
    assert 40 * MIB < leak["bytes"] < 130 * MIB, "at least its work area, and less than its peak"
    assert sum(note["bytes"] for note in result.notes("library")) < 12 * MIB
    cufault.assert_replays(result)


def test_plan_that_leaks_in_every_iteration_is_one_finding(cufault):
    command = [cufault.program("handles"), "leaks_every_step"]
    leak = cufault.run(None, *command, options=["--iteration", "mark:step"]).finding("leak")
    assert leak["message"].startswith("1 cuFFT plan holding ")
    assert (leak["count"], place(leak)) == (4, line_of("handles.c", "created"))
    assert leak["bytes_per_iteration"] > 30 * MIB


def test_plan_destroyed_twice(cufault):
    result = cufault.scenario("handles", "destroys_twice", "faults: [{call: cudaMalloc}]")
    misuse = result.finding("misuse")
    assert misuse["message"] == "double free: cufftDestroy of the cuFFT plan, already released"
    assert place(misuse) == line_of("handles.c", "second")


@pytest.mark.parametrize("call", ["cufftExecC2C", "launch, inside: cufftExecC2C", "sync"])
def test_execution_fails_however_it_is_hit(cufault, call):
    plan = f"faults: [{{call: {call}, after: 'mark:armed'}}]"
    result, _ = cufault.once(plan, cufault.program("handles"), "runs_plan")
    assert result.printed("status") == [6]


@pytest.mark.sim
@pytest.mark.parametrize(
    ("error", "complaint"),
    [
        (
            "CUDNN_STATUS_INTERNAL_ERROR",
            "is a status of cuDNN, which 'cufftPlan1d' does not return",
        ),
        ("cudaErrorMemoryAllocation", "is a status of the driver, which 'cufftPlan1d' does not"),
        ("CUFFT_SUCCESS", "'error' must be a failure, not 'CUFFT_SUCCESS'"),
        ("0", "'error' must be a failure, not '0'"),
        ("4004", "unknown status '4004'"),
    ],
)
def test_wrong_status_is_refused(cufault, error, complaint):
    result = cufault.run(f"faults: [{{call: cufftPlan1d, error: {error}}}]", "true")
    assert (result.status, result.report) == (2, None)
    assert complaint in result.stderr
    assert "valid statuses are CUFFT_INVALID_PLAN, CUFFT_ALLOC_FAILED, " in result.stderr
    assert result.stderr.endswith("CUFFT_NVJITLINK_FAILURE\n")


@pytest.mark.parametrize("rule", ["cufft", "cudnnCreateTensorDescriptor"])
def test_descriptors_of_a_framework_hide_none_of_the_programs(cufault, rule):
    plan = f"faults: [{{call: {rule}, nth: 1000}}]"
    result, _ = cufault.once(plan, cufault.program("descriptors"))
    own = [site for site in result.run["sites"] if site["stack"][0]["function"] == "make_own"]
    assert sorted((site["calls"], site["live_count"]) for site in own) == [(1, 1), (10, 0)]
    assert (result.run["outcome"], result.run["findings"]) == ("recovered", [])


def test_any_descriptor_of_a_framework_can_be_failed(cufault):
    plan = "faults: [{call: cudnnCreateTensorDescriptor, nth: 9}]"
    assert cufault.once(plan, cufault.program("descriptors"))[0].printed("failed") == [3]
