"""Other projects find an installation through CMake and pkg-config."""

import json
import re
from xml.etree import ElementTree

import pytest
from installations import CONSUMER, VERSION, each_way, marked_line
from pages import block

LEAKED_LINE = marked_line(CONSUMER / "solver.c", "// leaked")


@each_way
def test_cmake_project(installed):
    user, build = installed.user, installed.user.home / "consumer build"
    user.copy(CONSUMER)
    user.run("cmake", "-S", "consumer", "-B", build, "-DCUFAULT_BACKEND=sim")
    assert f"cufault_DIR:PATH={installed.prefix}/share" in (build / "CMakeCache.txt").read_text()
    user.run("cmake", "--build", build)
    user.run("ctest", "--test-dir", build, "--output-junit", "results.xml", status=8)

    cases = {case.get("name"): case for case in ElementTree.parse(build / "results.xml").getroot()}
    assert len(cases) == 11
    output = {name: case.findtext("system-out") for name, case in cases.items()}
    for name, case in cases.items():
        assert case.get("status") == ("fail" if name.startswith("fails") else "run"), output[name]
    for name in "fails-plan", "fails-sweep", "fails-in-process":
        assert LEAKED_LINE in output[name]
    assert "INCONCLUSIVE" in output["fails-inconclusive"]
    assert list(build.glob("cufault-out/fails-plan/*.yaml"))

    assert (build / "work here/arguments").read_text() == r"<a b><c;d><><[><\"${e}><CONFIGURATIONS>"
    assert (build / "work here/a report;1.json").exists()


def test_manuals_cmake_project(user, tarball):
    user.put_on_path(tarball.prefix / "bin")
    user.copy(CONSUMER / "solver.c", CONSUMER / "plans/second.yaml")
    user.write("CMakeLists.txt", block("CMake"))
    assert "0 tests failed out of 2" in user.shell(block("CMake", 1))


@each_way
def test_pkg_config(installed):
    user = installed.user
    user.copy(CONSUMER / "solver.c")
    queries = "pkg-config --modversion cufault; pkg-config --variable=cufault cufault"
    version, program = user.shell(
        block("pkg-config") + queries, prefix=installed.prefix
    ).splitlines()
    assert version == VERSION

    words = [program.replace("\\ ", " "), "run", "--backend", "sim", "--", "./solver"]
    user.run(*words, "correct", "in-process")
    assert LEAKED_LINE in user.run(*words, "leak", "in-process", status=1)


@pytest.fixture
def configure(user, tarball):
    def configure(code, *options, version="", status=0):
        head = "cmake_minimum_required(VERSION 3.19)\nproject(p NONE)\nenable_testing()\n"
        user.write("CMakeLists.txt", f"{head}find_package(cufault {version} REQUIRED)\n{code}\n")
        words = ["cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={tarball.prefix}", *options]
        return re.sub(r"\s+", " ", user.run(*words, status=status))

    return configure


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "NAME needs a value"),
        ("NAME t", "COMMAND needs a value"),
        ("NAME t COMMAND", "COMMAND needs a value"),
        ("t COMMAND app", "unexpected argument 't'"),
        ("NAME t u COMMAND app", "unexpected argument 'u'"),
        ("NAME t NAME u COMMAND app", "NAME is given twice"),
        ("NAME t COMMAND app PLAN", "PLAN needs a value"),
        ("NAME t COMMAND app PLAN lost.yaml", "there is no plan /"),
        ("NAME t COMMAND app MODE swep", "MODE is 'swep', but must be one of: run, sweep, stress,"),
        ("NAME t COMMAND app BACKEND cpu", "BACKEND is 'cpu', but must be one of: gpu, sim"),
        ("NAME t COMMAND app OPTIONS --out=x", "OPTIONS cannot have --out"),
        ("NAME t COMMAND cufault::cufault", "the target 'cufault::cufault' is not an executable"),
    ],
)
def test_bad_arguments(configure, arguments, message):
    assert f"cufault_add_test: {message}" in configure(f"cufault_add_test({arguments})", status=1)


def test_bad_default_backend(configure):
    output = configure("cufault_add_test(NAME t COMMAND app)", "-DCUFAULT_BACKEND=cpu", status=1)
    assert "CUFAULT_BACKEND is 'cpu'" in output


def test_versions(configure):
    assert "Configuring done" in configure("find_package(cufault)", version=f"{VERSION} EXACT")
    assert f"version: {VERSION}" in configure("", version="99", status=1)


def test_backends_and_folders(configure, user):
    code = (
        "cufault_add_test(NAME a/b COMMAND app)\ncufault_add_test(NAME a_b COMMAND app BACKEND gpu)"
    )

    def values(option):
        listing = json.loads(user.run("ctest", "--test-dir", "build", "--show-only=json-v1"))
        commands = [test["command"] for test in listing["tests"]]
        return [words[words.index(option) + 1] if option in words else None for words in commands]

    configure(code)
    assert values("--backend") == [None, "gpu"]
    configure(code, "-DCUFAULT_BACKEND=sim")
    assert values("--backend") == ["sim", "gpu"]
    assert len(set(values("--out"))) == 2
