"""--no-cache makes each array an allocation of its own, which can be failed and can leak."""

import importlib.util
import sys

import pytest
from driver import MIB, ROOT, line_of, places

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
