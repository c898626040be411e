"""The class `tensor` in the real PyTorch, with each back end of its allocator."""

import json
import sys

import pytest
from driver import MIB, ROOT, line_of, places
from test_frameworks import need

pytestmark = pytest.mark.gpu

SCRIPTS = "tests/e2e/frameworks"
BACK_ENDS = ["backend:native", "expandable_segments:True", "backend:cudaMallocAsync"]


def with_back_end(back_end, rule):
    need("torch")
    return f"env: {{PYTORCH_CUDA_ALLOC_CONF: '{back_end}'}}\nfaults: [{rule}]\n"


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_an_injected_failure_is_like_a_real_one(cufault, back_end):
    plan = with_back_end(back_end, "{call: tensor, min_size: 64MiB, max_size: 64MiB}")
    # An expandable segment would fill the whole card before it fails.
    plan += "memory: {cap: 1GiB}" if "expandable" in back_end else ""
    result, output = cufault.once(plan, sys.executable, ROOT / SCRIPTS / "exceptions_torch.py")
    seen = json.loads(output)
    injected, real = seen["injected"], seen["real"]
    assert (result.status, seen["sum"]) == (0, 2000), result.stdout
    assert "64.00 MiB" in injected.pop("message")
    real.pop("message")
    assert injected["type"] == "OutOfMemoryError"
    assert injected == real


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_a_kept_exception_leaks_the_graph_of_a_failed_backward_pass(cufault, back_end):
    plan = with_back_end(back_end, "{call: tensor, inside: backward, min_size: 1MiB}")
    script = f"{SCRIPTS}/backward_torch.py"
    cufault.run(plan, sys.executable, ROOT / script).assert_passed()
    result = cufault.run(plan, sys.executable, ROOT / script, "keep")
    finding = result.finding("leak")
    assert line_of(script, "backward") in places(result.run["faults"][0])
    assert "SinBackward0" in result.run["faults"][0]["place"]
    assert line_of(script, "forward") in places(finding)
    assert 4 * MIB <= finding["bytes"] < 5 * MIB
