#!/usr/bin/env python3
"""Runs other people's programs on the node, and gives each run a verdict. scripts/programs installs what they need.

    right     the result agrees with the reference
    refused   the program stops with an error that names what the virtual GPU lacks; listed in known.py
    theirs    the fault is shown to be the program's or its driver's; listed in known.py
    skipped   a package is missing
    FAILED    any other error
    WRONG     a wrong result without an error

A run is named GROUP/CASE/PLATFORM. The output is TAP. The files of a run that fails stay in BUILD/programs/ENGINE.
"""
import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import libraries
import media
import opencl_filters
from harness import PLATFORMS, Case, Failed, Missing, Run, Wrong
from known import KNOWN

CASES = [*media.CASES, *opencl_filters.CASES, *libraries.CASES]
RUNS = {f"{case.name}/{platform}": (case, platform) for case in CASES for platform in case.platforms}
ACCEPTED = ("right", "refused", "theirs")

Result = tuple[str, str]  # the verdict, and the distance or the error


def verdict_of(name: str, case: Case, run: Run) -> Result:
    try:
        return "right", case.check(run)
    except Missing as missing:
        return "skipped", str(missing)
    except (Failed, Wrong) as problem:
        for known in KNOWN:
            if re.fullmatch(known.runs, name) and re.search(known.symptom, str(problem)):
                return known.verdict, str(problem)
        return "FAILED" if isinstance(problem, Failed) else "WRONG", str(problem)


def perform(name: str, options: argparse.Namespace, system_libdir: Path) -> Result:
    case, platform = RUNS[name]
    folder = options.state / options.engine / name.replace("/", "_")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    start = time.monotonic()
    run = Run(platform, options.engine, folder, options.build, options.state / "caches", system_libdir)
    verdict, detail = verdict_of(name, case, run)
    if not verdict.isupper():
        shutil.rmtree(folder)
    with options.record.open("a") as record:
        print(json.dumps([name, verdict, detail, round(time.monotonic() - start, 1)]), file=record)
    return verdict, detail


def recorded(record: Path) -> dict[str, Result]:
    """The last result of each run."""
    lines = record.read_text().splitlines() if record.exists() else []
    return {name: (verdict, detail) for name, verdict, detail, _ in map(json.loads, lines)}


def counts(verdicts: list[str]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())


def print_table(names: list[str], results: dict[str, Result]) -> None:
    def verdicts(pattern: str) -> list[str]:
        return [results.get(name, ("not run",))[0] for name in names if re.fullmatch(pattern, name)]

    print("| Group |", " | ".join(PLATFORMS), "|\n|---" + "|---" * len(PLATFORMS) + "|")
    for group in dict.fromkeys(name.split("/")[0] for name in names):
        print(f"| {group} |", " | ".join(counts(verdicts(f"{group}/.*/{platform}")) for platform in PLATFORMS), "|")
    print(f"\n{len(names)} runs: {counts(verdicts('.*'))}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help="regular expressions that choose runs by name")
    parser.add_argument("--build", type=lambda path: Path(path).absolute(), default="build")
    parser.add_argument("--engine", choices=("interp", "jit", "cuda"), default="interp",
                        help="the default compiles nothing, so on inputs this small it is the fastest")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="runs at a time")
    parser.add_argument("--resume", action="store_true", help="keeps the results of runs that passed last time")
    parser.add_argument("--list", action="store_true", help="only names the runs")
    parser.add_argument("--table", action="store_true", help="only counts the last results, for the manual")
    options = parser.parse_args()
    for pattern in options.patterns:
        try:
            if not any(re.search(pattern, name) for name in RUNS):
                parser.error(f"no run matches '{pattern}'; see --list")
        except re.error as error:
            parser.error(f"'{pattern}' is not a regular expression: {error}")
    options.state = options.build / "programs"
    options.record = options.state / f"results-{options.engine}.jsonl"
    return options


def main() -> int:
    options = parse_options()
    names = [name for name in RUNS if any(re.search(pattern, name) for pattern in options.patterns or [""])]
    if options.list:
        print(*names, sep="\n")
        return 0
    if options.table:
        print_table(names, recorded(options.record))
        return 0
    if not (options.build / "src/cli/cmrt").exists():
        sys.exit(f"{options.build} holds no build of cmrt: run scripts/build")

    system_libdir = Path(subprocess.check_output(["pkg-config", "--variable=libdir", "libva"], text=True).strip())
    earlier = recorded(options.record) if options.resume else {}
    kept = {name: result for name, result in earlier.items() if result[0] in ACCEPTED}
    verdicts = []
    print(f"1..{len(names)}", flush=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        results = pool.map(lambda name: kept.get(name) or perform(name, options, system_libdir), names)
        for number, (name, (verdict, detail)) in enumerate(zip(names, results), 1):
            outcome = f" # SKIP {detail}" if verdict == "skipped" else f": {verdict}: {detail.replace('#', '')}"
            print(f"{'not ok' if verdict.isupper() else 'ok'} {number} - {name}{outcome}", flush=True)
            verdicts.append(verdict)
    print(f"# {len(names)} runs: {counts(verdicts)}")
    return any(verdict.isupper() for verdict in verdicts)


if __name__ == "__main__":
    sys.exit(main())
