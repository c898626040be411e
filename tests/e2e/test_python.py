"""Python frames, with each version of CPython that this machine has."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from driver import MIB, ROOT, line_of

SCRIPT = ROOT / "tests/programs/frames.py"
READABLE = ["3.10", "3.11", "3.12", "3.13"]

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
    native = cufault.run(None, python("3.9", "3.8", "3.14"), SCRIPT).run["sites"][0]["stack"][0]
    first = native["function"] or Path(native["module"]).name
    cufault.run(plan % first, python(*READABLE), SCRIPT).assert_passed()


@pytest.mark.parametrize("versions", [("3.9", "3.8"), ("3.14", "3.15")])
def test_unknown_version_gets_native_frames_and_a_note(cufault, versions):
    result = cufault.run(None, python(*versions), SCRIPT)
    (note,) = result.notes("python")
    assert result.status == 0
    assert any(f"Python {version}." in note["message"] for version in versions)
    assert all(site["stack"] and not frames(site) for site in result.run["sites"])
