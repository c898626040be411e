"""Unmodified PyTorch, CuPy and JAX scripts."""

import sys
from importlib.util import find_spec

import pytest
from driver import ROOT

pytestmark = pytest.mark.gpu

LARGE = "faults: [{call: alloc, min_size: 512MiB, times: forever}]\n"


def run_script(cufault, framework, plan):
    if not find_spec(framework):
        pytest.skip(f"{framework} is not installed")
    return cufault.run(plan, sys.executable, ROOT / f"tests/e2e/frameworks/with_{framework}.py")


def assert_copes(result, cache, driver_call):
    result.assert_passed()
    assert "caught out of memory" in result.stdout
    assert {fault["driver_call"] for fault in result.run["faults"]} == {driver_call}
    assert f"leaks inside {cache}'s allocator" in result.report["unchecked"]


@pytest.mark.parametrize(
    ("setting", "faults", "driver_call"),
    [
        ("backend:native", LARGE, "cuMemAlloc"),
        ("backend:cudaMallocAsync", LARGE, "cuMemAllocAsync"),
        # Segments grow 20 MiB at a time, so the large batch is known by its count.
        (
            "expandable_segments:True",
            "faults: [{call: cuMemCreate, nth: 20, times: 2}]\n",
            "cuMemCreate",
        ),
    ],
)
def test_torch(cufault, setting, faults, driver_call):
    result = run_script(cufault, "torch", faults + f"env: {{PYTORCH_CUDA_ALLOC_CONF: '{setting}'}}")
    assert_copes(result, "PyTorch", driver_call)
    (cache,) = result.notes("cache")
    assert cache["bytes"] > 0
    assert "PyTorch holds" in result.stdout
    assert_copes(cufault.replay(result), "PyTorch", driver_call)


def test_torch_error_that_is_not_caught(cufault):
    plan = "faults: [{call: cudaMalloc, times: forever}]"
    result = run_script(cufault, "torch", plan)
    result.finding("outcome")
    assert "torch.OutOfMemoryError" in result.stderr
    cufault.assert_replays(result)


def test_origin_tells_cublas_from_torch(cufault):
    plan = "faults: [{call: alloc, origin: library}]\n"
    plan += "expect: {error_output: CUBLAS_STATUS_ALLOC_FAILED}"
    result = run_script(cufault, "torch", plan)
    result.assert_passed()
    assert (result.run["outcome"], result.run["faults"][0]["library"]) == ("clean-error", "cuBLAS")


def test_cupy(cufault):
    result = run_script(cufault, "cupy", LARGE)
    assert_copes(result, "CuPy", "cuMemAlloc")
    assert_copes(cufault.replay(result), "CuPy", "cuMemAlloc")


def test_jax(cufault):
    result = run_script(cufault, "jax", LARGE + "env: {XLA_PYTHON_CLIENT_PREALLOCATE: false}")
    assert_copes(result, "XLA", "cuMemCreate")
    assert "on gpu" in result.stdout
    assert_copes(cufault.replay(result), "XLA", "cuMemCreate")
