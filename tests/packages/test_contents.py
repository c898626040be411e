"""What is in the packages, and what is not."""

import re
import zipfile

import pytest
from installations import VERSION, is_optimised_whole
from pages import ROOT
from users import run

each_package = pytest.mark.parametrize("kind", ["tarball", "deb", "wheel"])
STATIC = ["yaml", "json-c", "pcre2-8", "dw", "elf", "z", "lzma", "bz2", "zstd"]
GLIBC = [
    "libc.so.6",
    "libm.so.6",
    "libdl.so.2",
    "libpthread.so.0",
    "librt.so.1",
    "ld-linux-x86-64.so.2",
]


def needed_by(*binaries):
    return set(re.findall(r"NEEDED +(\S+)", run("objdump", "-p", *binaries)))


def test_names(packages):
    assert packages.tarball.name == f"cufault-{VERSION}-linux-x86_64.tar.gz"
    assert packages.deb.name == f"cufault_{VERSION}_amd64.deb"
    assert packages.wheel.name == f"cufault-{VERSION}-py3-none-manylinux_2_28_x86_64.whl"


def test_versions_that_are_written_twice():
    assert f'\nversion = "{VERSION}"\n' in (ROOT / "python/pyproject.toml").read_text()
    wanted = set(re.findall(r'"(nvidia-\S+)"', (ROOT / "pyproject.toml").read_text()))
    assert set() < wanted <= set((ROOT / "scripts/toolkit-requirements.txt").read_text().split())


@each_package
def test_no_tests_and_no_static_workloads(trees, kind):
    names = {path.name for path in trees[kind].rglob("*")}
    assert {
        "libcufft.so.12",
        "libcudnn.so.9",
        "libcublas.so.13",
        "libnccl.so.2",
        "installing.md",
    } <= names
    assert {"cufault.1", "completions", "plan.json", "slurm-sweep", "cufault-probe"} <= names
    assert ("multi_buffer" in names) == (kind != "wheel")
    assert [name for name in names if re.search("^tests$|-static$|gpu-tests|pycache", name)] == []


def test_everybody_may_read_and_only_the_owner_write(packages):
    listing = run("tar", "-tvzf", packages.tarball) + run("dpkg-deb", "--contents", packages.deb)
    modes = {line.split()[0] for line in listing.splitlines()}
    assert modes == {"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--"}
    with zipfile.ZipFile(packages.wheel) as wheel:
        modes = {entry.external_attr >> 16 & 0o777 for entry in wheel.infolist()}
    assert {mode & 0o644 for mode in modes} == {0o644}


@each_package
def test_no_search_path_of_the_builder(binaries, kind):
    sections = run("readelf", "--dynamic", *binaries(kind))
    paths = re.findall(r"Library runpath: \[(.*)\]", sections)
    assert "Library rpath" not in sections  # That kind would take precedence over LD_LIBRARY_PATH.
    folders = {folder for path in paths for folder in path.split(":")}
    assert folders == ({"$ORIGIN"} if kind == "wheel" else {"$ORIGIN", "/usr/local/cuda/lib64"})


@each_package
def test_only_the_harness_is_stripped(trees, binaries, kind):
    stripped = [path for path in binaries(kind) if ".symtab" not in run("readelf", "-S", path)]
    assert stripped == [trees[kind] / "bin/cufault"]


@each_package
def test_injector_is_optimised_as_in_the_benchmarks(trees, kind):
    assert is_optimised_whole(trees[kind])


@each_package
def test_static_libraries_have_their_notices(trees, kind):
    assert needed_by(trees[kind] / "bin/cufault") <= {*GLIBC, "libgcc_s.so.1"}
    assert (trees[kind] / "share/cufault/relink/cufault-objects.a").exists()

    folder = trees[kind] / "share/doc/cufault/licences"
    versions = (folder / "versions.txt").read_text()
    database = f"--admindir={ROOT}/build/archives-x86_64/var/lib/dpkg"
    elfutils = run("dpkg-query", database, "--show", "--showformat=${source:Version}", "libdw-dev")
    assert f"source package elfutils {elfutils}\n" in versions
    for name in STATIC:
        assert f"\nlib{name}.a: " in versions
        assert "copyright" in (folder / f"lib{name}.copyright").read_text().lower()
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in (folder / "LGPL-3").read_text()
    assert "GNU GENERAL PUBLIC LICENSE" in (folder / "GPL-3").read_text()


def test_deb_depends_on_what_its_binaries_need(packages, binaries):
    depends = run("dpkg-deb", "--field", packages.deb, "Depends")
    assert depends == "libc6 (>= 2.28), libgcc-s1 | libgcc1, libstdc++6 (>= 8)\n"
    stand_ins = {path.name for path in binaries("deb") if path.parent.name == "sim"}
    assert needed_by(*binaries("deb")) - stand_ins <= {*GLIBC, "libgcc_s.so.1", "libstdc++.so.6"}


def test_links_in_the_installed_manual(packages):
    """Those that lead into the source code only work in a checkout."""
    manual = packages.unpacked / "share/doc/cufault"
    targets = {
        (page.parent / link).resolve().relative_to(manual.resolve())
        for page in [manual / "README.md", *manual.glob("docs/*.md")]
        for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text())
    }
    wanted = [
        path for path in targets if path.parts[0] in ("docs", "examples", "configs", "include")
    ]
    assert wanted
    assert [path for path in wanted if not (manual / path).exists()] == []
