"""The other tests take their commands from the manual. This one runs after them all."""

from pages import BLOCKS


def test_every_block_was_run(pytestconfig):
    excused = [] if pytestconfig.getoption("dpkg") else ["Debian package"]
    unused = [block for block in BLOCKS if not block.used and block.heading not in excused]
    assert BLOCKS
    assert unused == [], "no test ran these blocks, or only some of the tests were selected"
