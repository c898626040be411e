"""Caps, profiles and the timeline tell live tensors from the pool around them."""

import re
import sys

import pytest
from driver import MIB

pytestmark = pytest.mark.sim

# The pool has one arena of 64 MiB, and reports its blocks at the address that the argument gives.
PROGRAM = """from ctypes import *
import sys
own, runtime, arena = CDLL(None), CDLL("libcudart.so.13"), c_void_p()
def grow():
    runtime.cudaMalloc(byref(arena), 64 << 20)
def take(at, mib):
    own.cufault_pool_alloc(b"mine", c_void_p(base + (at << 20)), c_size_t(mib << 20))
grow()
base = eval(sys.argv[1])
take(0, 8); take(8, 8)
for step in range(200):
    take(32, 30 if step == 101 else 2)
    own.cufault_pool_free(b"mine", c_void_p(base + (32 << 20)))
for step in range(5):
    take(16 + step, 1)
    own.cufault_mark(b"step")
runtime.cudaMalloc(byref(c_void_p()), c_size_t(4 << 30))
"""
CAPPED = "profile: true\nmemory: {cap: 2GiB}\nexpect: {max_peak: 64MiB}\n"


def run(cufault, plan=CAPPED, base="arena.value", options=""):
    words = ["--no-baseline", *options.split()]
    return cufault.run(plan, sys.executable, "-c", PROGRAM, base, options=words)


def held(result):
    holders = result.run["refusals"][0]["holders"]
    return [(each["kind"], each["bytes"] // MIB) for each in holders if each["kind"] != "context"]


@pytest.mark.parametrize(
    "pools", ["", "pools: [{inside: grow, name: mine}]", "pools: [{inside: grow}]"]
)
def test_tensors_are_taken_out_of_their_pool(cufault, pools):
    result = run(cufault, CAPPED + pools)
    result.assert_passed()
    assert held(result) == [("cache", 43), ("tensors", 16), ("tensors", 5)]
    assert re.search(
        r"43 MiB idle in .*\n +16 MiB in tensors +take  <string>:7 .*:10", result.stdout
    )
    assert not [item for item in result.report["unchecked"] if "leaks inside" in item]

    levels = result.run["timeline"]["levels"]
    assert {level["in_use"] + level["cached"] for level in levels} <= {0, 64 * MIB}
    assert 46 * MIB in {level["in_use"] for level in levels}
    assert (levels[-1]["in_use"], levels[-1]["cached"]) in [(21 * MIB, 43 * MIB), (0, 0)]

    assert "peak 64 MiB; at exit 21 MiB live, 43 MiB in caches" in result.stdout
    assert "peak 46 MiB; at exit 21 MiB in 7 tensors" in result.stdout
    assert re.search(r"TENSORS .*\n +200 +0 bytes +30 MiB +tensor \(mine\)", result.stdout)


def test_cache_note_says_what_tensors_take(cufault):
    (note,) = run(cufault, CAPPED + "pools: [{inside: grow, name: mine}]").notes("cache")
    assert note["message"] == "mine holds 64 MiB in 1 block; live tensors take 21 MiB of that"


def test_blocks_outside_device_memory_are_not_added_to_it(cufault):
    result = run(cufault, base="4096")
    assert held(result) == [("live", 64)]
    assert max(level["in_use"] for level in result.run["timeline"]["levels"]) == 64 * MIB
    assert result.run["tensors"]["peak_bytes"] == 46 * MIB


def test_tensors_grow_although_their_pool_does_not(cufault):
    result = run(cufault, options="--iteration mark:step")
    assert result.finding("leak")["bytes_per_iteration"] == MIB
    assert re.search(r" 5 +5 MiB +5 MiB +\+1 MiB +tensor", result.stdout)
