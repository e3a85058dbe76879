"""A row of the tables of video filters, and how FFmpeg runs it."""
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness import PLATFORMS, Case, Command, Driver, Run
from pictures import Clip, Tolerance, judge, judge_sharpening

# The default flags of swscale trade accuracy for speed.
SWSCALE = "sws_flags=bicubic+accurate_rnd+full_chroma_int+full_chroma_inp;"
SHARPENS = None


@dataclass(frozen=True)
class Filter:
    name: str
    hardware: str
    software: str | None  # FFmpeg's filters that give the same picture; None for the same OpenCL filter on PoCL
    tolerance: Tolerance | None  # or SHARPENS
    source: Clip = Clip()
    others: Sequence[Clip] = ()  # further inputs
    size: tuple[int, int] | None = None  # of the output, where that differs from the source
    format: str | None = None
    then: str = "null"  # software filters that follow on both sides
    platforms: Sequence[str] = PLATFORMS

    @property
    def inputs(self) -> list[Clip]:
        return [self.source, *self.others]

    @property
    def output(self) -> Clip:
        width, height = self.size or (self.source.width, self.source.height)
        return self.source.but(width=width, height=height, format=self.format or self.source.format)


@dataclass(frozen=True)
class Api:
    """One of FFmpeg's kinds of hardware frame."""
    device: str
    upload: str = "hwupload"


def ffmpeg(row: Filter, output: str, api: Api | None = None) -> Command:
    """Runs the row's hardware filters through the API, or without one its software filters."""
    command = ["ffmpeg", "-v", "warning", "-filter_complex_threads", "1"]
    if api:
        command += ["-init_hw_device", api.device, "-filter_hw_device", "gpu"]
    graph, labels = SWSCALE, ""
    for i, clip in enumerate(row.inputs):
        command += ["-f", "rawvideo", "-pix_fmt", clip.format, "-s", f"{clip.width}x{clip.height}", "-i", f"in{i}"]
        graph += f"[{i}]setparams={clip.tags or 'field_mode=prog'},{api.upload if api else 'null'}[in{i}];"
        labels += f"[in{i}]"
    filters = f"{row.hardware},hwdownload" if api else row.software
    if filters.startswith("["):
        labels = ""  # they name their inputs themselves
    graph += f"{labels}{filters},format={row.output.format},{row.then}"
    return [*command, "-filter_complex", graph, "-fps_mode", "passthrough", "-f", "rawvideo", output]


def software_reference(run: Run, row: Filter) -> None:
    run.on_host(ffmpeg(row, "expected"))


Step = Callable[[Run, Filter], None]
_references: dict[tuple, bytes] = {}


def filter_case(group: str, row: Filter, on_gpu: Step, reference: Step = software_reference) -> Case:
    """The steps read the files in0, in1 and so on. One writes the file `got`, the other `expected`."""
    def check(run: Run) -> str:
        for i, clip in enumerate(row.inputs):
            (run.folder / f"in{i}").write_bytes(clip.data())
        on_gpu(run, row)
        key = (row.software or row.hardware, row.then, row.output, *row.inputs)
        if key not in _references:
            reference(run, row)
            _references[key] = (run.folder / "expected").read_bytes()
        (run.folder / "expected").write_bytes(_references[key])
        got, source = (run.folder / "got").read_bytes(), (run.folder / "in0").read_bytes()
        if row.tolerance is SHARPENS:
            return judge_sharpening(row.output, got, _references[key], source)
        return judge(row.output, got, _references[key], row.tolerance, source if row.output == row.source else None)

    return Case(f"{group}/{row.name}", check, row.platforms)


def ffmpeg_cases(group: str, driver: Callable[[Run], Driver], api: Api, rows: Sequence[Filter]) -> list[Case]:
    def on_gpu(run: Run, row: Filter) -> None:
        run.on_node(driver(run), ffmpeg(row, "got", api))

    return [filter_case(group, row, on_gpu) for row in rows]
