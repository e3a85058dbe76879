#!/usr/bin/env python3
"""Compares our batch with that of Intel's driver for the same task, field by field.

    compare.py CMRT KERNELS SYSTEM_LIBDIR OURS INTEL_CM INTEL_OPENCL

Both run on the virtual GPU, Intel's under `cmrt node`, and CM_DUMP_BATCH decodes what they submit.
"""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from known_differences import KNOWN, OCCASIONAL

CMRT, KERNELS, SYSTEM_LIBDIR, OURS, INTEL_CM, INTEL_OPENCL = (os.path.abspath(path) for path in sys.argv[1:])
PLATFORMS = {"bdw": "gen8", "skl": "gen9", "icl": "gen11lp", "tgl": "gen12lp"}
TASKS = ["frames", "groups", *(f"pattern {number}" for number in range(1, 9)), "opencl"]
LAUNCHES = ("MEDIA_OBJECT", "MEDIA_OBJECT_WALKER", "GPGPU_WALKER")
OPENCL_ARGUMENTS = ("mixed --groups 2x3 --group-size 10x5 buffer:4096 2d:64x32:rgba sampler:linear,clamp "
                    "local:5000 i32:7").split()
ENVIRONMENT = {**os.environ, "CM_ENGINE": "interp", "CM_JOBS": "1", "CM_DUMP_BATCH": "dump", "LIBVA_DRIVER_NAME": "iHD"}
WITH_INTEL_OPENCL = str(Path(__file__).absolute().parents[1] / "support/with-intel-opencl")


def run(*command):
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)} ended with {done.returncode}: {done.stderr}")


def items_of(*command):
    """Runs the command, and gives each item of its batches as a name and its fields. Data counts as fields."""
    Path("dump").write_text("")
    run(*command)
    for name, fields, data in re.findall(r"^[0-9a-f]{12} (\S+)(.*)((?:\n +.*)*)", Path("dump").read_text(), re.M):
        values = {field: int(value or "1", 0) for field, value in re.findall(r"(\w+)(?:=(\S+))?", fields)}
        yield name, values | {f"dword{i}": int(dword, 16) for i, dword in enumerate(data.split())}


def effect_of(items):
    """What the threads start with, the commands that start them, and the flushes before and after.

    The drivers spread the same state over different commands and batches, so the order itself is not compared;
    the virtual GPU checks that of ours."""
    effect, launches = defaultdict(dict), 0
    for name, fields in items:
        when = "after" if launches else "before"
        if name in LAUNCHES:
            effect[f"{name}[{launches}]"] = fields
            launches += 1
        elif name == "PIPE_CONTROL":
            effect[f"{name} {when}"] |= {field: 1 for field in fields if field not in ("address", "data")}
        elif name == "MI_LOAD_REGISTER_IMM":
            effect["registers"][hex(fields["reg"])] = fields.get("value", 0)
        elif not launches or name == "INDIRECT_DATA":
            effect[name] = {"present": 1} | fields
        else:
            effect[f"{name} {when}"] = {"present": 1} | fields
    assert launches
    return effect


def differences(ours, theirs):
    """Gives (ITEM.field, ours, theirs) for every field, and a count of those compared."""
    found, compared = [], 0
    for name in sorted({*ours, *theirs}):
        # A dump cannot tell where Intel's tables end, so only the entries that a kernel uses count.
        if name.startswith(("SURFACE_STATE", "SAMPLER_STATE")) and (name not in ours or ours[name].get("type") == 7):
            continue
        for field in sorted({*ours[name], *theirs[name]}):
            compared += 1
            if ours[name].get(field, 0) != theirs[name].get(field, 0):
                found.append((f"{name}.{field}", ours[name].get(field, 0), theirs[name].get(field, 0)))
    return found, compared


def commands_for(platform, task):
    node = [CMRT, "node", "--device", f"virtual:{platform}", "--"]
    if task == "opencl":
        run(CMRT, "build", str(Path(__file__).with_name("same_task.cl")), "--platform", platform, "-o", "zebin")
        return ([CMRT, "run", "--device", f"virtual:{platform}", "zebin", *OPENCL_ARGUMENTS],
                [WITH_INTEL_OPENCL, platform, SYSTEM_LIBDIR, *node, INTEL_OPENCL, "zebin"])
    shutil.copy(f"corpus/fcopy_{PLATFORMS[platform]}.isa", "MbCopyFieLd.isa")
    arguments = ["." if task == "frames" else f"{KERNELS}/{platform}", *task.split()]
    return ["env", f"CM_DEVICE=virtual:{platform}", OURS, *arguments], [*node, INTEL_CM, *arguments]


def main():
    run(CMRT, "extract", "libmfxhw64.so.1", "corpus")
    cases = [(platform, task) for platform in PLATFORMS for task in TASKS]
    unused, failed = set(KNOWN), False
    print(f"1..{len(cases) + 1}")
    for number, (platform, task) in enumerate(cases, 1):
        found, compared = differences(*(effect_of(items_of(*command)) for command in commands_for(platform, task)))
        unknown = []
        for field, ours, theirs in found:
            reasons = {known for known in KNOWN + OCCASIONAL
                       if re.search(known[0], f"{platform} {task}") and re.fullmatch(known[1], field)}
            unused -= reasons
            if not reasons:
                unknown.append(f"# {field}: ours {ours:#x}, Intel's {theirs:#x}")
        failed |= bool(unknown)
        print(*unknown, f"{'not ' * bool(unknown)}ok {number} - {platform} {task}: {compared} fields, {len(found)} differ", sep="\n")
    print(*(f"# {known}" for known in unused), f"{'not ' * bool(unused)}ok {len(cases) + 1} - every known difference occurs", sep="\n")
    return failed or bool(unused)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    sys.exit(main())
