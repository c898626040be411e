"""Exceptions, and threads that end early, come in thousands or have little stack."""

import sys

import pytest
from hosts import ROUNDS, host, library, numbers, watch

SIM = pytest.mark.sim


def calling(cufault, language, plugin, function):
    """The command with which a host calls a plugin's function. The C++ host has it linked in."""
    if language == "c++":
        return host(cufault, "linked"), "", function
    if language == "c":
        return host(cufault, "call"), library(cufault, plugin), function
    script = f"import ctypes; ctypes.CDLL({library(cufault, plugin)!r}).{function}()"
    return sys.executable, "-c", script


@pytest.mark.parametrize("language", ["c++", "c", "python"])
def test_exceptions(cufault, language):
    command = calling(cufault, language, "exceptions", "throwing")
    watched = watch(cufault, *command, fault="nth: 2, min_size: 2KiB, max_size: 2KiB")
    assert (numbers("caught", watched.stdout), watched.failed) == ([ROUNDS], [2])
    assert sorted(
        ([name.split("::")[-1] for name in path.replace("(anonymous ", "").split()], calls, kib)
        for path, calls, kib in watched.profile
    ) == [
        (["Buffer", "compare", "sort", "rethrow", "throwing"], ROUNDS, 2),
        (["Buffer", "sort", "rethrow", "throwing"], ROUNDS, 1),
        (["rethrow", "throwing"], ROUNDS, 4),
        (["~Flusher", "sort", "rethrow", "throwing"], ROUNDS, 3),
    ]


@pytest.mark.parametrize(
    ("language", "plugin"),
    [
        ("c++", None),
        ("c", "cancellation"),
        ("c", "landing-pads"),
        ("python", "cancellation"),
        ("python", "landing-pads"),
    ],
)
def test_cancellation(cufault, language, plugin):
    command = calling(cufault, language, plugin, "cancelling")
    watched = watch(cufault, *command, fault="nth: 2, inside: afterwards")
    watched.assert_profile(("hold", 3, 1), ("afterwards", 3, 2))
    assert (watched.stdout, watched.failed) == ("cancelled: 1\n" * 3 + "cleaned: 3\n", [2])


@SIM
@pytest.mark.parametrize("language", ["c", "python"])
def test_hooks_add_no_cancellation_point(cufault, language):
    watched = watch(cufault, *calling(cufault, language, "cancellation", "cancelling_early"))
    watched.assert_profile(("doomed", 1, 1), ("doomed", 1, 0), ("afterwards", 1, 2))
    assert watched.stdout == "cancelled: 1\nsteps: 4\n"


def test_main_thread_that_exits_first(cufault):
    watched = watch(cufault, host(cufault, "threads"), "main_exits_first")
    watched.assert_profile(("work main_exits_first", 1, 1), ("work survivor", 1, 2))
    assert watched.stdout == "outlived main\n"


@pytest.mark.parametrize(
    "size", [pytest.param(None, marks=SIM), pytest.param(24 << 10, marks=SIM), 256 << 10]
)
def test_small_stack(cufault, size):
    """The first size is PTHREAD_STACK_MIN. The real driver needs more to start."""
    env = {"STACK_SIZE": size} if size else {}
    fault = "nth: 3" if size else None  # the host's own fprintf() takes 10 KiB
    watched = watch(cufault, host(cufault, "threads"), "small_stacks", env=env, fault=fault)
    watched.assert_profile(("work odd", ROUNDS, 1))
    assert watched.failed == ([1] if size else [])


def test_thread_local_storage_takes_little_of_a_stack(cufault):
    watched = watch(cufault, host(cufault, "threads"), "room")
    (bare,), (left,) = numbers("room", watched.bare_stderr), numbers("room", watched.stderr)
    # Beside the real driver, any more of it takes a whole page.
    assert bare - left <= (512 if cufault.backend == "sim" else 4096)


def test_thousands_of_threads_on_one_stack(cufault):
    watched = watch(cufault, host(cufault, "threads"), "short_lives", fault="nth: 999, inside: odd")
    watched.assert_profile(("work odd", 1500, 1), ("work even", 1500, 2))
    (bare,), (grew,) = numbers("grew", watched.bare_stderr), numbers("grew", watched.stderr)
    assert watched.failed == [1]
    assert grew - bare < 1024, "KiB of host memory, for 2500 threads that have ended"


@SIM
def test_allocation_in_the_last_destructors_of_a_thread(cufault):
    watched = watch(cufault, host(cufault, "threads"), "key_destructors")
    watched.assert_profile(("work with_key", ROUNDS, 1), ("work at_thread_end", 4 * ROUNDS, 3))
