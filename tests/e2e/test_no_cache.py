"""--no-cache makes each array an allocation of its own, which can be failed and can leak."""

import importlib.util
import sys

import pytest
from driver import MIB, ROOT, line_of, places
from test_python import READABLE, python

SCRIPT = "tests/e2e/frameworks/uncached.py"


@pytest.mark.gpu
@pytest.mark.parametrize("form", ["correct", "leak"])
@pytest.mark.parametrize("name", ["torch", "cupy", "jax"])
def test_leak_inside_the_pool_is_seen(cufault, name, form):
    if not importlib.util.find_spec(name):
        pytest.skip(f"{name} is not installed")
    plan = "faults: [{call: alloc, min_size: 4MiB, max_size: 32MiB, nth: 12}]"
    result = cufault.run(plan, sys.executable, ROOT / SCRIPT, name, form, options=["--no-cache"])
    assert result.run["rules"][0]["matched"] == 20, result.stdout
    if form == "correct":
        result.assert_passed()
        return
    leak = result.finding("leak")
    assert leak["bytes"] == (4 if name == "jax" else 32) * MIB
    assert line_of(SCRIPT, "first") in places(leak)


@pytest.mark.sim
def test_switches_reach_every_run_and_the_replay(cufault):
    (cufault.folder / "sitecustomize.py").write_text("print('their own')")
    (cufault.folder / "cupy.py").write_text(
        "class cuda:\n    def set_allocator(allocator):\n        print('allocator', allocator)"
    )
    script = f"""import cupy, os
names = "PYTORCH_NO_CUDA_MEMORY_CACHING", "XLA_PYTHON_CLIENT_ALLOCATOR"
print(*map(os.getenv, names), flush=True)
os.execl({cufault.program("lives")!r}, "lives", "coping")"""
    env = {"PYTHONPATH": str(cufault.folder)}
    result = cufault.run(
        "faults: [{call: alloc, min_size: 7MiB}]",
        sys.executable,
        "-c",
        script,
        options=["--no-cache"],
        env=env,
    )
    assert result.stdout.count("their own\nallocator None\n1 platform\n") == 2
    assert "no_cache: true" in cufault.text(result.run["replay_plan"])


NUMBA = """import ctypes, os
cuda = ctypes.CDLL("libcuda.so.1")
pending = []

def start():
    context = ctypes.c_void_p()
    cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)

def allocate():
    block = ctypes.c_void_p()
    return None if cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(1 << 20)) else block

def free(block):
    pending.append(block)
    if len(pending) > int(os.getenv("NUMBA_CUDA_MAX_PENDING_DEALLOCS_COUNT", 2)):
        while pending:
            cuda.cuMemFree_v2(pending.pop())
"""


@pytest.mark.sim
@pytest.mark.parametrize(
    ("leaks", "options", "kinds"),
    [(False, [], []), (False, ["--no-cache"], []), (True, ["--no-cache"], ["leak"])],
)
def test_frees_that_numba_puts_off_are_no_leak(cufault, leaks, options, kinds):
    """With a stand-in for Numba. The third free empties its queue, and a fault leaves only two."""
    cufault.write("numba/cuda/cudadrv/driver.py", NUMBA)
    script = f"""from numba.cuda.cudadrv import driver
driver.start()
blocks = [driver.allocate() for _ in range(3)]
for block in filter(None, blocks if all(blocks) or not {leaks} else []):
    driver.free(block)"""
    command = python(*READABLE), "-c", script
    result = cufault.run("faults: [{call: alloc, nth: 3}]", *command, options=options)
    assert (result.run["faults_fired"], list(result.kinds)) == (1, kinds), result.stdout
    assert options or "Numba" in result.notes("cache")[0]["message"]
