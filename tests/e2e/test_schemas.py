"""The schemas of plans and suites agree with the parser."""

import json
import re

import pytest
from driver import ROOT

import schemas

PLAN, SUITE = schemas.load("plan"), schemas.load("suite")
CASE = {"name": "n", "command": ["true"]}

pytestmark = pytest.mark.sim


def check(cufault, text):
    cufault.write("p.yaml", text)
    return cufault.call([cufault.path, "check", "p.yaml"])


def fits(text):
    import yaml

    document = yaml.safe_load(text)
    return schemas.validator(SUITE if "cases" in document else PLAN).is_valid(document)


def offered(cufault, document):
    """The words that the parser lists when it meets the word XXXXXXXXXXXX."""
    message = check(cufault, json.dumps(document).replace("?", "X" * 12)).stderr
    return set(re.search("; use one of (.*)", message)[1].split(", "))


def part(schema, path):
    for key in path.split():
        schema = schema.get("properties", {}).get(key) or schema["$defs"][key]
    return set(schema.get("properties") or schema["enum"])


@pytest.mark.parametrize(
    ("schema", "path", "document"),
    [
        (PLAN, "", {"?": 1}),
        (PLAN, "rule", {"faults": [{"?": 1}]}),
        (PLAN, "rule origin", {"faults": [{"call": "alloc", "origin": "?"}]}),
        (PLAN, "counted_event", {"faults": [{"call": "alloc", "after": {"?": 1}}]}),
        (PLAN, "memory", {"memory": {"?": 1}}),
        (PLAN, "memory mode", {"memory": {"mode": "?"}}),
        (PLAN, "change", {"memory": {"changes": [{"?": 1}]}}),
        (PLAN, "frees", {"frees": {"?": 1}}),
        (PLAN, "baseline", {"baseline": {"?": 1}}),
        (PLAN, "expect", {"expect": {"?": 1}}),
        (PLAN, "expect leaks", {"expect": {"leaks": "?"}}),
        (PLAN, "outcome", {"expect": {"outcome": "?"}}),
        (PLAN, "acceptance", {"accept": [{"?": 1}]}),
        (PLAN, "kind", {"accept": [{"kind": "?", "reason": "r"}]}),
        (PLAN, "pool", {"pools": [{"?": 1}]}),
        (PLAN, "stop", {"stop": {"?": 1}}),
        (PLAN, "stop signal", {"stop": {"signal": "?"}}),
        (SUITE, "", {"cases": [CASE], "?": 1}),
        (SUITE, "case", {"cases": [{"?": 1}]}),
        (SUITE, "case mode", {"cases": [CASE | {"mode": "?"}]}),
        (SUITE["$defs"]["options"], "", {"cases": [CASE], "options": {"?": 1}}),
    ],
)
def test_same_keys_and_choices(cufault, schema, path, document):
    assert part(schema, path) == offered(cufault, document)


VALUES = [
    *[
        "0",
        "1",
        "7",
        "300",
        "-1",
        "0.5",
        "1.5",
        "1e-4",
        "'3'",
        "true",
        "off",
        "8GiB",
        "1.5gb",
        "2s",
        "10min",
        "1m30s",
        "1m30",
        "2hours",
        "50%",
        "5x",
        "sync",
        "forever",
        "2-4",
        "ready",
    ],
    "8 G",
    "'mark:a'",
    "''",
    "[]",
    "[1]",
    "{}",
    "{allocs: 2}",
    "{event: 'mark:a', nth: 2}",
    "{event: ready, nth: 2}",
    "null",
]
PLACES = [
    *[
        f"faults: [{{call: alloc, {key}: ?}}]"
        for key in [
            "nth",
            "times",
            "probability",
            "occurrences",
            "min_size",
            "rank",
            "inside",
            "optional",
        ]
    ],
    "{ready: up, faults: [{call: alloc, after: ?}]}",
    "{ready: up, drive: ?}",
    "seed: ?",
    "{seed: 1, expect: ?}",
    "{seed: 1, pools: ?}",
    "{$schema: s, x-mine: 1, profile: ?}",
    "pools: [{inside: ?}]",
    "timeout: ?",
    "env: {A: ?}",
    "frees: {delay: ?}",
    "expect: {exit_code: ?}",
    "expect: {max_peak: ?}",
    "expect: {rtol: ?}",
    "expect: {atol: ?}",
    "expect: {ignore_files: ?}",
]


@pytest.mark.parametrize("place", PLACES)
def test_same_values(cufault, place):
    texts = [place.replace("?", value) for value in VALUES]
    accepted = [text for text in texts if check(cufault, text).status == 0]
    assert accepted == [text for text in texts if fits(text)]
    assert 0 < len(accepted) < len(texts)


@pytest.mark.parametrize(("cap", "is_valid"), [("50%", True), ("12.5 %", True), ("half%", False)])
def test_same_percentages(cufault, cap, is_valid):
    for text in [
        f"memory: {{cap: {cap}, changes: {{after: 1s, cap: {cap}}}}}",
        f"cases: [{{name: n, command: [a], mode: squeeze, options: {{from: {cap}}}}}]",
    ]:
        assert (check(cufault, text).status == 0, fits(text)) == (is_valid, is_valid)


def test_shipped_and_documented_files_suit_both(cufault):
    texts = [path.read_text() for path in ROOT.glob("configs/*.yaml")]
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        texts += re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
    for path in ROOT.glob("configs/*.yaml"):
        cufault.write(path.name, path.read_text())
    # The starters' lines that are commented out are meant to work too.
    texts += [
        re.sub(r"(?m)^( *)# (?=[a-z_]+:\s|  - |- )", r"\1", text)
        for text in texts
        if "to copy" in text
    ]
    assert len(texts) >= 35
    for text in texts:
        result = check(cufault, text)
        assert (result.status, result.stderr, fits(text)) == (0, "", True), text


def test_replay_plan_suits_the_schema(cufault):
    result = cufault.run(ROOT / "configs/server.yaml", cufault.workload("server"), "leak")
    assert fits(cufault.text(result.run["replay_plan"]))


def test_schema_of_reports_can_refuse_one(cufault):
    """The driver checks every other test's report against it."""
    report = cufault.run(None, cufault.workload("tile_list"), "correct").report
    published = schemas.validator(schemas.load("report"))
    assert published.is_valid(report | {"later": 1})
    assert not schemas.strict("report").is_valid(report | {"later": 1})
    assert not published.is_valid(report | {"runs": [report["runs"][0] | {"outcome": "fine"}]})
