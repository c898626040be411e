"""Gives a test CuPy: the real one on a GPU, and the stand-in on the simulated device."""

import importlib.util
import shutil
import subprocess
import sys

import pytest
from driver import ROOT


def provide_cupy(cufault, python=sys.executable, options=()):
    """Builds the stand-in as an installed package. Returns the folder to put on Python's path."""
    folder = cufault.folder / "site-packages"
    if cufault.backend == "gpu":
        return folder if importlib.util.find_spec("cupy") else pytest.skip("cupy is not installed")
    script = "import sysconfig; print(sysconfig.get_path('include'))"
    headers = subprocess.check_output([python, "-c", script], text=True).strip()
    cuda = shutil.copytree(ROOT / "tests/programs/cupy", folder / "cupy") / "cuda"
    compiler = ["cc", "-shared", "-fPIC", f"-I{headers}", *options]
    subprocess.check_call([*compiler, cuda / "memory.c", "-o", cuda / "memory.so"])
    return folder
