"""Runs the kernels of planted.cl or correct.cl through OpenCL, as planted.h says: host.py FILE [KERNEL...]"""

import os
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

ITEMS, GROUP, SIDE = 256, 64, 16


def make_image(context: cl.Context, access: int, channel_type: int) -> cl.Image:
    pixels = np.zeros((SIDE, SIDE, 4), np.int32 if channel_type == cl.channel_type.SIGNED_INT32 else np.uint8)
    image_format = cl.ImageFormat(cl.channel_order.RGBA, channel_type)
    return cl.Image(context, access | cl.mem_flags.COPY_HOST_PTR, image_format, (SIDE, SIDE), hostbuf=pixels)


def run(queue: cl.CommandQueue, kernel: cl.Kernel) -> None:
    context, flags = queue.context, cl.mem_flags
    arguments = [
        cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=np.arange(ITEMS, dtype=np.int32)),
        cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=np.zeros(ITEMS, np.int32)),
        cl.Buffer(context, flags.READ_WRITE, 4 * ITEMS),
        cl.LocalMemory(4 * GROUP),
        cl.LocalMemory(4 * GROUP),
        make_image(context, flags.READ_ONLY, cl.channel_type.UNORM_INT8),
        make_image(context, flags.READ_ONLY, cl.channel_type.SIGNED_INT32),
        make_image(context, flags.WRITE_ONLY, cl.channel_type.UNORM_INT8),
    ]
    kernel.set_args(*arguments[: kernel.num_args])
    cl.enqueue_nd_range_kernel(queue, kernel, (ITEMS,), (GROUP,)).wait()


def main() -> None:
    source = Path(sys.argv[1]).resolve()
    os.chdir(source.parent)
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    program = cl.Program(context, source.read_text()).build("-I .", cache_dir=False)
    queue = cl.CommandQueue(context)
    for kernel in [cl.Kernel(program, name) for name in sys.argv[2:]] or program.all_kernels():
        run(queue, kernel)


if __name__ == "__main__":
    main()
