#!/usr/bin/env python3
"""Builds random CM kernels, runs them, and compares their results with a model in Python.

    random_kernels.py CMRT [FIRST_SEED COUNT [PLATFORM...]]

Intel's back end narrows, merges and reorders operations, and gets some mixtures of types wrong. These kernels mix
every integer type, region and operator, and floats whose results are exact, under scalar and SIMD control flow.
A kernel that fails is printed after every statement that does not matter has been taken out.
"""
import os
import random
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

TYPES = {"char": (8, True), "uchar": (8, False), "short": (16, True), "ushort": (16, False),
         "int": (32, True), "uint": (32, False), "int64_t": (64, True), "uint64_t": (64, False)}
NARROW_TYPES = list(TYPES)[:6]
VARIABLES, ELEMENTS, STATEMENTS, KERNELS_PER_FILE = 5, 32, 6, 20
SLOT_BYTES = ELEMENTS * 8
EXTREMES = [0, 1, -1, 2, 127, 128, 255, 32767, -32768, 65535, 2**31 - 1, -2**31]


def limits(type_name):
    bits, signed = TYPES[type_name]
    return (-2**(bits - 1), 2**(bits - 1) - 1) if signed else (0, 2**bits - 1)


def wrap(value, type_name):
    low, high = limits(type_name)
    return (value - low) % (high - low + 1) + low


def clamp(value, type_name):
    low, high = limits(type_name)
    return max(low, min(high, value))


def common(*type_names):
    """C's usual arithmetic conversions."""
    promoted = [name if TYPES[name][0] >= 32 else "int" for name in type_names]
    return max(promoted, key=lambda name: (TYPES[name][0], not TYPES[name][1]))


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def to_float(value):
    return int(struct.unpack("f", struct.pack("f", value))[0])


ARITHMETIC = {"+": lambda a, b: a + b, "-": lambda a, b: a - b, "*": lambda a, b: a * b,
              "&": lambda a, b: a & b, "|": lambda a, b: a | b, "^": lambda a, b: a ^ b}
DIVISIONS = {"/": quotient, "%": lambda a, b: a - quotient(a, b) * b}
SHIFTS = {"<<": lambda a, b: a << b, ">>": lambda a, b: a >> b}
COMPARISONS = {"<": lambda a, b: a < b, ">=": lambda a, b: a >= b, "==": lambda a, b: a == b,
               ">": lambda a, b: a > b, "<=": lambda a, b: a <= b, "!=": lambda a, b: a != b}

# With SAT, each gives the exact result, clamped.
LIBRARY = {"cm_add": lambda a, b: a + b, "cm_mul": lambda a, b: a * b, "cm_avg": lambda a, b: (a + b + 1) >> 1,
           "cm_min": min, "cm_max": max}

PREAMBLE = """#include <cm/cm.h>
template <int N> vector<float, N> pick(vector<ushort, N> mask, vector<float, N> a, vector<float, N> b)
{
    a.merge(a, b, mask);
    return a;
}
"""


class Expression:
    """Its text, its elements' type, and a function from the variables to its elements."""

    def __init__(self, text, type_name, evaluate):
        self.text, self.type, self.evaluate = text, type_name, evaluate

    def __str__(self):
        return self.text


def apply(text, type_name, function, *operands):
    return Expression(text, type_name, lambda state: [
        wrap(function(*lane), type_name) for lane in zip(*(operand.evaluate(state) for operand in operands))])


