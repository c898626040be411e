"""Children that start with an environment of their own are followed, and keep that environment."""

import json
import sys

import pytest
from driver import PROBE
from hosts import host, library

WAYS = """execve execv execvp execvpe execl execlp execle fexecve execveat posix_spawn posix_spawnp
          vfork large signal_handler system popen unsetenv"""
PINNED = "faults: [{call: pinned}]"
OUTPUT = "two words, it's $mine, clean\n"

pytestmark = pytest.mark.sim


def baseline_output(cufault, *command, plan=None, **arguments):
    result, output = cufault.once(plan, *command, **arguments)
    assert result.run["exit_code"] == 0, result.stdout + result.stderr
    return output


def environment_of(cufault, *settings, plan=None):
    output = baseline_output(cufault, "env", "-i", *settings, "/usr/bin/env", plan=plan)
    return dict(line.split("=", 1) for line in output.splitlines())


@pytest.mark.parametrize("way", WAYS.split())
def test_worker_is_followed(cufault, way):
    command = host(cufault, "starters"), way
    assert baseline_output(cufault, *command, env={"NOT_PASSED_ON": "1"}) == OUTPUT
    assert cufault.run(PINNED, *command).run["outcome"] == "crash"


@pytest.mark.parametrize("way", ["execle", "system"])
@pytest.mark.parametrize("options", ["", "--no-fork"])
def test_sweep_finds_the_workers_crash(cufault, way, options):
    assert cufault.sweep(options, host(cufault, "starters"), way).defects == ["crash"]


@pytest.mark.parametrize("kept", ["{}", "at_start"])
def test_subprocess_of_a_forked_python(cufault, kept):
    """The environment that it had at its start names the state of another run."""
    script = f"""import ctypes, os, subprocess, sys
at_start = dict(os.environ)
ctypes.CDLL("libcuda.so.1").cuInit(0)
sys.exit(subprocess.run([sys.argv[1], "worker", ""], env={kept}).returncode != 0)"""
    result = cufault.sweep("", sys.executable, "-c", script, host(cufault, "starters"))
    assert result.defects == ["crash"]


def test_null_environment(cufault):
    script = """import ctypes, sys
words = (ctypes.c_char_p * 4)(sys.argv[1].encode(), b"worker", b"")
ctypes.CDLL(None).execve(words[0], words, None)"""
    result = cufault.run(PINNED, sys.executable, "-c", script, host(cufault, "starters"))
    assert result.run["outcome"] == "crash"


def test_childs_own_settings_are_kept(cufault):
    own = library(cufault, "next-first")
    settings = f"LD_PRELOAD={own}", "ASAN_OPTIONS=detect_leaks=0", "A=b"
    found = environment_of(cufault, *settings, plan="env: {CUFAULT_SIM_DEVICES: 2}")
    injector, second, *stand_ins = found.pop("LD_PRELOAD").split(":")
    assert (injector.endswith("/libcufault_inject.so"), second) == (True, own)
    assert {path.split("/")[-2] for path in stand_ins} == {"sim"}
    assert found.pop("ASAN_OPTIONS").endswith("abort_on_error=1:detect_leaks=0")
    assert found.pop("CUFAULT_SIM_LOG").startswith(found.pop("CUFAULT_STATE"))
    assert found == {"A": "b", "CUFAULT_SIM_DEVICES": "2"}


def test_caches_stay_off(cufault):
    words = "env", "-i", "PYTHONPATH=mine", "/usr/bin/env"
    output = baseline_output(cufault, *words, plan="no_cache: true")
    assert "/no-cache:mine\n" in output
    assert "PYTORCH_NO_CUDA_MEMORY_CACHING=1\n" in output


def test_empty_state_leaves_the_child_alone(cufault):
    assert environment_of(cufault, "CUFAULT_STATE=") == {"CUFAULT_STATE": ""}


def test_sanitized_child(cufault):
    cufault.run(PROBE, "env", "-i", cufault.program("lives-asan"), "coping").assert_passed()


def test_failed_start_keeps_its_error(cufault):
    script = """import os
for start in os.execve, os.posix_spawn:
    try:
        start("/missing", ["missing"], {})
    except FileNotFoundError:
        print("missing")"""
    assert baseline_output(cufault, sys.executable, "-c", script) == "missing\n" * 2


def test_nested_run_keeps_its_own_children(cufault):
    cufault.write("inner.yaml", PINNED)
    inner = [cufault.path, "run", "inner.yaml", "--backend", "sim", "--json", "inner.json", "--"]
    outer, _ = cufault.once(PROBE, *inner, host(cufault, "starters"), "execle")
    assert (outer.run["exit_code"], outer.run["faults_fired"]) == (1, 0)
    assert json.loads(cufault.text("inner.json"))["runs"][0]["outcome"] == "crash"
