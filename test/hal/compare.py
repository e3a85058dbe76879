#!/usr/bin/env python3
"""Compares our batch with that of Intel's driver for the same task, field by field.

    compare.py CMRT KERNELS SYSTEM_LIBDIR OURS INTEL_CM INTEL_OPENCL

Both run on the virtual GPU, Intel's under `cmrt node`, and CM_DUMP_BATCH decodes what they submit. effect.py says what
is compared.
"""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from effect import FLUSHES, TABLE_ENTRIES, Effect, effects_of
from known_differences import KNOWN, OCCASIONAL

CMRT, KERNELS, SYSTEM_LIBDIR, OURS, INTEL_CM, INTEL_OPENCL = (os.path.abspath(path) for path in sys.argv[1:])
PLATFORMS = {"bdw": "gen8", "skl": "gen9", "icl": "gen11lp", "tgl": "gen12lp"}
OPENCL_TASKS = {
    "opencl scratch": "spills --groups 2 --group-size 32 buffer:4096",
    "opencl mixed": "mixed --groups 2x3 --group-size 10x5 buffer:4096 2d:50x32:rgba sampler:linear,clamp local:5000 i32:7",
}
ENVIRONMENT = {**os.environ, "CM_ENGINE": "interp", "CM_JOBS": "1", "CM_DUMP_BATCH": "dump", "LIBVA_DRIVER_NAME": "iHD"}
WITH_INTEL_OPENCL = str(Path(__file__).absolute().parents[1] / "support/with-intel-opencl")
NULL_SURFACE = 7


def run(*command: str) -> str:
    Path("dump").write_text("")
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)} ended with {done.returncode}: {done.stdout}{done.stderr}")
    return done.stdout


def dumped_effects() -> list[Effect]:
    return effects_of(Path("dump").read_text())


def under_node(platform: str) -> list[str]:
    return [CMRT, "node", "--device", f"virtual:{platform}", "--"]


def cm_tasks(platform: str) -> Iterator[tuple[str, Effect, Effect]]:
    """Each task's name, our effect and Intel's."""
    shutil.copy(f"corpus/fcopy_{PLATFORMS[platform]}.isa", "MbCopyFieLd.isa")
    names = run("env", f"CM_DEVICE=virtual:{platform}", OURS, f"{KERNELS}/{platform}").splitlines()
    ours = dumped_effects()
    run(*under_node(platform), INTEL_CM, f"{KERNELS}/{platform}")
    return zip(names, ours, dumped_effects(), strict=True)


def opencl_tasks(platform: str) -> Iterator[tuple[str, Effect, Effect]]:
    run(CMRT, "build", str(Path(__file__).with_name("same_task.cl")), "--platform", platform, "-o", "zebin")
    for name, arguments in OPENCL_TASKS.items():
        run(CMRT, "run", "--device", f"virtual:{platform}", "zebin", *arguments.split())
        [ours] = dumped_effects()
        assert "scratch" not in name or "scratch_offset" in ours["dispatch 0", "MEDIA_VFE_STATE"], "nothing is spilled"
        run(WITH_INTEL_OPENCL, platform, SYSTEM_LIBDIR, *under_node(platform), INTEL_OPENCL, "zebin", arguments.split()[0])
        [theirs] = dumped_effects()
        yield name, ours, theirs


def is_comparable(key: tuple[str, str], ours: Effect, theirs: Effect) -> bool:
    # A dump cannot tell where Intel's tables end, so only the entries that a kernel uses count.
    if key[1].startswith(TABLE_ENTRIES):
        return key in ours and ours[key].get("type") != NULL_SURFACE
    # A driver that has no need of a command has no need of the flushes before it.
    return not key[1].startswith(FLUSHES) or (key in ours and key in theirs)


def fields_of(ours: Effect, theirs: Effect) -> Iterator[tuple[str, str, int, int]]:
    """The place, ITEM.field and both values of each field that either side sets. A flush's field says whose it is."""
    for key in sorted({*ours, *theirs}):
        if not is_comparable(key, ours, theirs):
            continue
        place, item = key
        our_fields, their_fields = ours.get(key, {}), theirs.get(key, {})
        for field in sorted(our_fields if item == "SAMPLER8X8_STATE" else {*our_fields, *their_fields}):
            owner = "" if not item.startswith(FLUSHES) else "our " if field in our_fields else "their "
            yield place, f"{item}.{owner}{field}", our_fields.get(field, 0), their_fields.get(field, 0)


def report(number: int, name: str, complaints: list[str]) -> bool:
    print(*(f"# {complaint}" for complaint in complaints), f"{'not ' * bool(complaints)}ok {number} - {name}", sep="\n")
    return bool(complaints)


def main() -> bool:
    run(CMRT, "extract", "libmfxhw64.so.1", "corpus")
    cases = [(f"{platform} {task}", ours, theirs) for platform in PLATFORMS
             for task, ours, theirs in (*cm_tasks(platform), *opencl_tasks(platform))]
    unused, failed, all_fields, all_differing = set(KNOWN), False, 0, 0
    print(f"1..{len(cases) + 1}")
    for number, (name, ours, theirs) in enumerate(cases, 1):
        known = [known for known in KNOWN + OCCASIONAL if re.search(known[0], name)]
        fields = list(fields_of(ours, theirs))
        differing = [field for field in fields if field[2] != field[3]]
        unknown = []
        for place, field, our_value, their_value in differing:
            reasons = {reason for reason in known if re.fullmatch(reason[1], field)}
            unused -= reasons
            if not reasons:
                unknown.append(f"{place}, {field}: ours {our_value:#x}, Intel's {their_value:#x}")
        failed |= report(number, f"{name}: {len(fields)} fields, {len(differing)} differ", unknown)
        all_fields += len(fields)
        all_differing += len(differing)
    print(f"# {len(cases)} tasks, {all_fields} fields, {all_differing} differ, for {len(KNOWN + OCCASIONAL)} reasons")
    return report(len(cases) + 1, "every known difference occurs", [str(known) for known in unused]) or failed


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    sys.exit(main())
