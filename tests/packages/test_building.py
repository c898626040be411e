"""Building by hand, and on a machine that lacks some development packages."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from installations import Installation
from pages import ROOT, block
from users import run


@pytest.fixture(scope="module")
def toolkit():
    script = '. scripts/setup.sh; need_toolkit >/dev/null; echo "$toolkit"'
    return run("sh", "-euc", script, cwd=ROOT).splitlines()[-1]


def check_tree(user, prefix):
    user.put_on_path(prefix / "bin")
    Installation(user, prefix).check_leak(prefix)
    assert run("find", prefix, "!", "-perm", "-o=r") == ""
    for name in "tests/steps", "workloads/multi_buffer-static":
        assert (prefix / "libexec/cufault" / name).exists()
    for name in "scripts/gpu-tests", "tests/e2e/conftest.py", "workloads/multi_buffer.cu":
        assert (prefix / "share/cufault" / name).exists()


def test_manuals_build_by_hand(user, build_in_a_copy, toolkit, tmp_path):
    script = block("Building and testing")
    with build_in_a_copy(script, umask=0o022, HOME=str(tmp_path), CUDA_HOME=toolkit):
        prefix = Path(shutil.move(tmp_path / ".local", user.home / "the tree"))
    check_tree(user, prefix)


def test_manuals_static_tree_runs_its_tests_when_moved(user, build_in_a_copy, toolkit):
    with build_in_a_copy(block("Tests"), umask=0o022, CUDA_HOME=toolkit) as checkout:
        prefix = Path(shutil.move(checkout / "build/tree", user.home / "the tree"))
    check_tree(user, prefix)
    assert not re.search("yaml|json|pcre|libdw|libelf", run("ldd", prefix / "bin/cufault"))

    words = [sys.executable, "-B", "-m", "pytest", prefix / "share/cufault/tests/e2e"]
    output = run(*words, f"--prefix={prefix}", "-k", "test_workloads.py and multi_buffer")
    assert re.search(r" \d+ passed, \d+ deselected in ", output)


@pytest.fixture
def configure(tmp_path, toolkit):
    """On a machine that has only the named libraries."""

    def configure(static, libraries, status=0):
        folder = tmp_path / "root/usr/lib"
        folder.mkdir(parents=True, exist_ok=True)
        for name in libraries:
            (folder / name).symlink_to(run("cc", f"-print-file-name={name}").strip())
        settings = {
            "CMAKE_FIND_ROOT_PATH": tmp_path / "root",
            "CMAKE_FIND_ROOT_PATH_MODE_LIBRARY": "ONLY",
            "CUFAULT_CUDA_ROOT": toolkit,
            "CUFAULT_WORKLOADS": "OFF",
            "CUFAULT_STATIC": static,
        }
        options = [f"-D{name}={value}" for name, value in settings.items()]
        return run(
            "cmake", "-GNinja", "-S", ROOT, "-B", tmp_path / "build", *options, status=status
        )

    return configure


SHARED = ["libyaml.so", "libjson-c.so", "libpcre2-8.so", "libdw.so", "libelf.so"]
ARCHIVES = [
    f"lib{name}.a" for name in ["yaml", "json-c", "pcre2-8", "elf", "z", "lzma", "bz2", "zstd"]
]


@pytest.mark.parametrize("libdw", ["absent", "unusable"])
def test_shared_libraries_stand_in_for_archives(configure, tmp_path, libdw):
    if libdw == "unusable":
        (tmp_path / "root/usr/lib").mkdir(parents=True)
        (tmp_path / "root/usr/lib/libdw.a").write_text("!<arch>\n")
    assert "linking the shared ones" in configure("AUTO", SHARED + ARCHIVES)
    link = run("ninja", "-C", tmp_path / "build", "-t", "commands", "-s", "bin/cufault")
    assert "libdw.so" in link
    assert "libyaml.a" not in link


@pytest.mark.parametrize(
    ("static", "libraries", "message"),
    [
        (
            "AUTO",
            ["libjson-c.so"],
            "apt-get install libyaml-dev libpcre2-dev libdw-dev libelf-dev\n",
        ),
        ("ON", SHARED + ARCHIVES[:-2], "apt-get install libdw-dev libbz2-dev libzstd-dev\n"),
        ("maybe", SHARED, "CUFAULT_STATIC is ON, OFF or AUTO, not 'maybe'"),
    ],
)
def test_one_error_names_all_that_is_missing(configure, static, libraries, message):
    output = configure(static, libraries, status=1)
    assert message in output
    assert output.count("CMake Error") == 1
