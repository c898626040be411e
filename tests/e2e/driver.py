"""Runs cufault as a user would, and reads what it reports."""

import json
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import schemas

ROOT = Path(__file__).resolve().parents[2]
MIB = 1 << 20
GIB = 1 << 30

# Fails the allocation in is_short_of_memory(), or any other of that size.
PROBE = "faults: [{call: alloc, min_size: 7MiB, max_size: 7MiB}]\n"


def line_of(source, label, marker="line"):
    """The file name and line that carry the comment "// line: LABEL"."""
    path = ROOT / (source if "/" in source else f"tests/programs/{source}")
    pattern = re.compile(rf"(//|#) {marker}:.* {label}( |$)")
    (number,) = [
        n for n, text in enumerate(path.read_text("utf-8").split("\n"), 1) if pattern.search(text)
    ]
    return path.name, number


def place(entry):
    """The file name and line at which a finding, a site or a related place points."""
    frame = entry["stack"][0]
    return Path(frame["file"]).name, frame["line"]


def places(entry):
    """The same for every frame that has a line."""
    return [(Path(frame["file"]).name, frame["line"]) for frame in entry["stack"] if frame["file"]]


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    report: dict | None

    @property
    def run(self):
        (run,) = self.report["runs"]
        return run

    @property
    def kinds(self):
        return [finding["kind"] for finding in self.run["findings"]]

    @property
    def failed(self):
        """The labels of the allocations that the program saw fail."""
        return re.findall(r"^failed: (.*)$", self.stderr, re.MULTILINE)

    @property
    def defects(self):
        """Of a sweep or a stress: the kinds of finding that are shown together, worst first."""
        kinds = {}
        for finding in self.report["findings"]:
            kind = finding["outcome"] if finding["kind"] == "outcome" else finding["kind"]
            kinds.setdefault(finding["defect"], []).append(kind)
        return [" ".join(each) for each in kinds.values()]

    def printed(self, name):
        """The numbers that the program printed as "NAME: NUMBER"."""
        return [int(n) for n in re.findall(rf"^{name}: (-?\d+)$", self.stdout, re.MULTILINE)]

    def notes(self, kind):
        return [note for note in self.run["notes"] if note["kind"] == kind]

    def finding(self, kind):
        """The run's only finding, which must be of this kind."""
        assert (self.status, self.report["verdict"], self.kinds) == (1, "fail", [kind]), self.stdout
        return self.run["findings"][0]

    def assert_passed(self):
        assert self.status == 0, self.stdout + self.stderr
        assert self.report["verdict"] == "pass"
        assert self.run["faults_fired"] > 0

    def assert_inconclusive(self, reason):
        assert (self.status, self.report["verdict"]) == (3, "inconclusive"), self.stdout
        assert reason in "\n".join(self.report["inconclusive"])
        assert reason in self.stdout


class Cufault:
    def __init__(self, prefix, backend, folder):
        self.prefix = prefix
        self.backend = backend
        self.folder = folder
        self.path = prefix / "bin/cufault"
        # A wheel has its libraries in another folder.
        is_wheel = (prefix / "libexec/cufault/libcufault_inject.so").exists()
        self.libraries = prefix / ("libexec" if is_wheel else "lib") / "cufault"

    def program(self, name):
        return str(self.prefix / "libexec/cufault/tests" / name)

    def workload(self, name):
        return str(self.prefix / "libexec/cufault/workloads" / name)

    def slow_start(self):
        """A plan's line that makes the simulated driver take time and host memory to start."""
        env = f"env: {{LD_PRELOAD: '{self.program('libinterposer.so')}', INTERPOSER_BALLAST: 1}}"
        return env if self.backend == "sim" else ""

    def bare(self, *command, **variables):
        """Runs a program on the backend, without cufault."""
        preload = {"LD_PRELOAD": " ".join(map(str, self.libraries.glob("sim/*")))}
        env = os.environ | (preload if self.backend == "sim" else {}) | variables
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)

    def words(self, plan, *command, options=(), verb="run"):
        """The command line for a plan, given as a path, as its text, or as None."""
        if isinstance(plan, str):
            (self.folder / "plan.yaml").write_text(plan)
            plan = "plan.yaml"
        shared = ["--backend", self.backend, "--json", "report.json"]
        return [self.path, verb, *([plan] if plan else []), *shared, *options, "--", *command]

    def call(self, words, env=None, **arguments):
        report = self.folder / "report.json"
        report.unlink(missing_ok=True)
        if "input" not in arguments:
            arguments.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(
            words,
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            errors="replace",
            timeout=900 if self.backend == "gpu" else 300,
            **arguments,
        )
        content = json.loads(report.read_text()) if report.exists() else None
        if content and self.backend == "sim":
            schemas.strict("report").validate(content)
        return Result(done.returncode, done.stdout, done.stderr, content)

    def run(self, plan, *command, options=(), **arguments):
        return self.call(self.words(plan, *command, options=options), **arguments)

    def squeeze(self, plan, options, *command):
        return self.call(self.words(plan, *command, options=options.split(), verb="squeeze"))

    def sweep(self, options, *command, plan=None, verb="sweep", **arguments):
        words = self.words(plan, *command, options=options.split(), verb=verb)
        return self.call(words, **arguments)

    def stress(self, options, *command, **arguments):
        return self.sweep(options, *command, verb="stress", **arguments)

    def command(self, *words, **arguments):
        """Any command that writes a report, with its words as they are."""
        return self.call([self.path, *words, "--json", "report.json"], **arguments)

    def suite(self, text, *options, path="suite.yaml", **arguments):
        self.write(path, text)
        return self.command("suite", path, "--backend", self.backend, *options, **arguments)

    def write(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text)

    def text(self, path):
        return (self.folder / path).read_text()

    def steps(self, plan, steps, program="steps", **arguments):
        """Runs tests/programs/steps.c once, with no baseline."""
        command = [self.program(program), *shlex.split(steps)]
        return self.run(plan, *command, options=["--no-baseline"], **arguments)

    def once(self, plan, *command, **arguments):
        """Runs a command with no baseline, and also returns what it alone printed."""
        result = self.run(plan, *command, options=["--no-baseline"], **arguments)
        assert (result.report or {}).get("runs"), result.stdout + result.stderr
        return result, Path(self.folder, result.run["stdout_log"]).read_text()

    def scenario(self, program, name, plan=PROBE, **arguments):
        return self.run(plan, self.program(program), name, **arguments)

    def replay(self, result, finding=None):
        """Runs the printed replay command through a shell: the run's, or a finding's."""
        command = (finding or result.run)["replay_command"]
        assert result.status != 1 or command in result.stdout
        return self.call(["sh", "-c", command.replace(" -- ", " --json report.json -- ", 1)])

    def assert_replays(self, result):
        def essence(run):
            findings = [(f["kind"], f["bytes"], f["stack"][:1]) for f in run["findings"]]
            return run["outcome"], sorted(findings, key=repr)

        again = self.replay(result)
        assert again.status == result.status, again.stdout
        assert essence(again.run) == essence(result.run)
