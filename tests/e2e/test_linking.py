"""The ways in which a program reaches a library, and those that pass the hooks by."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from driver import ROOT


def with_plugin(cufault, scenario, name):
    env = {"PLUGIN": cufault.program(f"lib{name}_helper.so")}
    return cufault.scenario("plugins", scenario, "faults: [{call: cudaMalloc}]", env=env)


def test_own_library_with_a_name_like_nvidias(cufault):
    leak = with_plugin(cufault, "leaks_its_plan", "cufft").finding("leak")
    assert leak["stack"][0]["function"] == "helper_plan"
    with_plugin(cufault, "has_it_destroy_a_plan", "cufft").assert_passed()


@pytest.mark.parametrize("scenario", ["leaks_its_plan", "has_it_destroy_a_plan"])
def test_code_that_was_built_without_the_library(cufault, scenario):
    result = with_plugin(cufault, scenario, "unlinked")
    result.assert_passed()
    (line,) = [line for line in result.report["unchecked"] if "without linking" in line]
    assert line.startswith("some calls and handles of cuFFT")


@pytest.mark.sim
def test_constructor_that_waits_for_a_threads_calls(cufault):
    env = {"PLUGIN": cufault.program("libcufft_helper.so"), "WARM_UP": "1"}
    result, _ = cufault.once(
        "timeout: 5s\nfaults: [{call: cudnn}]", cufault.program("plugins"), "only_opens", env=env
    )
    assert (result.run["outcome"], result.run["faults_fired"]) == ("recovered", 1)


@pytest.mark.sim
def test_library_that_is_closed_and_opened_elsewhere(cufault):
    script = f"""import ctypes, _ctypes, mmap
kept = []
for status in 70, 71:
    library = ctypes.CDLL("{cufault.program("spies/libcufft.so.11")}")
    spy = (ctypes.c_int * 2).in_dll(library, "spy")
    spy[:] = [1, status]
    print("status:", library.cufftExecC2C(1, 0, 0, 0))
    _ctypes.dlclose(library._handle)
    kept += [mmap.mmap(-1, 4096) for _ in range(500)]"""
    result, _ = cufault.once("faults: [{call: cufft, nth: 9}]", sys.executable, "-c", script)
    assert result.printed("status") == [70, 71]


def test_library_of_a_module_that_is_opened_locally(cufault):
    script = f"import ctypes; ctypes.CDLL('{cufault.program('libone_plan.so')}').plan()"
    result, _ = cufault.once("faults: [{call: cufftPlan1d}]", sys.executable, "-c", script)
    assert result.printed("status") == [2]


@pytest.mark.sim
def test_renamed_and_second_copies(cufault):
    """Wheels carry libraries under other names."""
    for name in ["libcufft-1a2b.so.11", "libcufft-3c4d.so.11"]:
        shutil.copy(cufault.program("spies/libcufft.so.11"), cufault.folder / name)
    script = """import ctypes
for name, status in [("1a2b", 70), ("3c4d", 71)]:
    library = ctypes.CDLL(f"./libcufft-{name}.so.11")
    (ctypes.c_int * 2).in_dll(library, "spy")[:] = [1, status]
    for _ in range(2):
        print("status:", library.cufftExecC2C(1, 0, 0, 0))"""
    result, _ = cufault.once("faults: [{call: cufft}]", sys.executable, "-c", script)
    assert result.printed("status") == [6, 70, 71, 71]
    assert any("second copy" in line for line in result.report["unchecked"])


@pytest.mark.sim
def test_probe_does_not_mistake_a_hook_for_a_library(cufault):
    script = "import ctypes; print(hasattr(ctypes.CDLL(None), 'cufftPlan1d'))"
    env = {"LD_PRELOAD": str(cufault.prefix / "lib/cufault/libcufault_inject.so")}
    preloaded = ["env", *[f"{name}={value}" for name, value in env.items()]]
    assert cufault.call([*preloaded, sys.executable, "-c", script]).stdout == "False\n"


def with_static_cufft(cufault):
    if cufault.backend == "sim":
        return cufault.program("one_plan-static")
    nvcc = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
    if not list(Path(nvcc).parents[1].glob("lib*/libcufft_static.a")):
        pytest.skip("no toolkit with a static cuFFT")
    source = ROOT / "tests/programs/one_plan.c"
    words = [
        nvcc,
        "-g",
        "-x",
        "cu",
        "-rdc=true",
        source,
        "-o",
        "app",
        "-lcufft_static",
        "-lculibos",
    ]
    subprocess.run(words, cwd=cufault.folder, check=True)
    return "./app"


def test_static_library_allows_only_inner_faults(cufault):
    program = with_static_cufft(cufault)
    forced, _ = cufault.once("faults: [{call: cufftPlan1d}]", program)
    forced.assert_inconclusive("If cuFFT is linked statically, only faults inside it are possible")

    provoked, _ = cufault.once("faults: [{call: alloc, inside: cufftPlan1d, nth: 3}]", program)
    assert provoked.printed("status") == [5]
    assert provoked.run["faults"][0]["library"] == "cuFFT"


@pytest.mark.sim
def test_forked_child_knows_what_passes_the_hooks_by(cufault):
    with_plugin(cufault, "does_so_in_a_child", "unlinked").assert_passed()
