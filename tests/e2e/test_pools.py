"""What a caching allocator keeps is no leak, whether cufault knows it or the plan names it."""

import shutil
import subprocess

import pytest
from driver import MIB, ROOT
from test_python import READABLE, python

pytestmark = pytest.mark.sim

# It keeps nothing but integers, so nothing shows that its blocks are still wanted.
POOL = '''\
import ctypes, sys
cuda = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)

def take(size):
    block = ctypes.c_void_p()
    return not cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(size << 20))

class LRUAllocator(object):
    """A cache.

A line of its text starts at the margin."""

    def alloc(
        self, size
    ):
        if size:
            return take(size)

if __name__:
    def alloc(size):
        return take(size)

for _ in range(2):
    if not LRUAllocator().alloc(8):
        LRUAllocator().alloc(1), LRUAllocator().alloc(1)
        if sys.argv[1] == "leak":
            alloc(3)
'''
FAULT = "faults: [{call: alloc, min_size: 8MiB, times: forever}]\n"


def run_pool(cufault, plan, form):
    cufault.write("pool.py", POOL)
    return cufault.run(FAULT + plan, python(*READABLE), "pool.py", form)


def test_plan_names_a_pool(cufault):
    pools = "pools: [{inside: 'LRUAllocator.*', name: mine}]"
    result = run_pool(cufault, pools, "correct")
    result.assert_passed()
    assert result.notes("cache")[0]["message"].startswith("mine holds 4 MiB in 4 blocks")
    assert "leaks inside mine's allocator" in result.report["unchecked"]

    result = run_pool(cufault, pools, "leak")
    assert result.finding("leak")["bytes"] == 6 * MIB
    cufault.assert_replays(result)
    said = cufault.call([cufault.path, "check", result.run["replay_plan"]]).stdout
    assert "name          mine\n  inside        LRUAllocator.*\n" in said


@pytest.mark.parametrize(
    ("inside", "is_pool"), [("take", True), ("[grab, 'LRU*.alloc']", True), ("Other.*", False)]
)
def test_pool_is_matched_by_function(cufault, inside, is_pool):
    result = run_pool(cufault, f"pools: [{{inside: {inside}}}]", "correct")
    assert bool(result.notes("cache")) == is_pool


def test_frame_with_no_name_is_matched_by_its_place(cufault):
    shutil.copy(cufault.program("leaks"), cufault.folder / "app")
    subprocess.run(["strip", cufault.folder / "app"], check=True)
    plan = "faults: [{call: alloc, min_size: 7MiB, max_size: 7MiB}]\n"
    place = cufault.run(plan, "./app", "recovering").finding("leak")["place"].split()[0]
    result = cufault.run(f"{plan}pools: [{{inside: {place}}}]", "./app", "recovering")
    assert result.notes("cache")[0]["message"].startswith(f"{place} holds")


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
@pytest.mark.parametrize("flags", ["", "-O2 -Xcompiler -fno-plt", "-O2 -Xlinker -z,ibtplt"])
def test_cub_in_a_stripped_program(cufault, flags):
    source = ROOT / "tests/programs/cub_pool.cu"
    build = ["nvcc", "-cudart", "shared", *flags.split(), source, "-o", "app"]
    subprocess.run(build, cwd=cufault.folder, check=True)
    subprocess.run(["strip", cufault.folder / "app"], check=True)

    result = cufault.run(FAULT, "./app", "correct")
    result.assert_passed()
    assert result.notes("cache")[0]["message"].startswith("CUB holds 8 MiB in 2 blocks")
    assert cufault.run(FAULT, "./app", "leak").finding("leak")["bytes"] == 3 * MIB
