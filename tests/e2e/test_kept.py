"""What a program still points to is kept, and what it has lost is a leak."""

import sys

import pytest
from driver import MIB, ROOT, line_of, places

sim = pytest.mark.sim
gpu = pytest.mark.gpu
SCRIPT = ROOT / "tests/programs/ordinary.py"

# The real driver has pointers of its own, and so has the static runtime inside the program.
BUILDS = [
    "keeping",
    pytest.param("keeping-optimised", marks=sim),
    pytest.param("keeping-static", marks=gpu),
]
both_builds = pytest.mark.parametrize("build", ["", "-optimised"])


def at(program, label):
    return line_of(f"tests/programs/ordinary/{program}.c", label)


def assert_passes(result):
    assert (result.status, result.report["findings"]) == (0, []), result.stdout


def assert_leaks(result, line):
    assert result.defects == ["leak"], result.stdout
    (finding,) = result.report["findings"]
    assert line in places(finding)
    return finding


@sim
@both_builds
@pytest.mark.parametrize(
    "form",
    [
        "in_a_variable",
        "in_a_thread_local",
        "deep_in_the_heap",
        "in_pinned_memory",
        "in_mapped_pages",
        "under_a_key",
        "leaving_through_the_library",
        "freed_at_exit",
        "before_a_reset",
        "arena",
        "in_each_layer",
        "after_main_has_ended",
        "in_threads",
        "in_a_spinning_thread",
    ],
)
def test_what_the_recovery_keeps_is_no_leak(cufault, build, form):
    assert_passes(cufault.sweep("", cufault.program(f"keeping{build}"), form))


@pytest.mark.parametrize("program", BUILDS)
def test_only_the_programs_own_pointers_count(cufault, program):
    plan = "faults: [{call: alloc}]"
    for form in "deep_in_the_heap", "in_a_thread_local", "under_a_key":
        result = cufault.scenario(program, form, plan)
        result.assert_passed()
        assert [note["bytes"] for note in result.notes("kept")] == [16 * MIB]
    for form, size in ("in_a_freed_node", 16 * MIB), ("without_its_cache", 200 * MIB):
        assert cufault.scenario(program, form, plan).finding("leak")["bytes"] == size


@sim
@both_builds
@pytest.mark.parametrize(
    ("form", "label"),
    [
        ("without_its_cache", "uncached"),
        ("before_its_weights", "fallback"),
        ("with_forgotten_scratch", "scratch"),
        ("after_each_fault", "node"),
    ],
)
def test_leak_is_not_excused_by_another_block(cufault, build, form, label):
    result = cufault.sweep("", cufault.program(f"keeping{build}"), form)
    finding = assert_leaks(result, at("keeping", label))
    assert ("after each fault" in finding["message"]) == (form == "after_each_fault")
    cufault.replay(result, finding).finding("leak")


@sim
def test_fallback_that_fails_with_its_site_still_leaks_after_each_fault(cufault):
    result = cufault.sweep("", cufault.program("keeping"), "spilling_at_one_site")
    assert "after each fault" in assert_leaks(result, at("keeping", "spill"))["message"]


@sim
def test_site_whose_leftovers_vary_with_no_fault_proves_nothing(cufault):
    result = cufault.sweep("", cufault.program("keeping"), "by_chance")
    assert_passes(result)
    assert "runs with no fault leave different amounts" in result.stdout


@sim
@both_builds
@pytest.mark.parametrize("form", ["returning", "exiting", "dying", "complaining"])
def test_exit_in_main_is_judged_as_a_return(cufault, build, form):
    result = cufault.sweep("", cufault.program(f"giving_up{build}"), form)
    assert_leaks(result, at("giving_up", "first"))


@both_builds
@pytest.mark.parametrize(
    "form",
    [
        pytest.param("check_returns", marks=sim),
        pytest.param("check_exits", marks=sim),
        pytest.param("check_dies", marks=sim),
        pytest.param("dying_inside", marks=sim),
        pytest.param("resetting", marks=sim),
        "resetting_and_retrying",
    ],
)
def test_main_that_gives_up_and_a_reset_leak_nothing(cufault, build, form):
    assert_passes(cufault.sweep("", cufault.program(f"giving_up{build}"), form))


@sim
@both_builds
@pytest.mark.parametrize("program", ["inlined_exit", "register_only"])
def test_optimiser_makes_no_leak(cufault, build, program):
    assert_passes(cufault.sweep("", cufault.program(program + build)))


@sim
@pytest.mark.parametrize(
    "form", ["keep pointer", "keep number", "keep leaving_at_once", "keep_locally -"]
)
def test_python_keeps_a_block_in_an_object(cufault, form):
    assert_passes(cufault.sweep("", sys.executable, SCRIPT, *form.split()))


@sim
def test_python_loses_a_block(cufault):
    result = cufault.sweep("", sys.executable, SCRIPT, "keep", "lost")
    assert_leaks(result, line_of("ordinary.py", "staging"))
