"""Python paths that share one native stack are told apart."""

import sys
from pathlib import Path

import pytest
from driver import line_of
from hosts import ROUNDS, SOURCES, library, watch
from test_python import READABLE, python

SCRIPT = SOURCES / "python_paths.py"
VERSIONS = [
    *[pytest.param(version, marks=pytest.mark.sim) for version in READABLE],
    pytest.param(None, marks=pytest.mark.gpu),
]


@pytest.mark.parametrize("version", VERSIONS)
def test_python_paths(cufault, version):
    interpreter = python(version) if version else sys.executable
    command = interpreter, SCRIPT, library(cufault, "first")
    watched = watch(cufault, *command, fault="nth: 3, inside: pong")
    stacks = {site["peak_bytes"] >> 10: site["stack"] for site in watched.sites}
    caller = {
        kib: [frame for frame in stack if frame["language"] == "python"][1]
        for kib, stack in stacks.items()
    }
    paths = [
        *["left <module>", "right <module>", "two_lines <module>", "two_lines <module>"],
        *["numbers consumer <module>", "numbers other_consumer <module>"],
        *["step ping <module>", "step pong <module>"],
        *["remade <module>"] * 4,
        *["worker", "other_worker"],
    ]
    watched.assert_profile(
        *[(f"first enter leaf {path}", ROUNDS, kib) for kib, path in enumerate(paths, 1)]
    )
    assert watched.failed == [8]
    assert [caller[kib]["line"] for kib in (3, 4)] == [
        line_of(f"tests/programs/hosts/{SCRIPT.name}", label)[1] for label in ("upper", "lower")
    ]
    assert [
        (caller[kib]["function"], Path(caller[kib]["file"]).name, caller[kib]["line"])
        for kib in range(9, 13)
    ] == [
        ("made", "one.py", 100),
        ("renamed", "one.py", 100),
        ("renamed", "one.py", 200),
        ("renamed", "two.py", 200),
    ]
