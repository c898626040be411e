"""Only the known host locations are host memory."""

import pytest
from hosts import host


@pytest.mark.sim
def test_locality_domain_counts_against_the_cap(cufault):
    result, _ = cufault.once("memory: {cap: 4GiB}", host(cufault, "strangers"), "locations")
    assert result.printed("status") == [0, 2, 2, 0, 0, 0]
