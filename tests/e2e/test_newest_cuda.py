"""The call table and the statuses against the newest CUDA 13, which scripts/test fetches."""

import re
import subprocess
import sys
from collections import defaultdict

import pytest
from driver import ROOT
from table import read_table

pytestmark = pytest.mark.sim

NEWEST = ROOT / "build/newest-cuda/nvidia/cu13"
MAKES = r"(Create|Import|Open|Map|Mapped|Alloc|Bind|Reserve|Retain|Clone|Instantiate)(?![a-z])"
# These names have such a word as a noun.
ONLY_DESCRIBES = r"TensorMap|MapFlags|GetParams|FindInClone"
FIRST_PER_THREAD = 7000
UNKNOWN_VERSIONS = "calls to driver function versions that cufault has no hook for"


@pytest.fixture(autouse=True)
def needs_wheel():
    if not NEWEST.exists():
        pytest.skip("scripts/test has not fetched the newest CUDA")


def header(name):
    return (NEWEST / "include" / name).read_text()


def versions():
    """For each function, its variants as (first CUDA version, is for the per-thread stream)."""
    found = defaultdict(set)
    for name, since, twin in re.findall(r"PFN_(cu\w+?)_v(\d+)(_pt..)?\)", header("cudaTypedefs.h")):
        found[name].add((int(since), bool(twin)))
    return found


def driver_rows(cufault):
    rows = read_table(cufault.program(""))
    return [row for row in rows if not row.versions and not row.name.startswith("nvml")]


def variant(row):
    twin = re.search(r"_pt..$", row.symbol)
    return (max(row.since, FIRST_PER_THREAD), twin[0]) if twin else (row.since, "")


