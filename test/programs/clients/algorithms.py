"""One of pyopencl's parallel algorithms, against NumPy.

    algorithms.py CASE
"""
import sys

import numpy as np
import pyopencl as cl
from answer import report
from pyopencl import algorithm, array, bitonic_sort, clmath, elementwise, scan

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
generator = np.random.default_rng(1)
# Several work-groups, the last of them not full.
INTEGERS = generator.integers(-1000, 1000, 3001, np.int32)
FLOATS = generator.uniform(0.1, 8, 3001).astype(np.float32)


def upload(values):
    return array.to_device(queue, values)


def hashed():
    words = INTEGERS.astype(np.uint64)
    values = upload(words)
    elementwise.ElementwiseKernel(context, "ulong *a", "a[i] = (a[i] * 0x9e3779b97f4a7c15 >> 7) % 1000003")(values)
    return values.get(), (words * np.uint64(0x9e3779b97f4a7c15) >> np.uint64(7)) % np.uint64(1000003)


def functions():
    return (clmath.sin(upload(FLOATS)).get(), clmath.log(upload(FLOATS)).get()), (np.sin(FLOATS), np.log(FLOATS)), 1e-6


def gather():
    order = generator.permutation(len(FLOATS)).astype(np.int32)
    return array.take(upload(FLOATS), upload(order)).get(), FLOATS[order]


def prefix_sum():
    kernel = scan.InclusiveScanKernel(context, np.int32, "a + b", neutral="0")
    return kernel(upload(INTEGERS)).get(), np.cumsum(INTEGERS)


def copy_if():
    kept, count, _ = algorithm.copy_if(upload(INTEGERS), "ary[i] > 300")
    return kept.get()[:count.get()], INTEGERS[INTEGERS > 300]


def radix_sort():
    keys = INTEGERS & 255
    sort = algorithm.RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    (result,), _ = sort(upload(keys), key_bits=8)
    return result.get(), np.sort(keys)


def bitonic():
    return bitonic_sort.BitonicSort(context)(upload(FLOATS[:256]))[0].get(), np.sort(FLOATS[:256])


# Each gives the result, the reference, and perhaps a tolerance.
CASES = {
    "elementwise": hashed,
    "math": functions,
    "take": gather,
    "dot": lambda: (array.dot(upload(INTEGERS), upload(INTEGERS[::-1].copy())).get(), INTEGERS @ INTEGERS[::-1]),
    "max": lambda: (array.max(upload(FLOATS)).get(), FLOATS.max()),
    "scan": prefix_sum,
    "copy-if": copy_if,
    "radix-sort": radix_sort,
    "bitonic-sort": bitonic,
}
report(*CASES[sys.argv[1]]())
