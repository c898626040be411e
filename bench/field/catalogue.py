"""The field trial's operations, and how each is swept."""

import ast
import subprocess
import sys
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
STARTUP = "startup"

MEMORY = ["alloc", "pinned"]
EVERYTHING = {"call": [*MEMORY, "handle", "map"]}
# PyTorch runs a backward pass on a thread of its own, which has no Python frames.
THE_WORK = {"call": MEMORY, "inside": ["faultable", "torch::autograd::Engine::*"]}

# Many processes run at once, and a fork leaves their thread pools behind.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
# The driver makes one context at a time, and this halves what each takes.
QUICK_START = {"CUDA_DEVICE_MAX_CONNECTIONS": "1"}


@dataclass(frozen=True)
class Target:
    """A framework, and the settings for its sweeps."""

    name: str
    rule: dict[str, Any]
    timeout: int  # seconds, which must cover a fresh start on a busy machine
    jobs: int = 1  # more than one costs three more contexts, for cufault's checks
    is_native: bool = False
    env: dict[str, str] = field(default_factory=dict)
    startup_env: dict[str, str] = field(default_factory=dict)

    def command(self, prefix: Path) -> list[str]:
        if self.is_native:
            return [str(prefix / f"libexec/cufault/workloads/with_{self.name}-static")]
        return [sys.executable, str(HERE / f"with_{self.name}.py")]

    def operations(self, prefix: Path) -> list[str]:
        """A script is parsed, as importing its framework takes seconds."""
        command = self.command(prefix)
        if self.is_native:
            return subprocess.check_output(command, text=True).split()
        return [
            node.name
            for node in ast.parse(Path(command[-1]).read_text()).body
            if isinstance(node, ast.FunctionDef)
            and "operation" in map(ast.unparse, node.decorator_list)
        ]


# The slowest come first.
TARGETS = [
    # XLA allocates on several threads, so no function marks the work. It waits 10 s for memory
    # before it gives up, which is why a sweep needs more jobs and time.
    Target(
        "jax",
        {"call": "alloc"},
        timeout=60,
        jobs=4,
        env={
            "JAX_PLATFORMS": "cuda",
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "XLA_PYTHON_CLIENT_MEM_FRACTION": "0.02",
            "XLA_FLAGS": "--xla_gpu_autotune_level=0",
        },
    ),
    Target("torch", THE_WORK, timeout=50),
    # A kernel that is found on disk is loaded at another site than in the baseline.
    Target("cupy", THE_WORK, timeout=40, startup_env={"CUPY_CACHE_IN_MEMORY": "1"}),
    Target("numba", THE_WORK, timeout=30),
    Target("thrust", {"call": MEMORY}, timeout=20, is_native=True),
    Target("cub", {"call": MEMORY}, timeout=20, is_native=True),
]


@dataclass(frozen=True)
class Case:
    target: Target
    operation: str

    @property
    def name(self) -> str:
        return f"{self.target.name}.{self.operation}"

    def plan(self) -> dict[str, Any]:
        is_startup = self.operation == STARTUP
        return {
            "timeout": self.target.timeout,
            "env": ONE_THREAD
            | QUICK_START
            | self.target.env
            | (self.target.startup_env if is_startup else {}),
            "faults": [EVERYTHING if is_startup else self.target.rule],
        }


def choose(prefix: Path, patterns: list[str]) -> list[Case]:
    """A pattern is a framework, or a glob for FRAMEWORK.OPERATION. Each must match something."""
    globs = [pattern if "." in pattern else f"{pattern}.*" for pattern in patterns]
    cases = [
        Case(target, operation)
        for target in TARGETS
        if any(fnmatch(target.name, glob.split(".")[0]) for glob in globs)
        for operation in target.operations(prefix)
    ]
    for glob in globs:
        if not any(fnmatch(case.name, glob) for case in cases):
            raise ValueError(f"no operation matches {glob}")
    return [case for case in cases if any(fnmatch(case.name, glob) for glob in globs)]
