"""PyTorch's graphs, compiler, profiler and workers behave under a cap as they do bare."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from driver import GIB, ROOT
from hosts import numbers
from test_frameworks import need

pytestmark = pytest.mark.gpu

SCRIPT = ROOT / "tests/e2e/frameworks/tools_torch.py"
COUNT = 1 << 16


def run_both(cufault, tool, **env):
    """Returns what the script printed, and the report of the run."""
    need("torch")

    def settings(name):
        """Each run compiles for itself, with no pool of processes."""
        cache = cufault.folder / name
        return env | {
            "TORCHINDUCTOR_CACHE_DIR": str(cache),
            "TRITON_CACHE_DIR": str(cache / "triton"),
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
        }

    command = sys.executable, SCRIPT, tool
    plan = "memory: {cap: 8GiB}\ntimeout: 120s"
    with ThreadPoolExecutor() as pool:
        beside = pool.submit(cufault.bare, *command, **settings("bare"))
        result, stdout = cufault.once(plan, *command, env=settings("capped"))
    bare = beside.result()
    assert bare.returncode == 0, f"the script fails without cufault: {bare.stderr}"
    assert (result.status, result.run["outcome"]) == (0, "recovered"), result.stdout + result.stderr
    assert stdout == bare.stdout
    assert (result.run["cap_bytes"], result.run["refusals"]) == (8 * GIB, [])
    assert 0 < result.run["peak_bytes"] < GIB
    return stdout, result.run


@pytest.mark.parametrize("backend", ["native", "cudaMallocAsync"])
def test_graph_capture_and_replay(cufault, backend):
    stdout, run = run_both(cufault, "graph", PYTORCH_CUDA_ALLOC_CONF=f"backend:{backend}")
    assert numbers("graph", stdout) == [COUNT, 3 * COUNT, 5 * COUNT]
    calls = {site["call"].lower() for site in run["sites"]}
    assert any("allocasync" in call for call in calls) == (backend != "native"), calls


def test_compile(cufault):
    need("triton")
    stdout, _ = run_both(cufault, "compiled")
    assert numbers("compiled", stdout) == [COUNT, 4 * COUNT]


def test_profiler(cufault):
    stdout, _ = run_both(cufault, "profiler")
    assert (numbers("kernels", stdout), numbers("mallocs", stdout)) == ([3], [1])


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_data_loader_workers(cufault, method):
    stdout, run = run_both(cufault, method)
    assert stdout == f"total: {sum(range(64))}\npinned: 4\n"
    assert run["pinned_memory"]["charged_peak_bytes"] > 0
