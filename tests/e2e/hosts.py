"""Runs a host program bare and under cufault, and reads the call paths from the report."""

import re
from dataclasses import dataclass
from pathlib import Path

from driver import ROOT, Result

SOURCES = ROOT / "tests/programs/hosts"
ROUNDS = 5


@dataclass
class Watched:
    result: Result
    stdout: str
    stderr: str
    bare_stderr: str

    @property
    def sites(self):
        return [
            site
            for site in self.result.run["sites"]
            if "alloc" in site["call"].lower() and not path(site).startswith("hold_page")
        ]

    @property
    def profile(self):
        """Each allocation site, as (path, calls, peak in KiB)."""
        return sorted((path(site), site["calls"], site["peak_bytes"] >> 10) for site in self.sites)

    @property
    def failed(self):
        """The sizes in KiB of the allocations that the host saw fail."""
        return numbers("failed", self.stderr)

    def assert_profile(self, *expected):
        found = self.profile
        missing = [entry for entry in expected if entry not in found]
        extra = [entry for entry in found if entry not in expected]
        assert found == sorted(expected), f"missing {missing[:5]}, extra {extra[:5]}"

    def assert_profile_beside_churn(self, *expected):
        (churn,) = [entry for entry in self.profile if entry[0] == "churn"]
        assert churn[1:] in [(*numbers("churned", self.stderr), kib) for kib in (100, 200)], churn
        self.assert_profile(churn, *expected)


def numbers(name, text):
    """The numbers on lines of the form "NAME: NUMBER"."""
    return [int(n) for n in re.findall(rf"^{name}: (-?\d+)$", text, re.MULTILINE)]


def own_frames(site):
    return [
        frame
        for frame in site["stack"]
        if Path(frame["file"] or "").parent.name == SOURCES.name
        and frame["function"] not in ("take", "main")
    ]


def path(site):
    """The host's own functions on a site's stack, innermost first."""
    return " ".join(frame["function"] for frame in own_frames(site))


def observe(cufault, *command, fault=None, env=None):
    """Checks that the host prints and returns what it does bare. `fault` holds a rule's keys."""
    env = {name: str(value) for name, value in (env or {}).items()}
    bare = cufault.bare(*command, **env)
    assert bare.returncode == 0, f"the host fails without cufault: {bare.stderr}"

    plan = f"memory: {{cap: 8GiB}}\ntimeout: {20 if cufault.backend == 'sim' else 90}s\n"
    plan += f"faults: [{{call: alloc, {fault}}}]" if fault else ""
    result, stdout = cufault.once(plan, *command, env=env)
    ending = result.run["outcome"], result.run["exit_code"]
    assert ending == ("recovered", 0), result.stdout + result.stderr
    assert stdout == bare.stdout, f"printed {stdout!r}, but bare {bare.stdout!r}"
    return Watched(result, stdout, cufault.text(result.run["stderr_log"]), bare.stderr)


def watch(cufault, *command, **arguments):
    """Also checks that the run passes, and leaves nothing live."""
    watched = observe(cufault, *command, **arguments)
    assert watched.result.status == 0, watched.result.stdout
    assert watched.result.run["device_memory"]["live_bytes"] == 0, watched.result.stdout
    assert not any(site["live_bytes"] for site in watched.sites), watched.result.stdout
    return watched


def host(cufault, name):
    return cufault.program(f"host-{name}")


def library(cufault, name):
    return cufault.program(f"libhost-{name}.so")
