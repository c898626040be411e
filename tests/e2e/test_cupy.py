"""CuPy's arrays as tensors. The simulated device has a stand-in for CuPy."""

import sys

import pytest
from cupy_stand_in import provide_cupy
from driver import ROOT, line_of, places
from test_python import python

SCRIPT = "tests/e2e/frameworks/arrays_cupy.py"
SIZES = [1024 * number for number in range(1, 8)]
ENV = {"PYTHONPATH": str(ROOT / "python"), "PYTHONDONTWRITEBYTECODE": "1"}
FAIL_LARGE = "faults: [{call: tensor, min_size: 1GiB, times: forever}]"


def command(cufault, *words, interpreter=sys.executable, flags=(), options=()):
    folder = provide_cupy(cufault, interpreter, options)
    return [interpreter, "-B", *flags, ROOT / SCRIPT, folder, *words]


def tensor_sites(result):
    return [site for site in result.run["sites"] if site["call"] == "tensor"]


def seen(stdout):
    return [line for line in stdout.splitlines() if line.startswith("seen")]


def assert_sees_everything(cufault, words):
    result = cufault.run(None, *words, env=ENV)
    assert (result.status, "live: 7168 False" in result.stdout) == (0, True), result.stdout
    assert sum(site["calls"] for site in tensor_sites(result)) == len(SIZES)
    for site in tensor_sites(result):
        assert line_of(SCRIPT, "take") in places(site)
        assert not any("cufault_inject" in (frame["module"] or "") for frame in site["stack"])

    plan = "faults: [{call: tensor, device: 0, times: forever}]"
    result, stdout = cufault.once(plan, *words, env=ENV)
    assert (result.failed, stdout) == (list(map(str, SIZES)), "live: 0 True\n")


def test_each_array_of_any_thread_and_pool_is_one_event(cufault):
    assert_sees_everything(cufault, command(cufault, "everywhere"))


@pytest.mark.sim
@pytest.mark.parametrize("version", ["3.13t", "3.15"])
def test_other_interpreters(cufault, version):
    assert_sees_everything(cufault, command(cufault, "everywhere", interpreter=python(version)))


def test_injected_failure_equals_a_real_one(cufault):
    words = command(cufault, "too_large", flags=["-I"])
    expected = seen(cufault.bare(*words).stdout)
    assert expected[0] == (
        "seen OutOfMemoryError: Out of memory allocating 1,099,511,628,288 bytes "
        "(allocated so far: 8,388,608 bytes). None [] 8388608 8388608"
    )
    injected, stdout = cufault.once(FAIL_LARGE, *words)
    assert (seen(stdout), injected.run["faults_fired"]) == (expected, 2)


@pytest.mark.sim
def test_real_failure_passes_through(cufault):
    words = command(cufault, "too_large")
    result = cufault.run(None, *words)
    assert seen(result.stdout) == seen(cufault.bare(*words).stdout)
    assert (result.status, len(tensor_sites(result))) == (0, 5)


@pytest.mark.parametrize("plan", [FAIL_LARGE, pytest.param(None, marks=pytest.mark.sim)])
def test_failure_has_the_usual_type_with_no_cache(cufault, plan):
    options = ["--no-cache", "--no-baseline"]
    result = cufault.run(plan, *command(cufault, "too_large"), options=options)
    first = seen(result.stdout)[0]
    assert first.startswith("seen OutOfMemoryError: Out of memory allocating 1,099,511,628,288 ")
    assert first.endswith(" None [] 0 0")


@pytest.mark.sim
@pytest.mark.parametrize("form", ["once", "twice"])
def test_sweep_reaches_the_handler(cufault, form):
    result = cufault.sweep("", *command(cufault, "retries", form))
    if form == "once":
        assert result.status == 0, result.stdout
        return
    assert result.defects == ["wrong-output"], result.stdout
    assert "{}:{}".format(*line_of(SCRIPT, "second")) in result.stdout


@pytest.mark.sim
def test_unknown_version_is_unharmed_and_makes_a_sweep_inconclusive(cufault):
    words = command(cufault, "retries", "twice", options=["-DOTHER_LAYOUT"])
    result = cufault.run(None, *words)
    assert (result.status, "steps 3" in result.stdout, tensor_sites(result)) == (0, True, [])
    cufault.sweep("", *words).assert_inconclusive("version or build of CuPy")


@pytest.mark.sim
def test_collection_may_make_room_in_a_shortage(cufault):
    plan = "faults: [{call: tensor, nth: 2, times: shortage}]"
    result, stdout = cufault.once(plan, *command(cufault, "short"))
    assert (stdout, result.failed) == ("arrays: 2\n", [str((4 << 20) + 8)])


@pytest.mark.sim
@pytest.mark.parametrize("options", [[], ["--no-cache"]])
def test_package_fails_each_array_and_not_the_call_behind_it(cufault, options):
    result = cufault.run(None, *command(cufault, "swept"), options=options, env=ENV)
    assert "live: 1 False" in result.stdout, result.stdout + result.stderr
    assert (result.printed("reached"), result.printed("faults")) == ([1], [4])


@pytest.mark.sim
def test_package_does_not_pass_an_unknown_version(cufault):
    result = cufault.run(None, *command(cufault, "swept", options=["-DOTHER_LAYOUT"]), env=ENV)
    assert (result.printed("reached"), result.printed("faults")) == ([1], [])
    assert "NothingFired: no tensor of CuPy can be failed" in result.stderr


@pytest.mark.sim
@pytest.mark.parametrize(("options", "status"), [([], 0), (["-DOTHER_LAYOUT"], -1)])
def test_loop_only_passes_a_version_whose_arrays_it_has_failed(cufault, options, status):
    result = cufault.run(None, *command(cufault, "looped", options=options))
    assert (result.printed("ended"), len(result.failed)) == ([status], 0 if status else 2)
    assert ("no tensor of CuPy can be failed" in result.stdout) == bool(status)
