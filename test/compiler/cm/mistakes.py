#!/usr/bin/env python3
"""Builds each file of mistakes/, and expects the first error at the line that ends in `// error: TEXT`.

    mistakes.py CMRT
"""
import subprocess
import sys
import tempfile
from pathlib import Path

MARK = "// error: "
HEADERS = str(Path(__file__).absolute().parents[3] / "include/cm")


def problem_with(source, output):
    number, line = next((number, line) for number, line in enumerate(source.read_text().splitlines(), 1) if MARK in line)
    built = subprocess.run([sys.argv[1], "build", source, "-o", output, "--platform", "tgl"],
                           capture_output=True, text=True, check=False)
    if "install-compiler" in built.stderr:
        print(f"1..0 # SKIP {built.stderr.splitlines()[0]}")
        sys.exit(0)
    first = next((message for message in built.stderr.splitlines() if "error: " in message), "")
    is_right = f"{source.name}:{number}:" in first and line.split(MARK)[1] in first
    shows_internals = HEADERS in built.stderr or "include/cm/" in built.stderr or "__cm::" in built.stderr
    if is_right and built.returncode == 1 and not shows_internals and not output.exists():
        return None
    return f"status {built.returncode}, wanted line {number}\n{built.stderr}"


def main():
    sources = sorted(Path(__file__).parent.glob("mistakes/*.cm"))
    with tempfile.TemporaryDirectory() as folder:
        for number, source in enumerate(sources, 1):
            problem = problem_with(source, Path(folder, source.stem))
            print("".join(f"# {line}\n" for line in (problem or "").splitlines()), end="")
            print(f"{'not ok' if problem else 'ok'} {number} - {source.stem}")
    print(f"1..{len(sources)}")


main()
