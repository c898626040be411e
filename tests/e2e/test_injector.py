"""The injector is reached by every route, and otherwise stays out of the way."""

import re
import shutil
import subprocess

import pytest
from driver import PROBE, line_of
from table import read_table

FIRST = "faults: [{call: alloc}]\nexpect: {same_output: false}"
ROUTES = "handle default_scope next handle_per_thread old_lookup lookup_per_thread lookup_of_lookup"
FILE_HOOKS = """unlink unlinkat rmdir remove mkdir mkdirat mkdtemp link linkat symlink symlinkat
    chmod fchmodat rename renameat renameat2 posix_spawn_file_actions_addopen"""
FILE_TWINS = """open{} openat{} __open{}_2 __openat{}_2 creat{} fopen{} freopen{} truncate{}
    ftruncate{} mkstemp{} mkostemp{} mkstemps{} mkostemps{}"""
LIBC_HOOKS = """dlsym __libc_start_main _exit _Exit exit quick_exit kill killpg
                wait waitpid wait3 wait4 waitid"""
SLEEPS = "sleep usleep nanosleep clock_nanosleep select"
STARTERS = """execl execle execlp execv execve execveat execvp execvpe fexecve
              posix_spawn posix_spawnp popen"""
API = """is_active mark error arm arm_nth lift read first_fault live checkpoint growth
         sweep_begin sweep_next sweep_end retry_limit fault_fired
         pool_should_fail pool_alloc pool_free"""


def injector(cufault):
    return cufault.libraries / "libcufault_inject.so"


def exports(library):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


@pytest.mark.parametrize("route", ROUTES.split())
def test_route(cufault, route):
    result = cufault.scenario("routes", f"by_{route}", FIRST)
    result.assert_passed()
    assert result.stdout.startswith("status 0\nstatus 2\n")


def test_program_state_is_left_alone(cufault):
    result = cufault.scenario("routes", "undisturbed", FIRST, options=["--no-baseline"])
    assert result.stdout.startswith(
        "dlerror after a hit: 0\nin the wrong library: 0\ndlerror after a miss: 1\n"
        "errno kept: 1, same descriptor: 1, rand: 1804289383\n"
    )


@pytest.mark.sim
def test_probe_does_not_mistake_a_hook_for_a_driver(cufault):
    env = {"LD_PRELOAD": str(injector(cufault))}
    assert cufault.call([cufault.program("routes"), "probe"], env).stdout == "found 0, error 1\n"


@pytest.mark.parametrize("route", [{}, {"INTERPOSER_NEXT": "1"}])
def test_users_preload_is_kept_and_calls_count_once(cufault, route):
    preload = cufault.program("libinterposer.so")
    plan = f"faults: [{{call: alloc, nth: 2}}]\nenv: {{LD_PRELOAD: {preload}}}"
    result = cufault.scenario("filters", "phases", plan, env=route)
    result.assert_passed()
    assert result.failed == ["load-2"]
    assert result.stderr.count("interposer: cuMemAlloc") == 5 + 4


@pytest.mark.sim
def test_exports_are_the_drivers_names_and_a_fixed_list(cufault):
    rows = [row for row in read_table(cufault.program("")) if not row.is_nccls]
    # The simulated driver lacks the rows that are newer than the toolkit.
    drivers = exports(cufault.libraries / "sim/libcuda.so.1")
    drivers |= {row.symbol for row in rows if not row.versions}
    others = exports(injector(cufault)) - drivers
    assert others == {
        "CUFAULT",
        *[version for row in rows for version in row.versions],
        *[f"{row.symbol}@{version}" for row in rows for version in row.versions],
        *LIBC_HOOKS.split(),
        *SLEEPS.split(),
        *STARTERS.split(),
        "__gmon_start__",
        "system",
        "pclose",
        "dlclose",
        "__register_atfork",
        *FILE_HOOKS.split(),
        *[name.format(size) for name in FILE_TWINS.split() for size in ("", "64")],
        *[f"cufault_{name}" for name in API.split()],
        # Only the Python package calls these.
        "cufault_arm_hold",
        "cufault_arm_shortage",
        "cufault_count_uses",
        "cufault_describe_race",
        "cufault_exposed_calls",
        "cufault_first_fault_stack",
        "cufault_overwrite_freed",
        "cufault_own_blocks",
        "cufault_shared_blocks",
        "cufault_untested_tensors",
    }


@pytest.mark.sim
def test_injector_needs_only_libc_and_libgcc(cufault):
    listing = subprocess.check_output(["readelf", "-dV", injector(cufault)], text=True)
    needed = set(re.findall(r"Shared library: \[(.*)\]", listing))
    # Before version 2.34, glibc keeps these two apart from libc.
    parts = set() if "GLIBC_2.34" in listing else {"libdl.so.2", "libpthread.so.0"}
    assert needed == {"libc.so.6", "libgcc_s.so.1", *parts}


@pytest.mark.parametrize(
    "program", ["names", "names-optimised", pytest.param("names-static", marks=pytest.mark.gpu)]
)
def test_cxx_names(cufault, program):
    plan = "faults: [{call: cudaMalloc, nth: 2, inside: 'Buffer::resize'}]"
    result = cufault.run(plan, cufault.program(program))
    stack = result.finding("leak")["stack"]
    names = [frame["function"] for frame in stack]
    assert (names[0], names[-2:]) == ("gpu::Buffer::resize", ["cudaSetUpAll", "main"])
    assert stack[0]["line"] == line_of("names.cpp", "resize")[1]
    assert stack[-2]["line"] == line_of("names.cpp", "first")[1]
    cufault.assert_replays(result)


def test_stripped_program(cufault):
    result = cufault.run("faults: [{call: alloc, nth: 2}]", cufault.program("names-stripped"))
    frame = result.finding("leak")["stack"][0]
    assert (frame["function"], frame["file"], frame["line"]) == (None, None, None)
    assert f"names-stripped+{frame['offset']:#x}" in result.stdout
    cufault.assert_replays(result)


def test_replay_survives_a_rebuild(cufault):
    program = cufault.folder / "app"
    shutil.copy(cufault.program("names"), program)
    result = cufault.run("faults: [{call: alloc, nth: 2}]", "./app")
    shutil.copy(cufault.program("names-optimised"), program)
    assert cufault.replay(result).finding("leak")["bytes"] == result.finding("leak")["bytes"]


def test_address_sanitizer_needs_no_option(cufault):
    cufault.scenario("lives-asan", "coping").assert_passed()


def test_sanitizer_report_is_no_clean_error(cufault):
    result = cufault.scenario("lives-asan", "overflowing", PROBE + "expect: {outcome: clean-error}")
    result.finding("outcome")
    assert result.run["outcome"] == "abort"
    assert "heap-buffer-overflow" in result.stderr
