"""Wrong frees, registrations and copies."""

import pytest
from driver import PROBE, line_of, place


@pytest.mark.parametrize(
    ("name", "message", "related"),
    [
        ("interior_free", "interior free: cudaFree", ["made"]),
        ("mismatched_free", "cudaFree cannot release the pinned block of 1 MiB", ["made"]),
        ("foreign_free", "a pointer that CUDA did not allocate", []),
        ("double_registration", "double registration: cudaHostRegister", ["made"]),
        ("copy_after_free", "use after free: cudaMemcpy", ["made", "released"]),
        ("copy_after_failure", "cudaMemcpy on memory whose allocation failed", ["failed"]),
        ("copy_2d_after_failure", "cudaMemcpy2D on memory whose allocation failed", ["failed"]),
    ],
)
def test_misuse(cufault, name, message, related):
    result = cufault.scenario("misuse", name)
    misuse = result.finding("misuse")
    assert place(misuse) == line_of("misuse.c", name)
    assert message in misuse["message"]
    assert [other["role"] for other in misuse["related"]] == related
    cufault.assert_replays(result)


def test_misuse_that_may_crash_the_driver_is_still_named(cufault):
    plan = PROBE + "expect: {outcome: [recovered, crash, abort]}"
    misuse = cufault.scenario("misuse", "event_destroyed_twice", plan).finding("misuse")
    assert place(misuse) == line_of("misuse.c", "event_destroyed_twice")


def test_harmless_calls(cufault):
    cufault.scenario("misuse", "harmless").assert_passed()
