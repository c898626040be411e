"""A defect is told as its fault, its suspect and its consequence, and the rest is folded."""

import json
import os
import re
import shutil
import sys

import pytest
from driver import MIB, ROOT, line_of, place

pytestmark = pytest.mark.sim

LAST_BLOCK = "faults: [{call: alloc, min_size: 8MiB, max_size: 8MiB}]"
FAIL_SECOND = "faults: [{call: alloc, nth: 2}]"

# The tests put a line of their own in place of NEIGHBOUR.
SCRIPT = """import ctypes
runtime = ctypes.CDLL("libcudart.so.13")
def allocate():
    block = ctypes.c_void_p()
    NEIGHBOUR
    if runtime.cudaMalloc(ctypes.byref(block), 1 << 20):
        ctypes.string_at(0)
allocate()
allocate()
"""


def at(label):
    return line_of("communicator.c", label)


def rows(text, label):
    """The lines of the terminal's text from this label up to the next one."""
    return re.search(rf"(?m)^  {label} .*(\n   .*)*", text)[0].splitlines()


def quoted_line(source):
    return source["lines"][source["line"] - source["first_line"]]


def run_script(cufault, script, path="app.py"):
    cufault.write(path, script)
    return cufault.run(FAIL_SECOND, sys.executable, path, options=["--html", "r.html"])


def test_one_forgotten_clean_up_is_told_in_a_few_lines(cufault):
    result = cufault.sweep("--calls alloc", cufault.program("communicator"), "leaky_set_up")
    findings = result.report["findings"]
    text = findings[0]["text"]
    assert (len(findings), {each["defect"] for each in findings}) == (20, {1})
    assert text in result.stdout
    labels = re.findall(r"(?m)^  (\w+)", text)
    assert labels == ["fault", "suspect", "outcome", "leak", "message", "also", "replay"]
    assert "init_rank  {}:{} <".format(*at("handler")) in rows(text, "suspect")[0]

    total, *largest, rest = rows(text, "leak")
    assert sum(each["bytes"] for each in findings) == 49 * MIB + 4096
    assert total.endswith(" 49.0 MiB in 21 objects from 20 sites")
    assert re.search(r"16 MiB in 1 block .* < make_state  {}:{}$".format(*at("work")), largest[0])
    assert (len(set(largest)), rest.split()[:3]) == (3, ["and", "17", "more,"])

    # Each of the three links has three blocks, and the fault that is shown is at none of them.
    first, second, others = rows(text, "also")
    assert first.endswith("open_link  {}:{} < open_links  {}:{}".format(*at("send"), *at("ring")))
    assert (first.split()[1:] != second.split(), others.strip()) == (True, "and 7 other places")
    assert len(findings[0]["other_sites"]) == 9
    assert "< make_state " in rows(result.stdout, "gave up")[0]


@pytest.mark.parametrize(
    ("scenario", "plan", "kind", "label"),
    [
        ("leaky_set_up", LAST_BLOCK, "leak", "handler"),
        ("leaky_loop", "faults: [{call: alloc, nth: 3}]", "leak", "loop"),
        ("leaky_loop", "faults: [{call: alloc, nth: 4}]", "leak", "loop"),
        ("double_free", FAIL_SECOND, "misuse", "hasty"),
        ("unchecked_staging", "faults: [{call: pinned}]", "outcome", "unchecked"),
    ],
)
def test_suspect_is_the_function_with_the_defect(cufault, scenario, plan, kind, label):
    plan += "\nexpect: {outcome: clean-error}"
    result = cufault.run(plan, cufault.program("communicator"), scenario)
    assert set(result.kinds) == {kind}
    suspects = [finding["suspect"] for finding in result.run["findings"]]
    outermost = min(suspects, key=lambda suspect: len(suspect["stack"]))
    assert place(outermost) == at(label)
    assert f"// line: {label}" in quoted_line(outermost["source"])
    (row,) = re.findall(r"(?m)^  suspect .*", result.stdout)
    assert row.endswith(outermost["place"])


def test_leak_at_a_site_that_failed_too_is_put_down_to_the_other_fault(cufault):
    command = cufault.workload("conv_fallback"), "workspace-leak"
    result = cufault.run(ROOT / "configs/conv_fallback.yaml", *command)
    leak = result.finding("leak")
    allocation, convolution = result.run["faults"]
    assert (place(leak), place(leak["suspect"])) == (place(allocation), place(convolution))


def test_no_suspect_is_named_if_the_loop_cannot_be_seen(cufault):
    shutil.copy(cufault.program("communicator"), cufault.folder / "app")
    assert cufault.call(["strip", "--strip-debug", "app"]).status == 0
    plan = "faults: [{call: alloc, nth: 3}]\nexpect: {outcome: clean-error}"
    result = cufault.run(plan, "./app", "leaky_loop")
    assert [(each["suspect"], each["source"]) for each in result.run["findings"]] == [
        (None, None)
    ] * 2
    assert "suspect" not in result.stdout


@pytest.mark.parametrize("verb", ["run", "sweep"])
def test_finding_with_no_lines_says_how_to_get_them(cufault, verb):
    def text_for(form):
        plan = "faults: [{call: copy}]\nexpect: {outcome: clean-error}" if verb == "run" else None
        return cufault.sweep("", "./app", form, plan=plan, verb=verb).stdout

    shutil.copy(cufault.program("rounds"), cufault.folder / "app")
    with_lines = text_for("copy_leaks")
    assert (with_lines[:4], "hint" in with_lines) == ("FAIL", False)
    assert cufault.call(["strip", "--strip-debug", "app"]).status == 0
    assert text_for("copy_leaks").count("compile the program with -g") == 1
    assert "hint" not in text_for("copy_frees")


