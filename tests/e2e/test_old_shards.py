"""Shards that cufault 0.1.0 wrote, before a run had one record, still merge into every form."""

import pytest
from driver import ROOT
from test_report_files import junit

pytestmark = pytest.mark.sim


def merge(cufault, name):
    """The stored file has one shard's report on each line."""
    shards = (ROOT / "tests/fuzz/inputs/report" / name).read_text().splitlines()
    for index, text in enumerate(shards):
        cufault.write(f"{index}.json", text)
    return cufault.command("merge", "0.json", "1.json", "--junit", "r.xml", "--html", "r.html")


def test_sweep(cufault):
    result = merge(cufault, "sweep-of-0.1.0")
    (finding,) = result.report["findings"]
    assert (result.status, finding["status"], finding["runs"]) == (1, "confirmed", 4)
    for shown in [
        "1. leak after a failed allocation, in 4 runs",
        "fault    cudaMalloc(2 MiB) -> out of memory      allocate_tiles  tile_list.cu:24",
        "gave up    error: out of memory",
    ]:
        assert shown in result.stdout
    assert list(junit(cufault)) == ["cudaMalloc at allocate_tiles tile_list.cu < main tile_list.cu"]


def test_suite(cufault):
    assert merge(cufault, "suite-of-0.1.0").status == 1
    page = cufault.text("r.html")
    assert "FAIL</span> <b>leaky</b> 1 defect in 3 runs" in page
    assert "<h2>1. leak after a failed allocation, in " in page
