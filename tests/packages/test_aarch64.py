"""The packages for aarch64, which are cross-built here and run under an emulator."""

import re
import shutil
import zipfile

import pytest
from installations import LEAKED_LINE, VERSION, WORKLOAD, is_optimised_whole
from pages import ROOT, block
from tools import fetch
from users import run

TREE = f"cufault-{VERSION}-linux-aarch64"
DEB = f"cufault_{VERSION}_arm64.deb"


@pytest.fixture(scope="module")
def folder(scratch, build_in_a_copy):
    fetch("need_toolchain aarch64; need_package_tools")
    with build_in_a_copy(block("Making the packages", 1), umask=0o022) as checkout:
        folder = shutil.move(checkout / "build/packages", scratch / "aarch64")
    (wheel,) = folder.glob("*.whl")
    assert re.search(r"manylinux_2_(1[7-9]|2[0-8])_aarch64\.whl", wheel.name)
    run("tar", "-xzf", f"{TREE}.tar.gz", cwd=folder)
    run("dpkg-deb", "--extract", DEB, "deb", cwd=folder)
    zipfile.ZipFile(wheel).extractall(folder / "wheel")
    run("chmod", "-R", "+x", folder / "wheel")
    return folder


@pytest.mark.parametrize("prefix", [TREE, "deb/usr", f"wheel/cufault-{VERSION}.data/data"])
def test_sweep_finds_the_leak(folder, prefix, tmp_path):
    cufault = folder / prefix / "bin/cufault"
    assert "AArch64" in run("readelf", "--file-header", cufault)
    assert is_optimised_whole(folder / prefix)

    sweep = ROOT / "scripts/emulate", cufault, "sweep", "--backend", "sim", "--"
    output = run(*sweep, folder / TREE / WORKLOAD, "leak", status=1, cwd=tmp_path)
    assert re.search(rf"leak +64 MiB in 1 block +solver_init +{LEAKED_LINE}", output)
    assert "PASS" in run(*sweep, folder / TREE / WORKLOAD, "correct", cwd=tmp_path)
