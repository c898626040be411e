"""Plans and suites as files: as editors save them, and past their limits."""

import re

import pytest

pytestmark = pytest.mark.sim

PLAN = """\
# Café
faults:
  - call: alloc
    nth: 2
    after: "mark:warm"
expect:
  outcome: [recovered, clean-error]
"""
SUITE = """\
# Café
cases:
  - name: first
    mode: sweep
    command: [./app, "a b"]
  - {name: second, command: [./app], plan: {faults: [{call: alloc}]}}
"""
EITHER = pytest.mark.parametrize("text", [PLAN, SUITE], ids=["plan", "suite"])


def check(cufault, content):
    (cufault.folder / "p").write_bytes(content if isinstance(content, bytes) else content.encode())
    return cufault.call([cufault.path, "check", "p"])


def assert_refused(result, message):
    assert (result.status, result.stdout) == (2, "")
    assert message in result.stderr


def without_columns(text):
    return re.sub(r"(p:\d+):\d+", r"\1", text)


SAME = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "BOM": lambda text: "\ufeff" + text,
    "UTF-16LE": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "blanks at line ends": lambda text: text.replace("\n", " \t\n"),
    "blanks around colons": lambda text: text.replace(": ", " :  "),
    "an indented whole": lambda text: "  " + text.replace("\n", "\n  "),
    "capital keys": lambda text: re.sub(r"\w+: ", lambda key: key[0].upper(), text),
    "capital choices": lambda text: re.sub("alloc|sweep|recovered", lambda m: m[0].upper(), text),
    "a trailing ---": lambda text: text + "---\n",
    "$schema": lambda text: text + "$schema: https://example.com/plan.json\n",
    "an empty section": lambda text: text + "accept:\n  # - {kind: leak, reason: old}\n",
    "odd marks in a comment": lambda text: text.replace("Café", "“a”\u00a0\u2013"),
}


@EITHER
@pytest.mark.parametrize("form", SAME)
def test_other_form_gives_the_same_result(cufault, text, form):
    plain, other = check(cufault, text), check(cufault, SAME[form](text))
    assert (other.status, other.stderr) == (0, "")
    assert without_columns(other.stdout) == without_columns(plain.stdout)


def test_event_may_have_a_blank_after_its_colon(cufault):
    cufault.steps("faults: [{call: alloc, after: 'mark: go'}]", "mark:go plain:1M").assert_passed()


def explained(cufault, text):
    """What `cufault check` says of each key."""
    result = check(cufault, text)
    assert (result.status, result.stderr) == (0, "")
    return dict(re.findall(r"(?m)^  (\S+) +(.*)$", result.stdout))


def test_tolerances_and_ignored_files_are_read(cufault):
    said = explained(cufault, "expect: {rtol: 1e-2, atol: 0, ignore_files: ['*.log', tmp/*]}")
    assert (said["rtol"], said["atol"], said["ignore_files"]) == ("0.01", "0", "*.log, tmp/*")
    said = explained(cufault, "expect: {ignore_files: '*.log'}")
    assert (said["rtol"], said["atol"], said["ignore_files"]) == ("0.0001", "1e-06", "*.log")


@pytest.mark.parametrize("value", ["-1e-4", "nan", "inf", "1e999", "1%", "''", "[1]"])
def test_tolerance_is_a_number_that_is_not_negative(cufault, value):
    assert_refused(check(cufault, f"expect: {{atol: {value}}}"), "'atol' must be a number, 0 or")


def test_same_output_has_three_meanings(cufault):
    assert "unless the program adapts" in explained(cufault, "seed: 1")["same_output"]
    assert "true" not in explained(cufault, "seed: 1")["same_output"]
    for flag in ["true", "false"]:
        assert explained(cufault, f"expect: {{same_output: {flag}}}")["same_output"].startswith(
            flag
        )


IN_UTF8 = "save the file as plain text in UTF-8"
NAMED = {
    "Latin-1": (lambda text: text.encode("latin-1"), IN_UTF8),
    "UTF-16 with no BOM": (lambda text: text.encode("utf-16-le"), IN_UTF8),
    "UTF-32": (lambda text: text.encode("utf-32"), IN_UTF8),
    "tabs": (lambda text: text.replace("\n  ", "\n\t"), "indent with spaces"),
    "Markdown": (lambda text: f"```yaml\n{text}```\n", "remove Markdown's ``` lines"),
    "no-break spaces": (lambda text: text.replace(": ", ":\u00a0"), "line 3 has a no-break space"),
    "a dash": (lambda text: text.replace("- ", "\u2013 "), "line 3 has an en dash"),
    "two files joined": (lambda text: f"{text}\ufeffseed: 1", "a stray byte order mark"),
}


@EITHER
@pytest.mark.parametrize("form", NAMED)
def test_refusal_names_the_cause(cufault, text, form):
    change, message = NAMED[form]
    assert_refused(check(cufault, change(text)), message)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"], ids=repr)
