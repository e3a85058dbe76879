"""One function of OpenCV through its transparent API, against the same call on the CPU.

    opencv.py CASE
"""
import os
import sys
from pathlib import Path

import cv2
import numpy as np
from answer import report

generator = np.random.default_rng(1)
NOISE = generator.integers(0, 256, (48, 72, 3), np.uint8)
GRAY, OTHER = NOISE[..., 0].copy(), NOISE[..., 1].copy()
SMOOTH = cv2.normalize(cv2.GaussianBlur(GRAY, (0, 0), 2), None, 0, 255, cv2.NORM_MINMAX)
MOVED = np.roll(SMOOTH, (1, 2), (0, 1))
FLOATS = GRAY.astype(np.float32) / 255
TURN = cv2.getRotationMatrix2D((30, 20), 20, 0.9)
CORNERS = np.float32([[[x, y]] for x in (24, 36, 48) for y in (18, 30)])

# The call, its array arguments, and the tolerance. Where that is not 0, the two paths round differently.
CASES = {
    "add-weighted": (lambda a, b: cv2.addWeighted(a, 0.25, b, 0.5, 3), (GRAY, OTHER), 0),
    "absdiff": (cv2.absdiff, (GRAY, OTHER), 0),
    "exp": (cv2.exp, (FLOATS,), 1e-5),
    "min-max": (lambda a: cv2.minMaxLoc(a)[:2], (FLOATS * SMOOTH,), 0),
    "sum": (cv2.sumElems, (NOISE,), 0),
    "transpose": (cv2.transpose, (NOISE,), 0),
    "gemm": (lambda a, b, c: cv2.gemm(a, b, 1, c, 2), (FLOATS, FLOATS.T.copy(), FLOATS[:, :48].copy()), 1e-4),
    "dft": (lambda a: cv2.dft(a, flags=cv2.DFT_COMPLEX_OUTPUT), (FLOATS,), 1e-3),
    "to-hsv": (lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2HSV), (NOISE,), 0),
    "from-nv12": (lambda a: cv2.cvtColor(a, cv2.COLOR_YUV2BGR_NV12), (GRAY,), 1),
    "resize-linear": (lambda a: cv2.resize(a, (100, 60)), (NOISE,), 1),
    "resize-area": (lambda a: cv2.resize(a, (30, 20), interpolation=cv2.INTER_AREA), (GRAY,), 1),
    "warp-affine": (lambda a: cv2.warpAffine(a, TURN, (64, 48)), (SMOOTH,), 2),
    "gaussian": (lambda a: cv2.GaussianBlur(a, (7, 7), 1.5), (GRAY,), 1),
    "box": (lambda a: cv2.blur(a, (3, 3)), (GRAY[:, :64].copy(),), 1),
    "sobel": (lambda a: cv2.Sobel(a, cv2.CV_16S, 1, 0), (GRAY,), 0),
    "median": (lambda a: cv2.medianBlur(a, 5), (GRAY,), 0),
    "bilateral": (lambda a: cv2.bilateralFilter(a, 5, 40, 2), (GRAY,), 1),
    "erode": (lambda a: cv2.erode(a, np.ones((3, 5), np.uint8)), (GRAY,), 0),
    "pyramid": (cv2.pyrDown, (GRAY,), 1),
    "canny": (lambda a: cv2.Canny(a, 60, 120), (SMOOTH,), 0),
    "equalize": (cv2.equalizeHist, (SMOOTH,), 0),
    "clahe": (lambda a: cv2.createCLAHE(2, (2, 2)).apply(a), (SMOOTH,), 1),
    "integral": (cv2.integral, (GRAY,), 0),
    "harris": (lambda a: cv2.cornerHarris(a, 3, 3, 0.04), (GRAY,), 1e-6),
    "match-template": (lambda a, b: cv2.matchTemplate(a, b, cv2.TM_CCORR), (FLOATS, FLOATS[8:16, 20:28].copy()), 1e-3),
    "optical-flow": (lambda a, b, points: cv2.calcOpticalFlowPyrLK(a, b, points, None, winSize=(11, 11), maxLevel=1)[0],
                     (SMOOTH, MOVED, CORNERS), 0.05),
}


def kernels_started():
    cv2.ocl.finish()
    return Path(os.environ["CM_DUMP_BATCH"]).read_text().count("GPGPU_WALKER")


def on_gpu(call, arrays):
    """OpenCV falls back to the CPU without a word, so this also says whether the call itself started a kernel."""
    arguments = [cv2.UMat(array) for array in arrays]
    before = kernels_started()
    result = call(*arguments)
    used_gpu = kernels_started() > before
    return result.get() if isinstance(result, cv2.UMat) else result, used_gpu


def main():
    call, arrays, tolerance = CASES[sys.argv[1]]
    if not cv2.ocl.useOpenCL():
        sys.exit("OpenCV found no GPU")
    # The control: medianBlur has kernels only up to size 5.
    if on_gpu(lambda a: cv2.medianBlur(a, 7), [GRAY])[1]:
        sys.exit("a fallback to the CPU cannot be told from a kernel")
    got, used_gpu = on_gpu(call, arrays)
    if not used_gpu:
        sys.exit("OpenCV fell back to the CPU")
    cv2.ocl.setUseOpenCL(False)
    report(got, call(*arrays), tolerance)


main()