def compile_c(*arguments):
    command = ["cc", "-D_GNU_SOURCE", "-Werror", "-I", ROOT, "-isystem", NEWEST / "include"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def listed_statuses(cufault):
    listing = subprocess.check_output([cufault.path, "calls"], text=True)
    rows = re.findall(r"^ +(\d+) +(CUDA_ERROR_\w+) +(\w+)(.*)", listing, re.MULTILINE)
    return {name: (int(code), runtime, "sticky" in rest) for code, name, runtime, rest in rows}


def test_table_has_the_newest_version():
    newest = re.search(r"define CUDA_VERSION (\d+)", header("cuda.h"))[1]
    assert f"TABLE_VERSION = {newest}," in (ROOT / "common/calls/calls.h").read_text()


def test_whatever_creates_imports_or_maps_has_a_row_or_a_reason(cufault):
    """A reason is a row of unfollowed.def."""
    declared = set(re.findall(r"CUresult CUDAAPI\s+(cu[A-Za-z0-9]+)", header("cuda.h")))
    makers = {n for n in declared if re.search(MAKES, n) and not re.search(ONLY_DESCRIBES, n)}
    assert len(makers) > 50
    assert makers - {row.name for row in driver_rows(cufault)} == set()


def test_every_later_variant_of_a_row_has_a_row(cufault):
    hooked = defaultdict(set)
    for row in driver_rows(cufault):
        since, twin = variant(row)
        hooked[row.name].add((since, bool(twin)))
    known = versions()
    assert hooked == {
        name: {each for each in known[name] if each[0] >= min(variants)[0]}
        for name, variants in hooked.items()
    }


def test_signatures_and_versions(cufault):
    """The hooks must agree with their symbols, and with what a lookup of their version gives."""
    lines = ["#include <cudaTypedefs.h>"]
    for row in driver_rows(cufault):
        looked_up = "PFN_{}_v{}{}".format(row.name, *variant(row))
        lines.append(f"{looked_up} same_as_{row.symbol} = {row.symbol};")
    cufault.write("rows.c", "\n".join(lines))
    internal = "-D__CUDA_API_VERSION_INTERNAL", "-DCUFAULT_TYPES_ONLY", "-fsyntax-only"
    compile_c(*internal, cufault.folder / "rows.c", ROOT / "inject/intercept/driver_hooks.c")


def test_runtime_names_exist(cufault):
    names = {name for row in driver_rows(cufault) for name in row.runtime_names}
    assert names - set(re.findall(r"(cuda\w+)\s*\(", header("cuda_runtime_api.h"))) == set()


def test_statuses(cufault):
    listed = listed_statuses(cufault)
    runtime = dict(re.findall(r"(cudaError\w+) *= *(\d+)", header("driver_types.h")))
    pattern = r"/\*\*((?:(?!\*/).)*)\*/\s*(CUDA_ERROR_\w+) *= *(\d+)"
    described = re.findall(pattern, header("cuda.h"), re.DOTALL)
    codes = {name: int(code) for _, name, code in described}
    for name, (code, runtime_name, _) in listed.items():
        assert (codes[name], int(runtime[runtime_name])) == (code, code), name

    fatal = {name for text, name, _ in described if re.search(r"terminated\W+and\W+relaunch", text)}
    assert len(fatal) > 10
    assert fatal - {name for name, (*_, sticky) in listed.items() if sticky} == set()


def test_documented_statuses_get_no_warning(cufault):
    listed = listed_statuses(cufault)
    pattern = r"\\return((?:(?!\*/).)*)\*/\s*CUresult CUDAAPI (cu[A-Za-z0-9]+)"
    documented = defaultdict(set)
    for text, name in re.findall(pattern, header("cuda.h"), re.DOTALL):
        documented[name] |= set(re.findall(r"CUDA_ERROR_\w+", re.split(r"\\note|\\sa", text)[0]))
    lacking = {
        (row.name, status)
        for row in driver_rows(cufault)
        if row.can_fail
        for status in documented[row.name]
        if status not in listed or not (listed[status][0] in row.statuses or listed[status][2])
    }
    assert documented["cuModuleLoad"] > {"CUDA_ERROR_FILE_NOT_FOUND"}
    assert sorted(lacking) == []


def mock_driver(cufault, future=""):
    """Builds a mock of the newest driver, with a new version of `future`, and returns its plan."""
    folder = cufault.folder
    subprocess.run([ROOT / "sim/list-api", "cc", NEWEST / "include", folder], check=True)
    if future:
        with (folder / "driver_functions.def").open("a") as functions:
            functions.write(f"FUNCTION({future}_v2)\n")
        with (folder / "driver_versions.def").open("a") as known:
            known.write(f"VERSION({future}, 14000)\n")
    sources = "sim/stubs.c", "sim/driver/lookup.c", "tests/programs/start_only_driver.c"
    compile_c(
        *("-shared", "-fPIC", "-Wl,-Bsymbolic,-soname,libcuda.so.1", "-I", folder),
        *('-DFUNCTIONS="driver_functions.def"', "-o", folder / "libcuda.so.1"),
        *(ROOT / source for source in sources),
    )
    cufault.backend = "gpu"
    return f"env: {{LD_LIBRARY_PATH: '{folder}'}}"


def on_mock_driver(cufault, script, future=""):
    result, _ = cufault.once(mock_driver(cufault, future), sys.executable, "-c", script)
    assert result.run["exit_code"] == 0, result.stderr
    return result


LOOK_UP = """
import ctypes
driver, found = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
for name, version in {}:
    for flags in 0, 2:
        arguments = name.encode(), ctypes.byref(found), version, flags, None
        assert not driver.cuGetProcAddress_v2(*arguments)
        assert found, name
"""


def test_newest_runtime_finds_a_hook_for_every_version(cufault):
    """Other programs look each function up at the version of their headers."""
    newest = int(re.search(r"define CUDA_VERSION (\d+)", header("cuda.h"))[1])
    script = LOOK_UP.format([(row.name, newest) for row in driver_rows(cufault)])
    script += f"""
runtime = ctypes.CDLL("{NEWEST}/lib/libcudart.so.13")
print("status:", runtime.cudaMalloc(ctypes.byref(found), 1))
"""
    result = on_mock_driver(cufault, script)
    # The mock refuses the runtime's private tables, which it asks for after all of its lookups.
    assert result.printed("status") == [801]
    assert not [line for line in result.report["unchecked"] if re.search("version|makes", line)]


def test_version_from_the_future_is_reported(cufault):
    result = on_mock_driver(cufault, LOOK_UP.format([("cuMemCreate", 14000)]), "cuMemCreate")
    assert UNKNOWN_VERSIONS in result.report["unchecked"]


WITHOUT_A_GPU = """#include <cuda_runtime_api.h>
int main(int argc, char **argv)
{
    int count;

    (void)argv;
    while (cudaGetDeviceCount(&count) == cudaErrorNoDevice)
        for (volatile long work = 0; argc > 1 && work < 1L << 40; work++)
            continue;
    return 0;
}
"""


@pytest.mark.parametrize(("arguments", "defects"), [([], ["hang"]), (["works-on-the-cpu"], [])])
def test_spinning_on_a_failed_start_is_seen_in_a_stripped_program(cufault, arguments, defects):
    cufault.write("app.c", WITHOUT_A_GPU)
    runtime = NEWEST / "lib/libcudart_static.a", "-lstdc++", "-ldl", "-lrt", "-lpthread"
    compile_c("-s", "-o", cufault.folder / "app", cufault.folder / "app.c", *runtime)
    result = cufault.sweep("--timeout 1s", "./app", *arguments, plan=mock_driver(cufault))
    # The mock allocates nothing, so a sweep with no finding is inconclusive.
    assert (result.defects, result.status) == (defects, 1 if defects else 3), result.stdout
    assert [run["outcome"] for run in result.report["runs"]] == ["hang"]


def test_simulated_runtime_words_statuses_as_the_real_one(cufault):
    script = """import ctypes, sys
text = ctypes.CDLL(sys.argv[1]).cudaGetErrorString
text.restype = ctypes.c_char_p
print([text(status) for status in (0, 1, 2, 3, 4, 700, 712, 719)])"""
    real, simulated = (
        subprocess.check_output(
            [sys.executable, "-c", script, library], env={"LD_LIBRARY_PATH": library.parent}
        )
        for library in (
            NEWEST / "lib/libcudart.so.13",
            cufault.libraries / "sim/libcudart.so.13",
        )
    )
    assert simulated == real