class Kernel:
    def __init__(self, seed):
        self.name = f"k{seed}"
        self.random = random.Random(seed)
        self.choices = list(TYPES) if self.random.random() < 0.2 else NARROW_TYPES
        self.types = [self.random.choice(self.choices) for _ in range(VARIABLES)]
        self.inputs = [[wrap(self.number(), name) for _ in range(ELEMENTS)] for name in self.types]
        self.statements = [self.statement() for _ in range(STATEMENTS)]

    def number(self):
        return self.random.choice([self.random.choice(EXTREMES), self.random.randint(-20, 20), self.random.getrandbits(64)])

    def region(self, lanes):
        """Returns its variable, its text, and a function from the variables to its elements' indices."""
        variable = self.random.randrange(VARIABLES)
        rows = self.random.choice([1, 1, 2, 4]) if lanes % 4 == 0 and lanes <= 16 else 1
        width, columns = lanes // rows, ELEMENTS // rows
        stride = self.random.choice([step for step in (1, 1, 2, 3, 4) if (width - 1) * step < columns])
        room = columns - (width - 1) * stride
        first, index, at = self.random.randrange(room), self.random.randrange(VARIABLES), self.random.randrange(ELEMENTS)
        mask = 2**(room.bit_length() - 1) - 1 if self.random.random() < 0.15 else 0
        start = f"v{index}({at}) & {mask}" if mask else first
        text = (f"v{variable}.select<{width}, {stride}>({start})" if rows == 1 else
                f"v{variable}.format<{self.types[variable]}, {rows}, {columns}>().select<{rows}, 1, {width}, {stride}>(0, {start})")
        return variable, text, lambda state: [
            (state[index][at] & mask if mask else first) + lane // width * columns + lane % width * stride
            for lane in range(lanes)]

    def leaf(self, lanes, may_be_scalar):
        if may_be_scalar and self.random.random() < 0.4:
            if self.random.random() < 0.3:
                variable, at = self.random.randrange(VARIABLES), self.random.randrange(ELEMENTS)
                return Expression(f"v{variable}({at})", self.types[variable], lambda state: [state[variable][at]] * lanes)
            type_name = self.random.choice(self.choices)
            value = wrap(self.number(), type_name)
            return Expression(f"{type_name}({value % 2**64:#x}ull)", type_name, lambda state: [value] * lanes)
        variable, text, indices = self.region(lanes)
        if self.random.random() < 0.1:
            table = self.random.randrange(VARIABLES)
            return Expression(f"v{table}.iselect({text} & {ELEMENTS - 1})", self.types[table],
                              lambda state: [state[table][state[variable][i] % ELEMENTS] for i in indices(state)])
        return Expression(text, self.types[variable], lambda state: [state[variable][i] for i in indices(state)])

    def expression(self, lanes, depth, may_be_scalar=False):
        if depth == 0 or self.random.random() < 0.15:
            return self.leaf(lanes, may_be_scalar)
        a, b = self.expression(lanes, depth - 1), self.expression(lanes, depth - 1, may_be_scalar=True)
        both, target = common(a.type, b.type), self.random.choice(self.choices)
        is_narrow = TYPES[both][0] == 32

        def converted(function):
            return lambda x, y: function(wrap(x, both), wrap(y, both))

        def operator(table):
            return self.random.choice(list(table.items()))

        kind = self.random.choice(["cast", "cast", "saturate", "float", "floats", "unary", "shift", "compare", "divide",
                                   "library", "library", "arithmetic", "arithmetic", "arithmetic"])
        if kind == "cast":
            return apply(f"vector<{target}, {lanes}>({a})", target, lambda x: x, a)
        if kind == "saturate":
            return apply(f"vector<{target}, {lanes}>({a}, SAT)", target, lambda x: clamp(x, target), a)
        if kind == "float" and is_narrow and target in NARROW_TYPES:
            return apply(f"vector<{target}, {lanes}>(vector<float, {lanes}>({a}), SAT)", target,
                         lambda x: clamp(to_float(x), target), a)
        if kind == "floats":
            value = self.floats(lanes, 2)
            return apply(f"vector<int, {lanes}>({value})", "int", lambda x: x, value)
        if kind == "unary":
            symbol, function = operator({"-": lambda x: -x, "~": lambda x: ~x})
            return apply(f"({symbol}{a})", common(a.type), function, a)
        if kind == "shift":
            symbol, function = operator(SHIFTS)
            return apply(f"({a} {symbol} {b})", common(a.type), lambda x, y: function(x, y % TYPES[common(a.type)][0]), a, b)
        if kind == "compare":
            symbol, function = operator(COMPARISONS)
            return apply(f"({a} {symbol} {b})", "ushort", converted(function), a, b)
        if kind == "divide" and is_narrow:
            # The divisor is neither 0 nor -1.
            symbol, function = operator(DIVISIONS)
            return apply(f"({a} {symbol} (({b} | 2) & ~1))", both, converted(lambda x, y: function(x, (y | 2) & ~1)), a, b)
        if kind == "library" and is_narrow and target in NARROW_TYPES:
            return self.library_call(a, b, target, lanes)
        symbol, function = operator(ARITHMETIC)
        return apply(f"({a} {symbol} {b})", both, function, a, b)

    def floats(self, lanes, depth):
        """Whole numbers, which stay so small that the model can hold them as int."""
        if depth == 0:
            leaf = self.leaf(lanes, may_be_scalar=False)
            return apply(f"vector<float, {lanes}>(vector<int, {lanes}>({leaf} & 15) - 7)", "int", lambda x: (x & 15) - 7, leaf)
        a, b, c = (self.floats(lanes, self.random.randrange(depth)) for _ in range(3))
        symbol, holds = self.random.choice(list(COMPARISONS.items()))
        text, function = self.random.choice([
            (f"pick<{lanes}>({c} {symbol} 0, {a}, {b})", lambda x, y, z: x if holds(z, 0) else y),
            (f"pick<{lanes}>(!({c} {symbol} 0), {a}, {b})", lambda x, y, z: y if holds(z, 0) else x),
            (f"pick<{lanes}>({a} {symbol} {b}, {a}, {b})", lambda x, y, _: x if holds(x, y) else y),
            (f"pick<{lanes}>({a} {symbol} {c}, -{a}, 1.0f)", lambda x, _, z: -x if holds(x, z) else 1),
            (f"({a} * {b} - {c})", lambda x, y, z: x * y - z),
            (f"({c} - cm_abs<float>({a}) * -{b})", lambda x, y, z: z + abs(x) * y),
            (f"cm_min<float>({a}, -{b})", lambda x, y, _: min(x, -y)),
            (f"cm_add<float>({a}, {b}, SAT)", lambda x, y, _: max(0, min(1, x + y))),
        ])
        return apply(text, "int", function, a, b, c)

    def library_call(self, a, b, target, lanes):
        name, function = self.random.choice(list(LIBRARY.items()))
        if name in ("cm_min", "cm_max"):
            b = apply(f"vector<{a.type}, {lanes}>({b})", a.type, lambda x: x, b)
        return apply(f"{name}<{target}>({a}, {b}, SAT)", target, lambda x, y: clamp(function(x, y), target), a, b)

    def assignment(self, lanes):
        """Returns its text, and a function that runs it on the active lanes."""
        variable, text, indices = self.region(lanes)
        value = self.expression(lanes, self.random.randint(1, 3))
        mask = self.expression(lanes, 1) if self.random.random() < 0.2 else None

        def run(state, active):
            chosen = mask.evaluate(state) if mask else [1] * lanes
            for lane, (at, element) in enumerate(zip(indices(state), value.evaluate(state))):
                if active[lane] and chosen[lane] & 1:
                    state[variable][at] = wrap(element, self.types[variable])

        return f"{text}.merge({value}, {mask});" if mask else f"{text} = {value};", run

    def statement(self):
        """Returns its text, and a function that runs it."""
        kind = self.random.choice(["plain"] * 4 + ["if", "loop", "simd_if"])
        lanes = self.random.choice([2, 4, 8, 16, 32] if kind == "simd_if" else [2, 3, 4, 8, 8, 12, 16, 16, 20, 32])
        (first, run_first), (second, run_second) = self.assignment(lanes), self.assignment(lanes)
        variable, at, everywhere = self.random.randrange(VARIABLES), self.random.randrange(ELEMENTS), [True] * lanes
        condition = self.expression(lanes, 2)

        def run_loop(state):
            for _ in range(state[variable][at] & 3):
                run_first(state, everywhere)

        def run_simd_if(state):
            holds = condition.evaluate(state)
            run_first(state, holds)
            run_second(state, [not lane for lane in holds])

        return {
            "plain": (first, lambda state: run_first(state, everywhere)),
            "if": (f"if (v{variable}({at}) & 1) {first} else {second}",
                   lambda state: (run_first if state[variable][at] & 1 else run_second)(state, everywhere)),
            "loop": (f"for (int i = v{variable}({at}) & 3; i; i--) {first}", run_loop),
            "simd_if": (f"SIMD_IF_BEGIN({condition}) {{ {first} }} SIMD_ELSE {{ {second} }} SIMD_IF_END;", run_simd_if),
        }[kind]

    def source(self):
        lines = [f"vector<{name}, {ELEMENTS}> v{i}; read(in, {i * SLOT_BYTES}, v{i});" for i, name in enumerate(self.types)]
        lines += [text for text, _ in self.statements]
        lines += [f"write(out, {i * SLOT_BYTES}, v{i});" for i in range(VARIABLES)]
        return f"_GENX_MAIN_ void {self.name}(SurfaceIndex in, SurfaceIndex out)\n{{\n    " + "\n    ".join(lines) + "\n}\n"

    def pack(self, state):
        return b"".join(b"".join((value % 2**64).to_bytes(8, "little")[:TYPES[name][0] // 8] for value in values)
                        .ljust(SLOT_BYTES, b"\0") for name, values in zip(self.types, state))

    def expected(self):
        state = [list(values) for values in self.inputs]
        for _, run in self.statements:
            run(state)
        return self.pack(state)


def cmrt(*arguments):
    return subprocess.run([CMRT, *arguments], capture_output=True, text=True, check=False)


def find_faults(kernels, platform):
    """Returns what is wrong with each kernel that fails."""
    Path("k.cm").write_text(PREAMBLE + "".join(kernel.source() for kernel in kernels))
    built = cmrt("build", "k.cm", "-o", "k.isa", "--platform", platform)
    if built.returncode and "install-compiler" in built.stderr:
        print(f"1..0 # SKIP {built.stderr.splitlines()[0]}")
        sys.exit(0)
    if built.returncode and len(kernels) == 1:
        return {kernels[0]: built.stderr.strip()}
    if built.returncode:
        half = len(kernels) // 2
        return find_faults(kernels[:half], platform) | find_faults(kernels[half:], platform)

    faults = {}
    for kernel in kernels:
        expected = kernel.expected()
        Path("in").write_bytes(kernel.pack(kernel.inputs))
        ran = cmrt("run", "k.isa", kernel.name, "--device", f"virtual:{platform}", "--threads", "1x1",
                   f"buffer:{len(expected)},in=in", f"buffer:{len(expected)},out=out")
        got = b"" if ran.returncode else Path("out").read_bytes()
        if ran.returncode:
            faults[kernel] = ran.stderr.strip()
        elif got != expected:
            at = next(i for i in range(len(got)) if got[i] != expected[i])
            faults[kernel] = f"v{at // SLOT_BYTES}, byte {at % SLOT_BYTES}: {got[at]:#x}, but the model gives {expected[at]:#x}"
    return faults


def shrink(kernel, platform):
    for statement in list(kernel.statements):
        before = kernel.statements
        kernel.statements = [other for other in before if other is not statement]
        if not find_faults([kernel], platform):
            kernel.statements = before


def main(first, count, platforms):
    batches = [range(seed, min(seed + KERNELS_PER_FILE, first + count)) for seed in range(first, first + count, KERNELS_PER_FILE)]
    for number, seeds in enumerate(batches):
        platform = platforms[number % len(platforms)]
        faults = find_faults([Kernel(seed) for seed in seeds], platform)
        print(f"{'not ok' if faults else 'ok'} {number + 1} seeds {seeds[0]} to {seeds[-1]} on {platform}", flush=True)
        for kernel in faults:
            shrink(kernel, platform)
            report = find_faults([kernel], platform).get(kernel, "it fails only beside other kernels") + "\n" + kernel.source()
            print("".join(f"# {line}\n" for line in report.splitlines()), end="", flush=True)
    print(f"1..{len(batches)}")


if __name__ == "__main__":
    CMRT = os.path.abspath(sys.argv[1])
    os.environ.setdefault("CM_ENGINE", "interp")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(*(int(number) for number in sys.argv[2:4] or (0, 40)), sys.argv[4:] or ["skl", "tgl", "bdw", "icl"])
