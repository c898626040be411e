"""Reads the field trial's folder, which has a folder for each operation, and sums it up."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

VERSIONS = "versions.txt"
FRAMES = 10
TAIL_LINES = 12
WIDTH = 200


def read_report(folder: Path) -> Any:
    path = folder / "report.json"
    return json.loads(path.read_text()) if path.exists() else None


def is_finished(report: Any) -> bool:
    """Whether a sweep reached its end. One with a baseline of no use has no runs."""
    return bool(report and report["runs"] and not report["sweep"]["interrupted"])


def fired_runs(report: Any) -> list[Any]:
    return [run for run in report["runs"] if run["faults_fired"]]


def outcomes(runs: list[Any]) -> str:
    counts = Counter(run["outcome"] for run in runs)
    return ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())


def tail(path: Path, count: int = TAIL_LINES) -> str:
    lines = path.read_text(errors="replace").splitlines() if path.exists() else []
    return "\n".join(f"    | {line[:WIDTH]}" for line in lines[-count:])


def frame_text(frame: Any) -> str:
    name = (frame["function"] or "?")[: WIDTH // 2]
    if frame["file"]:
        return f"{name}  {Path(frame['file']).name}:{frame['line']}"
    return f"{name}  {Path(frame['module'] or '?').name}+{frame['offset']}"


def stack_lines(stack: list[Any]) -> Iterator[str]:
    """The innermost frames, and then only Python's."""
    shown = (
        stack[:FRAMES] + [frame for frame in stack[FRAMES:] if frame["language"] == "python"][:3]
    )
    return (f"      {frame_text(frame)}" for frame in shown)


def finding_lines(folder: Path, finding: Any) -> Iterator[str]:
    yield f"\n{folder.name}: {finding['kind']}, {finding['status']}, in {finding['runs']} runs"
    yield f"    {finding['message']}"
    faults = finding["faults"]
    if not faults or finding["stack"] != faults[0]["stack"]:
        yield from stack_lines(finding["stack"])
    for fault in faults[:1]:
        call = f"{fault['call']}({fault['bytes'] or ''})"
        yield f"    first of {finding['faults_fired']} faults: {call} -> {fault['error']}"
        yield from stack_lines(fault["stack"])
    yield f"    {finding['outcome']}; {folder.name}/{finding['stderr_log']}"
    yield tail(folder / finding["stderr_log"])


def row(name: str, report: Any) -> str:
    if not report:
        return f"{name:24} unfinished: no report"
    runs, sweep = fired_runs(report), report["sweep"]
    if not is_finished(report):
        return f"{name:24} unfinished: {len(report['runs'])} of {sweep['runs_planned']} runs"
    return (
        f"{name:24} {report['verdict']:12} {sweep['sites_tried']:3} sites {len(runs):3} faults "
        f"{report['milliseconds'] / 1000:4.0f} s  {outcomes(runs)}"
    )


def remark_lines(folder: Path, report: Any) -> Iterator[str]:
    if not report:
        if text := tail(folder / "cufault.log", 2):
            yield text
        return
    yield from (f"    inconclusive: {reason}" for reason in report["inconclusive"])
    # A sweep passes these, but each operation retries once, and so should outlive a single fault.
    for run in fired_runs(report):
        if run["way"] == "once" and run["outcome"] == "clean-error":
            call = run["faults"][0]["call"]
            yield f"    the retry failed after one {call}: {folder.name}/{run['stderr_log']}"
    if count := report["sweep"]["sites_not_reached"]:
        yield f"    {count} sites not reached"
    if reason := report["sweep"]["not_forked_because"]:
        yield f"    not forked: {reason}"


def summary(out: Path) -> str:
    reports = {path: read_report(path) for path in sorted(out.iterdir()) if path.is_dir()}
    finished = [report for report in reports.values() if is_finished(report)]
    runs = [run for report in finished for run in fired_runs(report)]
    devices = {f"cufault {each['cufault']} on {each['device']}" for each in finished}
    lines = [*sorted(devices), (out / VERSIONS).read_text()]
    for folder, report in reports.items():
        lines += [row(folder.name, report), *remark_lines(folder, report)]
    lines.append(
        f"\n{len(finished)} of {len(reports)} operations finished, "
        f"with {len(runs)} faulted runs: {outcomes(runs)}"
    )
    for folder, report in reports.items():
        for finding in report["findings"] if report else []:
            lines += finding_lines(folder, finding)
    return "\n".join(lines) + "\n"
