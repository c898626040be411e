"""Python frames, with each version of CPython that this machine has."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from driver import MIB, ROOT, line_of, places

SCRIPT = ROOT / "tests/programs/frames.py"
LEAKY = ROOT / "tests/programs/shared_stack.py"
READABLE = ["3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t", "3.15"]

pytestmark = pytest.mark.sim


@functools.cache
def find_python(version):
    name = f"python{version}"
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    fetched = ROOT.glob(f"build/python-{version}/bin/{name}")
    for path in [*fetched, *pyenv.glob(f"versions/*/bin/{name}"), shutil.which(name)]:
        if (
            path
            and not subprocess.run([path, "-c", "import ctypes"], capture_output=True).returncode
        ):
            return path
    return None


def python(*versions):
    return next(filter(None, map(find_python, versions)), None) or pytest.skip(
        f"no Python {' or '.join(versions)}"
    )


def frames(site):
    return [(f["function"], f["line"]) for f in site["stack"] if f["language"] == "python"]


def line(label):
    return line_of(SCRIPT.name, label)[1]


@pytest.mark.parametrize("version", READABLE)
def test_frames(cufault, version):
    script = shutil.copy(SCRIPT, cufault.folder / "größe.py")
    result = cufault.run(None, python(version), script)
    hot, generator, thread, deep = result.run["sites"]
    malloc = ("__init__", line("malloc"))
    assert (result.status, result.notes("python")) == (0, [])
    assert hot["calls"] == 100  # one site, however the interpreter specialises the loop
    assert frames(hot) == [malloc, ("load_模型", line("hot")), ("<module>", line("load"))]
    assert hot["stack"][0]["file"] == str(script)
    assert frames(generator) == [
        malloc,
        ("batches", line("generator")),
        ("<module>", line("consume")),
    ]
    assert [name for name, _ in frames(thread)[:2]] == ["__init__", "run"]
    assert len(frames(deep)) > 100
    assert f"load_模型  größe.py:{line('hot')}" in result.stdout


@pytest.mark.parametrize("version", READABLE)
def test_rule_inside_a_python_function_and_its_replay(cufault, version):
    result = cufault.run("faults: [{call: alloc, inside: batches}]", python(version), SCRIPT)
    assert "batches" in (cufault.folder / result.run["replay_plan"]).read_text()
    for run in result, cufault.replay(result):
        run.assert_passed()
        assert [fault["bytes"] for fault in run.run["faults"]] == [4 * MIB]


def test_site_may_still_name_native_frames(cufault):
    plan = "faults: [{call: alloc, inside: ffi_call}, {call: alloc, nth: 2, site: %s}]"
    native = cufault.run(None, python("3.9", "3.8"), SCRIPT).run["sites"][0]["stack"][0]
    first = native["function"] or Path(native["module"]).name
    cufault.run(plan % first, python(*READABLE), SCRIPT).assert_passed()


@pytest.mark.parametrize("version", READABLE)
def test_sweep_tells_apart_sites_that_share_a_native_stack(cufault, version):
    result = cufault.sweep("--calls alloc", python(version), LEAKY)
    assert result.defects == ["leak"]
    assert line_of(LEAKY.name, "leaked") in places(result.report["findings"][0])


def test_interpreter_that_is_loaded_after_the_first_call(cufault):
    for interpreter in filter(None, map(find_python, READABLE)):
        for library in Path(interpreter).parents[1].glob("lib/libpython3.*.so.1.0"):
            result = cufault.run(None, cufault.program("host-embeds"), library, interpreter, SCRIPT)
            innermost = [frames(site)[0] for site in result.run["sites"] if frames(site)]
            assert innermost == [("__init__", line("malloc"))] * 4
            return
    pytest.skip("no Python with a shared library")


def test_unknown_version_gets_native_frames_and_a_note(cufault):
    result = cufault.run(None, python("3.9", "3.8"), SCRIPT)
    (note,) = result.notes("python")
    assert result.status == 0
    assert "this Python 3." in note["message"]
    assert all(site["stack"] and not frames(site) for site in result.run["sites"])


def test_unknown_version_makes_a_sweep_inconclusive(cufault):
    result = cufault.sweep("--calls alloc", python("3.9", "3.8"), LEAKY)
    result.assert_inconclusive("Python's call sites cannot be told apart")
    assert "this Python 3." in result.report["inconclusive"][0]


@pytest.mark.parametrize("version", READABLE)
def test_new_code_at_the_address_of_freed_code_has_its_own_site(cufault, version):
    code = """
import ctypes
report = ctypes.CDLL(None).cufault_pool_alloc
for number in range(10, 60):
    exec(compile("report(b'pool', number, 1)", f"/made/of/text-{number}.py", "exec"))
"""
    result, _ = cufault.once(None, python(version), "-c", code)
    files = sorted(places(site)[0][0] for site in result.run["sites"])
    assert files == [f"text-{number}.py" for number in range(10, 60)]
