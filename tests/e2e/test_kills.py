"""SIGKILL at seeded moments: no hang, no orphan, no state left, and no pass for a leak.

CUFAULT_TEST_KILLS is the number of kills, over all the tests.
"""

import collections
import os
import random
import re
import shutil
import signal
import subprocess
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest
from driver import PROBE

pytestmark = pytest.mark.sim

OCCUPY = PROBE + "memory: {cap: 2GiB, mode: occupy}"
CAMPAIGNS = {
    "one process": ("run", PROBE, "alone", ""),
    "workers and a daemon": ("run", PROBE, "side_by_side", ""),
    "a careless launcher": ("run", PROBE, "in_turn", ""),
    "a cap": ("run", PROBE, "side_by_side", "--cap 4GiB"),
    "a tenant": ("run", OCCUPY, "alone", ""),
    "a forked sweep": ("sweep", None, "alone", "--jobs 2"),
    "a sweep of workers": ("sweep", None, "side_by_side", "--jobs 2"),
}
VICTIMS = ["program", "runner", "helper"]
KILLS = int(os.environ.get("CUFAULT_TEST_KILLS", "42"))
EACH = -(-KILLS // (len(CAMPAIGNS) * len(VICTIMS)))
PATIENCE = 60
# LeakSanitizer starts a process at exit, and waits for ever if that is taken for a helper.
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}


@dataclass
class Process:
    pid: int
    role: str
    maps: str


class Campaign:
    """Its processes are known by a variable that only they have."""

    def __init__(self, cufault, words):
        self.mark = uuid.uuid4().hex
        with (cufault.folder / "stderr").open("w") as errors:
            self.runner = subprocess.Popen(
                words,
                cwd=cufault.folder,
                env=os.environ | NO_LEAK_CHECK | {"CAMPAIGN_MARK": self.mark},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )

    def processes(self):
        found = []
        for name in filter(str.isdigit, os.listdir("/proc")):
            try:
                if self.mark.encode() not in Path("/proc", name, "environ").read_bytes():
                    continue
                program, maps = (Path("/proc", name, f).read_text() for f in ("comm", "maps"))
            except OSError:
                continue
            role = "program" if program == "doomed\n" else "helper"
            found.append(
                Process(int(name), "runner" if int(name) == self.runner.pid else role, maps)
            )
        return found

    def finish(self):
        """The exit status, and the processes that outlive the runner."""
        try:
            status = self.runner.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            status = "hang"
        deadline = time.monotonic() + 10
        while (orphans := self.processes()) and time.monotonic() < deadline:
            time.sleep(0.01)
        for orphan in orphans:
            kill(orphan.pid)
        return status, [orphan.role for orphan in orphans]


def kill(pid):
    try:
        os.kill(pid, signal.SIGKILL)
    except ProcessLookupError:
        return False
    return True


def folders_of(processes):
    pattern = re.compile(r" (/[^ \n]*?cufault-state-\w{6})/")
    return {Path(path) for process in processes for path in pattern.findall(process.maps)}


def strike(campaign, role, chance):
    """The processes at the moment of the kill, or None if the campaign was over before it."""
    while campaign.runner.poll() is None:
        processes = campaign.processes()
        victims = [process for process in processes if process.role == role]
        if victims and kill(chance.choice(victims).pid):
            return processes
    return None


def undisturbed_time(cufault, words):
    start = time.monotonic()
    assert Campaign(cufault, words).runner.wait(PATIENCE) == 1
    return time.monotonic() - start


@pytest.mark.slow
@pytest.mark.parametrize("victim", VICTIMS)
@pytest.mark.parametrize("name", CAMPAIGNS)
def test_kill_at_any_moment(cufault, name, victim):
    verb, plan, scenario, options = CAMPAIGNS[name]
    command = cufault.program("doomed"), scenario
    words = cufault.words(plan, *command, options=options.split(), verb=verb)
    duration = min(undisturbed_time(cufault, words) for _ in range(2))
    allowed = {"program": [1, 3], "runner": [-9, 1], "helper": [1, 3, 4]}[victim]
    statuses = []

    for seed in range(20 * EACH):
        chance = random.Random(f"{name} {victim} {seed}")
        campaign = Campaign(cufault, words)
        time.sleep(chance.random() * duration)
        seen = strike(campaign, victim, chance)
        status, orphans = campaign.finish()
        errors = cufault.text("stderr")
        assert (status in allowed, orphans) == (True, []), (seed, status, errors)
        assert "damaged" not in errors, seed
        if seen:
            check_folders(seen)
            statuses.append(status)
        if len(statuses) == EACH:
            break
    assert len(statuses) == EACH, f"too few kills found a {victim}"
    print(f"{name}, {victim}: kills by exit status: {dict(collections.Counter(statuses))}")


def check_folders(seen):
    """One that has no keeper yet is left for a later run to remove."""
    in_use = folders_of(process for process in seen if process.role == "program")
    left = {folder for folder in folders_of(seen) if folder.exists()}
    for folder in left:
        shutil.rmtree(folder, ignore_errors=True)
    assert not left & in_use


@pytest.mark.parametrize(
    ("env", "run"), [({"IN_BASELINE": "1"}, "baseline"), ({}, "faulted run")], ids=str
)
def test_worker_killed_behind_a_careless_launcher_is_no_pass(cufault, env, run):
    result = cufault.scenario("doomed", "losing_a_worker", env=env)
    result.assert_inconclusive(f"doomed#2 was killed in the {run} before any fault")


def test_worker_killed_as_it_is_forked_is_no_pass(cufault):
    result = cufault.scenario("doomed", "losing_a_newborn")
    result.assert_inconclusive("a new process was killed in the faulted run")


def test_daemon_does_not_outlive_a_killed_keeper(cufault):
    words = cufault.words(PROBE, cufault.program("doomed"), "killing_the_keeper")
    assert Campaign(cufault, words).finish() == (4, [])
    assert "the process that watches the run was killed" in cufault.text("stderr")


def test_origin_does_not_outlive_its_killed_keeper(cufault):
    command = cufault.program("doomed"), "killing_the_origins_keeper"
    assert Campaign(cufault, cufault.words(None, *command, verb="sweep")).finish() == (0, [])
    assert (cufault.folder / "killed").exists()


def test_drive_does_not_outlive_its_killed_keeper(cufault):
    plan = "{ready: up, drive: 'sleep 100 & kill -9 $PPID; wait', faults: [{call: alloc}]}"
    words = cufault.words(plan, "sh", "-c", "echo up; sleep 100")
    assert Campaign(cufault, words).finish() == (4, [])