def test_bad_byte_is_placed_on_its_line(cufault, end):
    assert_refused(check(cufault, f"seed: 1{end}{end}# \x01"), "p:3:3: not valid YAML")


@pytest.mark.parametrize(
    ("text", "word", "typed"),
    [
        (PLAN, "faults", "Fault"),
        (PLAN, "alloc", "ALOC"),
        (PLAN, "recovered", "Recoverd"),
        (PLAN, "alloc", '"alloc "'),
        (SUITE, "name", "Nme"),
        (SUITE, "sweep", "Swep"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_other_spelling_gets_the_right_one(cufault, text, word, typed):
    assert_refused(check(cufault, text.replace(word, typed)), f"did you mean '{word}'?")


@pytest.mark.parametrize(
    "text",
    ["expect: {stdout: “done”}", "cases: [{name: a, command: [./app, \u2013size]}]"],
    ids=["plan", "suite"],
)
def test_lookalike_in_a_valid_file_gets_a_warning(cufault, text):
    result = check(cufault, text)
    assert result.status == 0
    assert result.stderr.startswith("p: warning: line 1 has a")


def listed(item, count):
    return f"[{', '.join(item.replace('#', str(n)) for n in range(count))}]"


def aliases(levels):
    lines = [f"a{n + 1}: &a{n + 1} {listed(f'*a{n}', 9)}" for n in range(levels)]
    return "\n".join(["a0: &a0 x", *lines])


def pattern(text):
    return f"expect: {{stdout: '{text}'}}"


def padded(size):
    return "seed: 1\n".ljust(size, "#")


def variables(count):
    return f"env: {{{listed('V#: x', count)[1:-1]}}}"


def cases(count, plan="{seed: 1}"):
    return "cases: " + listed(f"{{name: c#, command: [a], plan: {plan}}}", count)


VALUES = "too many keys and values: the limit is 200000"
PAST_LIMITS = {
    "size": (lambda: padded((16 << 20) + 1), "too large: the limit is 16 MiB"),
    "values": (lambda: variables(99999), VALUES),
    "flow nesting": (lambda: "[" * (8 << 20), "p:1:17: nested too deeply"),
    "block nesting": (lambda: "- " * (4 << 20), "p:1:33: nested too deeply"),
    "nesting by aliases": (lambda: f"[&a {'[' * 15}{']' * 15}, [*a]]", "nested too deeply"),
    "values by aliases": (lambda: aliases(12), VALUES),
    "text by aliases": (lambda: f"[&a {'x' * (1 << 20)}, {listed('*a', 16)}]", "too much text"),
    "directives": (lambda: "%TAG !a! b\n" * 1001, "too many %TAG directives"),
    "rules": (lambda: f"faults: {listed('{call: alloc}', 257)}", "at most 256 rules"),
    "pattern": (lambda: pattern("a" * 10001), "pattern is too large"),
    "pattern's repeats": (lambda: pattern("((a{999}){999}){999}"), "pattern is too large"),
    "pattern's pluses": (lambda: pattern("a" + "+" * 40), "pattern is too large"),
    "pattern's nesting": (lambda: pattern("(" * 33 + ")" * 33), "pattern is too large"),
    "shared accept": (
        lambda: f"accept: {listed('{kind: leak, reason: r}', 1000)}\n{cases(200)}",
        VALUES,
    ),
}
AT_LIMITS = {
    "size": lambda: padded(16 << 20),
    "values": lambda: variables(99998),
    "rules": lambda: f"faults: {listed('{call: alloc}', 256)}",
    "pattern": lambda: pattern("a" * 10000),
    "pattern's nesting": lambda: pattern("(" * 32 + "[(]{2}\\(" + ")" * 32),
    "shared accept": lambda: f"accept: {listed('{kind: leak, reason: r}', 100)}\n{cases(1000)}",
}


@pytest.mark.parametrize("limit", PAST_LIMITS)
def test_file_past_a_limit_is_refused(cufault, limit):
    make, message = PAST_LIMITS[limit]
    assert_refused(check(cufault, make()), message)


@pytest.mark.parametrize("limit", AT_LIMITS)
def test_file_within_a_limit_is_read(cufault, limit):
    result = check(cufault, AT_LIMITS[limit]())
    assert (result.status, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("make", "message"),
    [(lambda: variables(30000), VALUES), (lambda: padded(5 << 20), "too much text")],
    ids=["values", "text"],
)
def test_plan_file_counts_in_each_case_that_names_it(cufault, make, message):
    cufault.write("large.yaml", make())
    assert check(cufault, cases(3, "large.yaml")).status == 0
    assert_refused(check(cufault, cases(4, "large.yaml")), message)


def test_endless_file_is_refused(cufault):
    assert_refused(cufault.call([cufault.path, "check", "/dev/zero"]), "too large")
