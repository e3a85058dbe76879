"""What a case is, and how it starts programs: on the node with one of Intel's drivers, or on the host for reference."""
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).absolute().parent
NON_FREE = HERE.parents[1] / "unpacked/bookworm/non-free/usr/lib/x86_64-linux-gnu/dri"
NODE = "/dev/dri/renderD128"
PLATFORMS = ("bdw", "skl", "icl", "tgl")
TIME_LIMIT_S = 900
# The node's messages, and FFmpeg's when Media SDK goes on without a filter that the driver does not list.
COMPLAINT = r"cmrt: .*|Warning .*filter skipped.*"

Command = Sequence[str | Path]
Environment = dict[str, str]


class Missing(Exception):
    """This machine lacks something that the case needs."""


class Failed(Exception):
    """The program or the node reported an error."""


class Wrong(Exception):
    """The result is wrong, and nothing said so."""


@dataclass(frozen=True)
class Driver:
    """How to make a program use one of Intel's drivers."""
    environment: Environment
    wrapper: Command = ()
    harmless: str = "$^"  # matches the node's messages that do not bear on the result


@dataclass(frozen=True)
class Run:
    """One case on one platform."""
    platform: str
    engine: str
    folder: Path  # empty at first, and the programs' working directory
    build: Path
    caches: Path
    system_libdir: Path

    def on_host(self, command: Command, environment: Environment | None = None) -> str:
        """Runs a command without the node, and returns what it printed."""
        status, output = self._execute(command, environment or {})
        if status:
            raise Failed(f"on the host, {command[0]} ended with {status}: {summary(output)}")
        return output

    def on_node(self, driver: Driver, command: Command, environment: Environment | None = None) -> str:
        """The same on the node. The command must start a kernel, so that no fallback to the CPU passes."""
        require_program(command[0])
        batches = self.folder / "batches"
        node = [self.build / "src/cli/cmrt", "node", "--device", f"virtual:{self.platform}", "--engine", self.engine,
                "--jobs", "1", "--timeout", str(TIME_LIMIT_S * 1000), "--"]
        status, output = self._execute([*driver.wrapper, *node, *command],
                                       {**driver.environment, **(environment or {}), "CM_DUMP_BATCH": str(batches)})
        complaints = [line for line in re.findall(COMPLAINT, output) if not re.search(driver.harmless, line)]
        if complaints:
            raise Failed(complaints[0])
        if status:
            raise Failed(f"exit {status}: {summary(output)}")
        if not batches.exists() or not re.search("GPGPU_WALKER|MEDIA_OBJECT", batches.read_text()):
            raise Wrong("no kernel ran")
        return output

    def cache(self, name: str) -> str:
        """A folder that outlasts the suite."""
        (self.caches / name).mkdir(parents=True, exist_ok=True)
        return str(self.caches / name)

    def _execute(self, command: Command, environment: Environment) -> tuple[int, str]:
        require_program(command[0])
        common = {"CM_CACHE_DIR": self.cache("cmrt"), "XDG_CACHE_HOME": self.cache("other"),
                  "XDG_RUNTIME_DIR": str(self.folder), "TMPDIR": str(self.folder), "LIBVA_MESSAGING_LEVEL": "1"}
        with subprocess.Popen(command, cwd=self.folder, env={**os.environ, **common, **environment}, process_group=0,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              errors="replace") as process:
            try:
                output, _ = process.communicate(timeout=TIME_LIMIT_S)
            except subprocess.TimeoutExpired:
                raise Failed(f"{command[0]} did not end within {TIME_LIMIT_S} s") from None
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        with (self.folder / "log").open("a") as log:
            print(environment, *command, "\n" + output, file=log)
        return process.returncode, output


@dataclass(frozen=True)
class Case:
    name: str
    check: Callable[[Run], str]  # returns how close the result is, or raises one of the exceptions above
    platforms: Sequence[str] = PLATFORMS  # where the driver offers the feature


def summary(output: str) -> str:
    lines = output.strip().splitlines()
    return " | ".join(lines if len(lines) <= 3 else [*lines[:2], lines[-1]])


def require_program(name: str | Path) -> None:
    if not shutil.which(name):
        raise Missing(f"{Path(name).name} is not installed")


def require_file(path: Path, package: str) -> None:
    if not path.exists():
        raise Missing(f"{package} is not installed")


def ihd(run: Run) -> Driver:
    """Debian's free build has no video processing before Gen11, because those kernels come without source."""
    if run.platform in ("bdw", "skl"):
        folder, package = NON_FREE, "intel-media-va-driver-non-free"
    else:
        folder, package = run.system_libdir / "dri", "intel-media-va-driver"
    require_file(folder / "iHD_drv_video.so", package)
    return Driver({"LIBVA_DRIVER_NAME": "iHD", "LIBVA_DRIVERS_PATH": str(folder)})


def i965(_: Run) -> Driver:
    require_file(NON_FREE / "i965_drv_video.so", "i965-va-driver-shaders")
    # It clears the target with the copy engine first. The pictures here cover all of the target.
    return Driver({"LIBVA_DRIVER_NAME": "i965", "LIBVA_DRIVERS_PATH": str(NON_FREE)}, harmless="copy engine")


def media_sdk(run: Run) -> Driver:
    require_file(run.system_libdir / "libmfxhw64.so.1", "libmfx1")
    return Driver({**ihd(run).environment, "INTEL_MEDIA_RUNTIME": "MSDK"})


def onevpl(run: Run) -> Driver:
    require_file(run.system_libdir / "libmfx-gen.so.1.2", "libmfx-gen1.2")
    return Driver({**ihd(run).environment, "INTEL_MEDIA_RUNTIME": "ONEVPL"})


def intel_opencl(run: Run) -> Driver:
    wrapper = [HERE.parent / "support/with-intel-opencl", run.platform, run.system_libdir]
    probe = subprocess.run([*wrapper, "true"], capture_output=True, text=True, check=False)
    if probe.returncode:
        raise Missing(probe.stderr.strip())
    # The variable was renamed in later releases.
    return Driver({"cl_cache_dir": run.cache("neo"), "NEO_CACHE_DIR": run.cache("neo")}, wrapper)


def pocl(run: Run) -> Environment:
    require_file(run.system_libdir / "libpocl.so.2", "pocl-opencl-icd")
    return {"OCL_ICD_VENDORS": str(run.system_libdir / "libpocl.so.2"), "POCL_CACHE_DIR": run.cache("pocl")}
