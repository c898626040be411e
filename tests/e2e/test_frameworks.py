"""Unmodified PyTorch, CuPy and JAX scripts."""

import re
import sys
from importlib.util import find_spec

import pytest
from driver import MIB, ROOT, line_of, places

pytestmark = pytest.mark.gpu

LARGE = "faults: [{call: alloc, min_size: 512MiB, times: forever}]\n"


def need(framework):
    if not find_spec(framework):
        pytest.skip(f"{framework} is not installed")


def run_script(cufault, framework, plan):
    need(framework)
    return cufault.run(plan, sys.executable, ROOT / f"tests/e2e/frameworks/with_{framework}.py")


def assert_copes(result, cache, driver_call):
    result.assert_passed()
    assert "caught out of memory" in result.stdout
    assert {fault["driver_call"] for fault in result.run["faults"]} == {driver_call}
    is_opaque = cache not in {
        site["cache"] for site in result.run["sites"] if site["class"] == "tensor"
    }
    assert (f"leaks inside {cache}'s allocator" in result.report["unchecked"]) == is_opaque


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


@pytest.mark.parametrize(
    ("framework", "setting"),
    [
        ("torch", "PYTORCH_CUDA_ALLOC_CONF=backend:native"),
        ("torch", "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True"),
        ("torch", "PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync"),
        ("cupy", "POOL=plain"),
        ("cupy", "POOL=async"),
        ("jax", "XLA_PYTHON_CLIENT_MEM_FRACTION=0.75"),
        ("jax", "XLA_PYTHON_CLIENT_MEM_FRACTION=4 XLA_PYTHON_CLIENT_PREALLOCATE=false"),
    ],
)
def test_framework_sees_a_small_card(cufault, framework, setting):
    need(framework)
    script = ROOT / f"tests/e2e/frameworks/fill_{framework}.py"
    env = dict(assignment.split("=") for assignment in setting.split())
    result = cufault.run(None, sys.executable, script, options=["--cap", "8GiB"], env=env)
    assert result.status == 0, result.stdout + result.stderr
    assert result.printed("total") == result.printed("nvidia_smi_total") == [8192]

    # JAX keeps to three quarters of the card, or grows in ever larger regions.
    (obtained,) = result.printed("obtained")
    (used,) = result.printed("nvidia_smi_used")
    assert (4096 if framework == "jax" else 7168) <= obtained <= 8192 - 512
    assert obtained + 400 < used <= 8192


def test_first_cuda_call_raises_host_memory_once(cufault):
    need("torch")
    plan = ROOT / "configs/first_cuda.yaml"
    result = cufault.run(plan, sys.executable, cufault.workload("first_cuda.py"))
    (host,) = result.run["host_memory"]
    assert result.status == 0, result.stdout
    assert host["one_time_bytes"] > 50 * MIB
    assert host["bytes_per_iteration"] < MIB
    assert "a one-time" in result.notes("host")[0]["message"]


def test_benchmark_workspace_is_traced_to_its_line(cufault):
    need("torch")
    result = cufault.run(None, sys.executable, cufault.workload("conv_benchmark.py"))
    transient = result.run["largest_transient"]
    file, line = line_of("workloads/conv_benchmark.py", "transient", marker="reported")
    assert result.status == 0, result.stdout
    assert 8.7e9 < transient["bytes"] < 8.9e9
    assert places(transient)[-1] == (file, line)
    assert re.search(rf"transient +8.2 GiB .*{file}:{line}", result.stdout)


def test_leaked_tensors_grow_through_the_cache(cufault):
    need("torch")
    script = ROOT / "tests/e2e/frameworks/hoard_torch.py"
    result = cufault.run(None, sys.executable, script, options=["--iteration", "mark:step"])
    leak = result.finding("leak")
    assert leak["bytes_per_iteration"] == 64 * MIB
    assert "through PyTorch's allocator" in leak["message"]
    assert line_of("tests/e2e/frameworks/hoard_torch.py", "kept") in places(leak)


def use_libraries(cufault, framework, rules):
    need(framework)
    plan = "faults:\n" + "".join(f"  - {{call: {rule}}}\n" for rule in rules)
    result = cufault.run(
        plan, sys.executable, ROOT / f"tests/e2e/frameworks/libraries_{framework}.py"
    )
    result.assert_passed()
    kept = "cuBLAS" if framework == "torch" else "cuFFT"
    assert f"whether {kept}'s handles were destroyed" in result.report["unchecked"]
    return "\n".join(line for line in result.stdout.splitlines() if " failed: " in line)


def test_library_statuses_surface_in_torch(cufault):
    forced = {
        "'cufft*MakePlan*'": "CUFFT_INTERNAL_ERROR",
        "cufftXtExec": "CUFFT_EXEC_FAILED",
        "cudnnCreate": "CUDNN_STATUS_INTERNAL_ERROR",
        "cublasCreate": "CUBLAS_STATUS_ALLOC_FAILED",
        "cublasSgemm": "CUBLAS_STATUS_EXECUTION_FAILED",
    }
    errors = use_libraries(
        cufault, "torch", [f"{call}, error: {name}" for call, name in forced.items()]
    )
    assert re.findall(r"CU[A-Z]+_[A-Z_]+", errors) == list(forced.values())


def test_backend_faults_reach_torch(cufault):
    """After a failed execution it tries another engine, and the script sees nothing."""
    errors = use_libraries(
        cufault,
        "torch",
        ["cudnnBackendFinalize", "cudnnBackendExecute"],
    )
    assert "CUDNN_STATUS_INTERNAL_ERROR" in errors


def test_library_statuses_surface_in_cupy(cufault):
    rules = ["'cufft*Plan*', error: CUFFT_INTERNAL_ERROR", "cufftExecC2C"]
    errors = use_libraries(cufault, "cupy", rules)
    assert re.findall(r"CUFFT_\w+", errors) == ["CUFFT_INTERNAL_ERROR", "CUFFT_EXEC_FAILED"]


def test_a_shortage_reaches_a_handler_in_jax(cufault):
    need("jax")
    plan = (
        "env: {XLA_PYTHON_CLIENT_PREALLOCATE: 'false'}\n"
        "faults: [{call: alloc, min_size: 512MiB, nth: 2, times: shortage}]"
    )
    script = ROOT / "tests/e2e/frameworks/frees_jax.py"
    result, output = cufault.once(plan, sys.executable, script)
    assert (result.status, output) == (0, "attempts: 3\n"), result.stdout
