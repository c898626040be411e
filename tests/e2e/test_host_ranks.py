"""Of several launchers' variables, the one that was set nearest to a process gives its rank."""

import pytest
from driver import PROBE

TORCHRUN = "TORCHELASTIC_RUN_ID=job"

pytestmark = pytest.mark.sim


def launchers(steps, by):
    """Each step sets its variables and starts the next, in a child or in its own place."""
    shell = ["sh", "-c", '"$@"; exit', "sh"] if by == "child" else []
    return [word for step in steps for word in ["env", *step.split(), *shell]]


@pytest.mark.parametrize("by", ["child", "exec", "outside"])
@pytest.mark.parametrize(
    ("steps", "rank"),
    [
        (["RANK=0", "OMPI_COMM_WORLD_RANK=1"], 1),
        (["RANK=0", "PMI_RANK=2", "OTHER=1"], 2),
        (["RANK=0", "SLURM_PROCID=3"], 3),
        (["RANK=0 PMIX_RANK=1"], 1),
        (["SLURM_PROCID=1 SLURM_STEP_ID=0", f"RANK=5 {TORCHRUN}"], 5),
        (["OMPI_COMM_WORLD_RANK=1", "RANK=5", "OTHER=1"], 5),
        (["RANK=0", "OMPI_COMM_WORLD_RANK=1", f"RANK=0 {TORCHRUN}"], 0),
        (["SLURM_PROCID=0", "RANK=7", "SLURM_PROCID=0 SLURM_STEP_ID=0"], 0),
        (["OMPI_COMM_WORLD_RANK=1", "RANK=none"], 1),
    ],
    ids=str,
)
def test_nearest_variable_counts(cufault, steps, rank, by):
    program = cufault.program("misuse"), "harmless"
    if by == "outside":
        result = cufault.call([*launchers(steps, "child"), *cufault.words(PROBE, *program)])
    else:
        result = cufault.run(PROBE, *launchers(steps, by), *program)
    assert [fault["process"] for fault in result.run["faults"]] == [f"misuse (rank {rank})"]


def test_rank_that_a_forked_worker_sets(cufault):
    plan = "faults: [{call: alloc, rank: 2}]"
    result = cufault.run(plan, "env", "PMI_RANK=0", cufault.workload("ranks"), "correct")
    assert [fault["process"] for fault in result.run["faults"]] == ["ranks (rank 2)"]
