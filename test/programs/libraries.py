"""Compute libraries on Intel's OpenCL and Level Zero drivers. Each is driven by a client, which has its own table of
cases, runs the one that it is given, and prints `right: DISTANCE` or `wrong: DISTANCE`."""
import re
from collections.abc import Callable, Sequence
from functools import partial

from harness import HERE, PLATFORMS, Case, Failed, Missing, Run, Wrong, intel_opencl, require_file
from pictures import Clip, noise, waves

CLIENTS = HERE / "clients"
DEBIAN_PYTHON = "/usr/bin/python3"  # the one that sees the packages python3-*
X264_TOLERANCE_QP = 0.5


def client_cases(group: str, source: str, start: Callable[[str, Run], str],
                 platforms: Sequence[str] = PLATFORMS) -> list[Case]:
    def check(name: str, run: Run) -> str:
        answer = re.search(r"^(right|wrong): (.*)", start(name, run), re.M)
        if not answer:
            raise Failed(f"{source} gave no answer")
        if answer[1] == "wrong":
            raise Wrong(answer[2])
        return answer[2]

    # From the text, so that the cases can be listed where the client cannot run.
    names = re.findall(r'^    \{?"([a-z0-9-]+)"[:,] ', (CLIENTS / source).read_text(), re.M)
    return [Case(f"{group}/{name}", partial(check, name), platforms) for name in names]


def python_cases(group: str, source: str, modules: dict[str, str], libraries: dict[str, str]) -> list[Case]:
    """The last two name what the client needs, each with its package."""
    def start(name: str, run: Run) -> str:
        for module, package in modules.items():
            try:
                run.on_host([DEBIAN_PYTHON, "-c", f"import importlib.util as u; assert u.find_spec('{module}')"])
            except Failed:
                raise Missing(f"{package} is not installed") from None
        for library, package in libraries.items():
            require_file(run.system_libdir / library, package)
        # The driver's cache does for all.
        environment = {"OPENCV_OPENCL_CACHE_ENABLE": "0", "PYOPENCL_NO_CACHE": "1", "OPENBLAS_NUM_THREADS": "1"}
        return run.on_node(intel_opencl(run), [DEBIAN_PYTHON, "-B", CLIENTS / source, name], environment)

    return client_cases(group, source, start)


def level_zero(name: str, run: Run) -> str:
    client = run.build / "test/programs/level_zero"
    require_file(client, "libze-dev")
    require_file(run.system_libdir / "libze_intel_gpu.so.1", "Intel's Level Zero driver")
    run.on_host(["ocloc", "compile", "-q", "-device", "tgllp", "-spv_only", "-file", CLIENTS / "level_zero.cl",
                 "-output", "kernel", "-output_no_suffix"])
    return run.on_node(intel_opencl(run), [client, name, "kernel.spv"])


def scene_cut(component: str, x: int, y: int, frame: int) -> float:
    """A pan over waves, and then one over tiles."""
    if frame < 4:
        return waves(component, x + 3 * frame, y + frame, 0)
    return noise(component, (x + 2 * frame) // 6, y // 6, 0)


def x264(run: Run) -> str:
    """The look-ahead chooses each frame's type and each macroblock's quantiser. Its search on the CPU is not the same,
    so the results are only close. PoCL is no witness: the kernels share local memory without barriers."""
    clip = Clip(scene_cut, "yuv420p", 128, 96, 7)
    (run.folder / "in").write_bytes(clip.data())

    def encode(option: str) -> list[str]:
        return (f"ffmpeg -v debug -f rawvideo -s {clip.width}x{clip.height} -i in -c:v libx264 -threads 1 "
                f"-x264-params {option}:bframes=1:min-keyint=2 -f null -").split()

    def frames(log: str) -> tuple[str, list[float]]:
        found = re.findall(r"frame= *\d+ QP=([\d.]+) NAL=\d Slice:(\w)", log)
        return "".join(kind for _, kind in found), [float(qp) for qp, _ in found]

    log = run.on_node(intel_opencl(run), encode("opencl=1"))
    if "OpenCL acceleration enabled" not in log:
        raise Failed("x264 fell back to the CPU")
    (types, qps), (cpu_types, cpu_qps) = frames(log), frames(run.on_host(encode("opencl=0")))
    if types != cpu_types or len(types) != clip.frames:
        raise Wrong(f"the frames are {types}, and on the CPU {cpu_types}")
    worst = max(abs(a - b) for a, b in zip(qps, cpu_qps))
    words = f"the frames {types}, their mean quantisers off by at most {worst:.2f}"
    if worst > X264_TOLERANCE_QP:
        raise Wrong(words)
    return words


PYOPENCL = {"pyopencl": "python3-pyopencl", "mako": "python3-mako"}
CASES = [
    *python_cases("opencv", "opencv.py", {"cv2": "python3-opencv"}, {}),
    *python_cases("pyopencl", "algorithms.py", PYOPENCL, {}),
    *python_cases("clblast", "blas.py", PYOPENCL, {"libclblast.so.1": "libclblast1"}),
    Case("x264/look-ahead", x264),
    *client_cases("level-zero", "level_zero.c", level_zero, ("skl", "icl", "tgl")),
]
