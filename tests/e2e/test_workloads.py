"""Each workload passes when correct, and gives exactly its finding with a defect."""

import pytest
from driver import ROOT, line_of, place

WORKLOADS = ["flush_retry", "halve_batch", "multi_buffer", "vmm_arena"]
EXHAUSTED = ROOT / "configs/exhausted.yaml"

# The defect, whether it takes a lasting shortage, the outcome and the finding.
DEFECTS = [
    ("leak", False, "recovered", "leak"),
    ("double-free", False, "recovered", "misuse"),
    ("crash", False, "crash", "outcome"),
    ("ignored-failure", True, "clean-error", "misuse"),
    ("endless-retry", True, "hang", "outcome"),
]
LEAKED_MIB = {"flush_retry": 12, "halve_batch": 16, "multi_buffer": 64, "vmm_arena": 8}

pytestmark = [
    pytest.mark.parametrize("name", WORKLOADS),
    pytest.mark.parametrize("linking", ["", pytest.param("-static", marks=pytest.mark.gpu)]),
]


def test_correct_form_recovers(cufault, name, linking):
    result = cufault.run(ROOT / f"configs/{name}.yaml", cufault.workload(name + linking), "correct")
    result.assert_passed()
    assert result.run["outcome"] == "recovered"
    assert result.stdout.count("results verified") == (2 if cufault.backend == "gpu" else 0)
    assert all(site["live_bytes"] == 0 for site in result.run["sites"])


def test_correct_form_gives_up_cleanly(cufault, name, linking):
    result = cufault.run(EXHAUSTED, cufault.workload(name + linking), "correct")
    result.assert_passed()
    assert (result.run["outcome"], result.run["exit_code"]) == ("clean-error", 1)
    assert "out of memory" in result.stderr


@pytest.mark.parametrize(("defect", "lasting", "outcome", "kind"), DEFECTS)
def test_defect_is_found_and_replays(cufault, name, linking, defect, lasting, outcome, kind):
    plan = EXHAUSTED if lasting else ROOT / f"configs/{name}.yaml"
    patience = "10s" if cufault.backend == "gpu" else "1s"
    options = ["--timeout", patience] if outcome == "hang" else []
    result = cufault.run(plan, cufault.workload(name + linking), defect, options=options)

    finding = result.finding(kind)
    file, line = line_of(f"workloads/{name}.cu", defect, marker="reported")
    assert result.run["outcome"] == outcome
    if outcome == "crash":
        assert place(finding) == line_of("workloads/error_paths.cuh", "crash")
        (finding,) = finding["related"]
    assert place(finding) == (file, line)
    assert f"{file}:{line}" in result.stdout
    if kind == "leak":
        assert finding["bytes"] == LEAKED_MIB[name] << 20
    cufault.assert_replays(result)
