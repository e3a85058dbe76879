"""One routine of CLBlast, through its C interface, against NumPy.

    blas.py CASE
"""
import ctypes
import sys
from ctypes import c_float, c_int, c_size_t, c_void_p

import numpy as np
import pyopencl as cl
from answer import report
from pyopencl import array

ROW_MAJOR, PLAIN, TRANSPOSED = c_int(101), c_int(111), c_int(112)  # from clblast_c.h

clblast = ctypes.CDLL("libclblast.so.1")
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
generator = np.random.default_rng(1)
# Small whole numbers, whose sums are exact in any order.
M, N, K = 37, 29, 45
A, B, C, X, Y = (generator.integers(-9, 10, shape).astype(np.float32) for shape in ((M, K), (K, N), (M, N), 999, 999))


def call(routine, *arguments, result):
    """An array stands for its buffer and the offset 0. Returns what the routine left in the array `result`."""
    buffers = {id(a): array.to_device(queue, a) for a in arguments if isinstance(a, np.ndarray)}
    values = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            values += [c_void_p(buffers[id(argument)].data.int_ptr), c_size_t(0)]
        else:
            values.append({int: c_size_t, float: c_float}.get(type(argument), lambda typed: typed)(argument))
    status = getattr(clblast, "CLBlast" + routine)(*values, ctypes.byref(c_void_p(queue.int_ptr)), None)
    if status:
        sys.exit(f"{routine} returned {status}")
    return buffers[id(result)].get()


SCALAR = np.zeros(1, np.float32)
TARGET = np.zeros((K, M), np.float32)
CASES = {
    "axpy": lambda: (call("Saxpy", len(X), 3.0, X, 1, Y, 1, result=Y), 3 * X + Y),
    "dot": lambda: (call("Sdot", len(X), SCALAR, X, 1, Y, 1, result=SCALAR)[0], X @ Y),
    "gemv": lambda: (call("Sgemv", ROW_MAJOR, PLAIN, M, K, 2.0, A, K, X, 1, 1.0, Y, 1, result=Y)[:M],
                     2 * A @ X[:K] + Y[:M]),
    "transpose": lambda: (call("Somatcopy", ROW_MAJOR, TRANSPOSED, M, K, 2.0, A, K, TARGET, M, result=TARGET), 2 * A.T),
    "gemm": lambda: (call("Sgemm", ROW_MAJOR, PLAIN, PLAIN, M, N, K, 2.0, A, K, B, N, 3.0, C, N, result=C),
                     2 * A @ B + 3 * C),
}
report(*CASES[sys.argv[1]]())
