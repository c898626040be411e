"""The workloads about libraries, last errors, sticky errors and growth that fails half-way."""

import pytest
from driver import MIB, ROOT, line_of, place, places

CORRECT = ["conv_fallback", "fft_retry", "gemm_pool", "stale_error", "vmm_growth"]

# The workload, its plan, the defect, and the kinds of finding. The last is at the marked line.
DEFECTS = [
    ("fft_retry", "fft_retry", "alloc-only", ["outcome"]),
    ("fft_retry", "fft_output", "leak", ["leak"]),
    ("conv_fallback", "conv_fallback", "descriptor-leak", ["leak"]),
    ("conv_fallback", "conv_fallback", "workspace-leak", ["leak"]),
    ("gemm_pool", "gemm_pool", "leak", ["leak"]),
    ("sticky_retry", "sticky_retry", "endless-retry", ["outcome"]),
    ("vmm_growth", "vmm_growth", "leak", ["leak"]),
    ("vmm_growth", "vmm_growth", "half-grown", ["outcome", "misuse"]),
]

linkings = pytest.mark.parametrize("linking", ["", pytest.param("-static", marks=pytest.mark.gpu)])


def run(cufault, name, form, linking="", plan=None, **arguments):
    path = ROOT / f"configs/{plan or name}.yaml"
    return cufault.run(path, cufault.workload(name + linking), form, **arguments)


@linkings
@pytest.mark.parametrize(
    ("name", "plan"), [*[(name, name) for name in CORRECT], ("fft_retry", "fft_output")]
)
def test_correct_form_recovers(cufault, name, plan, linking):
    result = run(cufault, name, "correct", linking, plan)
    result.assert_passed()
    assert result.stdout.count("results verified") == (2 if cufault.backend == "gpu" else 0)
    assert not result.notes("stale-error")


@linkings
@pytest.mark.parametrize(("name", "plan", "defect", "kinds"), DEFECTS)
def test_defect_is_found_and_replays(cufault, name, plan, defect, kinds, linking):
    patience = "8s" if cufault.backend == "gpu" else "3s"
    options = ["--timeout", patience] if defect == "endless-retry" else []
    result = run(cufault, name, defect, linking, plan, options=options)
    assert (result.status, result.kinds) == (1, kinds), result.stdout

    file, line = line_of(f"workloads/{name}.cu", defect, marker="reported")
    assert places(result.run["findings"][-1])[0] == (file, line)
    assert f"{file}:{line}" in result.stdout
    cufault.assert_replays(result)


@pytest.mark.parametrize(
    ("form", "outcome"), [("correct", "recovered"), ("alloc-only", "clean-error")]
)
def test_cap_alone_makes_cufft_report_an_internal_error(cufault, form, outcome):
    result = run(cufault, "fft_retry", form)
    assert (result.run["rules"], result.run["outcome"]) == ([], outcome)
    assert {(fault["cause"], fault["library_error"]) for fault in result.run["faults"]} == {
        ("cap", "CUFFT_INTERNAL_ERROR")
    }
    assert ("cuFFT gave status 5" in result.stderr) == (form == "alloc-only")


def test_leaked_handles_come_with_their_memory(cufault):
    leak = run(cufault, "gemm_pool", "leak").finding("leak")
    assert (leak["count"], leak["bytes"]) == (2, 2 * (64 * MIB + 131072 + 1024))


@linkings
def test_sticky_error_is_not_retried(cufault, linking):
    result = run(cufault, "sticky_retry", "correct", linking)
    result.assert_passed()
    assert (result.run["outcome"], result.run["faults_fired"]) == ("clean-error", 2)


def test_stale_error(cufault):
    result = run(cufault, "stale_error", "stale")
    assert result.kinds == ["outcome", "stale-error"]
    finding = result.run["findings"][1]
    assert place(finding) == line_of("workloads/squares.cuh", "stale", marker="reported")
    assert place(finding["related"][0]) == line_of(
        "workloads/stale_error.cu", "stale", marker="reported"
    )
    cufault.assert_replays(result)


@pytest.mark.gpu
def test_stale_error_with_static_cudart_is_unchecked(cufault):
    result = run(cufault, "stale_error", "stale", "-static")
    assert result.kinds == ["outcome"]
    assert (
        "stale errors, because the CUDA runtime is linked statically" in result.report["unchecked"]
    )


@linkings
def test_launch_with_chevrons_fails(cufault, linking):
    plan = "faults: [{call: cudaLaunchKernel}]\nexpect: {outcome: clean-error, stderr: of memory}"
    cufault.run(plan, cufault.workload("stale_error" + linking), "correct").assert_passed()