def test_sites_that_differ_only_in_a_launch_stub_have_a_plain_place(cufault):
    command = cufault.program("rounds"), "retries_a_launch"
    result = cufault.sweep(
        "--calls cuLibraryLoadData", *command, plan="expect: {outcome: recovered}"
    )
    (place,) = re.findall(r"(?m)^  fault .* (try_three_times .*)$", result.stdout)
    assert re.search(r"main  rounds.c:\d+$", place), result.stdout


def test_python_sites_that_differ_only_far_out_are_told_apart(cufault):
    script = SCRIPT.replace("NEIGHBOUR", "pass").replace("allocate()\nallocate()\n", "")
    script += "a = lambda: allocate()\nb = lambda: a()\nc = lambda: b()\nc()\nc()\n"
    cufault.write("app.py", script)
    result = cufault.run(None, sys.executable, "app.py")
    assert len({site["place"] for site in result.run["sites"] if site["peak_bytes"]}) == 1
    shown = re.findall(r"cudaMalloc .*, via <module>  app.py:(\d+)", result.stdout)
    assert sorted(shown) == ["11", "12"]


@pytest.mark.parametrize("path", ["app.py", "app"])
def test_source_lines_stay_text(cufault, path):
    script = "#!/usr/bin/python3\n" + SCRIPT.replace("NEIGHBOUR", "# </pre><img src=x> \x1b[2J")
    source = run_script(cufault, script, path).run["faults"][0]["source"]
    assert (source["first_line"], source["lines"]) == (5, script.splitlines()[4:11])
    assert "# &lt;/pre&gt;&lt;img src=x&gt; ?[2J" in cufault.text("r.html")


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ('HF_TOKEN = "Zq81xWv7"', 'HF_TOKEN = "..."'),
        ("dict(api_key='Zq81\\'xWv7', n=1)", "dict(api_key='...', n=1)"),
        ('{"password": "Zq81xWv7"}', '{"..."}'),
        ('max_tokens = "many"', 'max_tokens = "many"'),
    ],
)
def test_strings_are_left_out_of_a_line_that_names_a_secret(cufault, line, shown):
    result = run_script(cufault, SCRIPT.replace("NEIGHBOUR", line))
    assert result.run["faults"][0]["source"]["lines"][1].strip() == shown
    assert "Zq81" not in cufault.text("r.html") + cufault.text("report.json")


def test_suites_variables_are_hidden_in_source_lines(cufault):
    cufault.write("sub/app.py", SCRIPT.replace("NEIGHBOUR", "# It is Zq81xWv7."))
    plan = {"faults": [{"call": "alloc", "nth": 2}]}
    case = {"name": "n", "cwd": "sub", "plan": plan, "command": [sys.executable, "app.py", "${IT}"]}
    cufault.suite(json.dumps({"cases": [case]}), "--html", "r.html", env={"IT": "Zq81xWv7"})
    assert "# It is ${IT}." in cufault.text("r.html")
    assert "Zq81" not in cufault.text("r.html") + cufault.text("report.json")


@pytest.mark.parametrize("name", ["notes.txt", "notes", "link.py", "pipe.py", "missing.py"])
def test_frame_that_names_no_source_file_is_not_quoted(cufault, name):
    for each in "notes.txt", "notes":
        cufault.write(each, "private\n" * 20)
    (cufault.folder / "link.py").symlink_to("notes.txt")
    os.mkfifo(cufault.folder / "pipe.py")
    launcher = f"exec(compile({SCRIPT.replace('NEIGHBOUR', 'pass')!r}, {name!r}, 'exec'))"
    result = cufault.run(FAIL_SECOND, sys.executable, "-c", launcher, options=["--html", "r.html"])
    (fault,) = result.run["faults"]
    assert name in [frame["file"] for frame in fault["stack"]]
    assert (result.kinds, fault["source"]) == (["outcome"], None)
    assert "private" not in cufault.text("r.html")


def test_source_that_is_newer_than_the_program_is_marked(cufault):
    shutil.copy(cufault.program("communicator"), cufault.folder / "app")
    changed = (ROOT / "tests/programs/communicator.c").stat().st_mtime
    for built, is_newer in (changed + 10, False), (changed - 10, True):
        os.utime(cufault.folder / "app", (built, built))
        plan = "faults: [{call: pinned}]"
        cufault.run(plan, "./app", "unchecked_staging", options=["--html", "r.html"])
        assert ("newer than the program" in cufault.text("r.html")) == is_newer


def test_merge_shows_the_shards_lines_and_opens_no_source_file(cufault):
    cufault.sweep("--shard 1/1", cufault.program("communicator"), "unchecked_staging")
    cufault.write("local.c", "private\n" * 500)
    source = str(ROOT / "tests/programs/communicator.c")
    shard = cufault.text("report.json")
    assert source in shard
    cufault.write("shard.json", shard.replace(source, str(cufault.folder / "local.c")))
    assert cufault.command("merge", "shard.json", "--html", "r.html").status == 1
    assert "// line: unchecked" in cufault.text("r.html")
    assert "private" not in cufault.text("r.html") + cufault.text("report.json")
