"""Installs cufault each way, with the manual's own commands."""

import contextlib
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from pages import ROOT, block
from users import User, run

VERSION = re.search(r"project\(cufault VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
CONSUMER = Path(__file__).with_name("consumer")
WORKLOAD = "libexec/cufault/workloads/multi_buffer"
PYTEST = f"pytest=={pytest.__version__}"

each_way = pytest.mark.parametrize(
    "installed", ["tarball", "deb", "wheel", "git_url"], indirect=True
)

# Each header of CUDA 12 that the build could come upon. Compiling one is an error.
OLD_TOOLKIT = {
    "cuda.h": "CUDA_VERSION 12040",
    "cufft.h": "CUFFT_VER_MAJOR 11",
    "cublas_api.h": "CUBLAS_VER_MAJOR 12",
    "cudnn_version.h": "CUDNN_MAJOR 8",
} | dict.fromkeys(["cufftXt.h", "cublasLt.h", "cudnn.h", "cusolverDn.h", "nvml.h"], "OLD 1")


def is_optimised_whole(prefix):
    """GCC names the language GIMPLE for the code that it has generated at link time."""
    (injector,) = prefix.rglob("libcufault_inject.so")
    return "GNU GIMPLE" in run("readelf", "--string-dump=.debug_str", injector)


PLUGIN_TEST = """
import ctypes

driver = ctypes.CDLL("libcuda.so.1")

def test_fault(cufault):
    context, address = ctypes.c_void_p(), ctypes.c_uint64()
    assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0
    with cufault.armed("alloc"):
        assert driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(1024)) == 2
"""


def marked_line(path, mark):
    (number,) = [n for n, line in enumerate(path.read_text().split("\n"), 1) if mark in line]
    return f"{path.name}:{number}"


LEAKED_LINE = marked_line(ROOT / "workloads/multi_buffer.cu", "// reported: leak")


@dataclass
class Installation:
    user: User
    prefix: Path

    def check_leak(self, tree):
        """`tree` has the workload."""
        assert self.user.shell("command -v cufault") == f"{self.prefix}/bin/cufault\n"
        plan = self.prefix / "share/cufault/configs/multi_buffer.yaml"
        words = ["cufault", "run", plan, "--backend", "sim"]

        assert "PASS" in self.user.run(*words, "--", tree / WORKLOAD, "correct")
        output = self.user.run(*words, "--", tree / WORKLOAD, "leak", status=1)
        assert re.search(rf"leak +64 MiB in 1 block +solver_init +{LEAKED_LINE}", output)

    def check_plugin(self):
        self.user.write("test_user.py", PLUGIN_TEST)
        pytest_words = ["python3", "-m", "pytest", "test_user.py"]
        output = self.user.run("cufault", "run", "--backend", "sim", "--", *pytest_words)
        assert "cufault: active" in output
        assert "1 passed" in output


def from_tarball(user, packages):
    user.copy(packages.tarball)
    output = user.shell(block("Tarball") + 'echo "$prefix"; echo "$PATH"')
    prefix, user.env["PATH"] = output.splitlines()
    return Installation(user, Path(prefix))


def from_wheel(user, packages):
    venv = user.enter_venv()
    user.copy(packages.wheel)
    user.shell(block("Wheel"))
    return Installation(user, venv)


def from_git(user, clone):
    """With no nvcc, and an old toolkit. Leaves the list of the headers it read in `headers.txt`."""
    user.take(clone)
    git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in ["init"], ["add", "."], ["commit", "-m", "Copy"]:
        user.run(*git, *words)

    toolkit, build = user.home / "cuda 12", user.home / "pip build"
    user.run("mkdir", "-p", toolkit / "include")
    for name, definition in OLD_TOOLKIT.items():
        user.write(toolkit / "include" / name, f"#define {definition}\n#error too old\n")

    venv = user.enter_venv()
    # The packages are built with the optimiser, which would take most of the time here.
    settings = {"SKBUILD_BUILD_DIR": build, "SKBUILD_CMAKE_BUILD_TYPE": "Debug"}
    user.shell(block("Git URL"), url=clone.as_uri(), CUDA_HOME=toolkit, **settings)
    assert "CUFAULT_NVCC" not in (build / "CMakeCache.txt").read_text()
    user.write("headers.txt", (build / ".ninja_deps").read_text(errors="replace"))
    for folder in clone, toolkit, build:
        shutil.rmtree(folder)
    return Installation(user, venv)


def as_administrator(script, folder):
    no_sudo = 'sudo() { "$@"; }\n' if os.getuid() == 0 else ""
    run("sh", "-euc", no_sudo + script, cwd=folder)


@contextlib.contextmanager
def from_deb(user, packages):
    assert not Path("/usr/bin/cufault").exists(), "cufault is installed; this would purge it"
    try:
        as_administrator(block("Debian package"), packages.deb.parent)
        paths = [Path(line) for line in run("dpkg", "--listfiles", "cufault").splitlines()]
        yield Installation(user, Path("/usr"))
    finally:
        as_administrator(block("Debian package", 1), packages.deb.parent)
    assert [path for path in paths if "cufault" in str(path) and path.exists()] == []
