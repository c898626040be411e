"""The code blocks of the manual's pages on installing, and which of them the tests have used."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["installing.md", "licences.md", "building.md"]


@dataclass
class Block:
    page: str
    heading: str
    text: str
    used: bool = False


def _read(page):
    heading = None
    text = (ROOT / "docs" / page).read_text()
    for match in re.finditer(r"^#+ ([^\n]+)|^```\w*\n(.*?)^```", text, re.M | re.S):
        if match[1]:
            heading = match[1]
        else:
            yield Block(page, heading, match[2])


BLOCKS = [block for page in PAGES for block in _read(page)]


def block(heading, index=0):
    found = [block for block in BLOCKS if block.heading == heading][index]
    found.used = True
    return found.text
