"""Makes raw test clips, and judges a filtered clip against its reference."""
import math
import random
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from harness import Failed, Wrong

# For each of FFmpeg's formats: the bits of a sample, and its planes. A plane is the order of its components in memory,
# the pixels of a row that one such group covers, and the rows.
FORMATS = {
    "grayf32le": (32, [("Y", 1, 1)]),
    "nv12": (8, [("Y", 1, 1), ("UV", 2, 2)]),
    "p010le": (10, [("Y", 1, 1), ("UV", 2, 2)]),
    "yuv420p": (8, [("Y", 1, 1), ("U", 2, 2), ("V", 2, 2)]),
    "yuva420p": (8, [("Y", 1, 1), ("U", 2, 2), ("V", 2, 2), ("A", 1, 1)]),
    "yuyv422": (8, [("YUYV", 2, 1)]),
    "uyvy422": (8, [("UYVY", 2, 1)]),
    "bgra": (8, [("BGRA", 1, 1)]),
    "bgr0": (8, [("BGRX", 1, 1)]),  # X is padding
    "rgba": (8, [("RGBA", 1, 1)]),
}

# A level from 0 to 255 for a component's name, a column and a row in that component's own samples, and a frame.
Pattern = Callable[[str, int, int, int], float]


def waves(component: str, x: int, y: int, frame: int) -> float:
    """Smooth enough that sound scalers agree, and steep enough that a shift by one pixel shows."""
    if component == "A":
        return 255
    across, down, phase = {"Y": (.21, .17, 0), "U": (.13, .19, 1), "V": (.17, .11, 2),
                           "R": (.19, .13, 0), "G": (.16, .21, 1), "B": (.13, .17, 2)}[component]
    return 126 + 50 * math.sin(across * x + phase + frame) + 50 * math.cos(down * y + 2 * phase - frame)


def noise(component: str, x: int, y: int, frame: int) -> float:
    """For filters that have one right answer: no misplaced pixel goes unseen."""
    return 255 if component == "A" else 16 + 219 * _random_levels(component, y, frame)[x]


def grainy(component: str, x: int, y: int, frame: int) -> float:
    return waves(component, x, y, frame) + (noise(component, x, y, frame) - 126) / 12 * (component != "A")


def pale(component: str, x: int, y: int, frame: int) -> float:
    """As HDR, from 1 to 600 nits, and within the gamut of BT.709."""
    swing = waves(component, x, y, frame) - 126
    return 108 + swing * .6 if component == "Y" else 128 + swing * .05


def translucent(component: str, x: int, y: int, frame: int) -> float:
    return min(255, 4 * x + 2 * y) if component == "A" else waves(component, y, x, frame + 2)


def fields(component: str, x: int, y: int, frame: int) -> float:
    """Interlaced: the odd rows show a later moment."""
    return waves(component, x, y, 2 * frame + y % 2)


def shaky(component: str, x: int, y: int, frame: int) -> float:
    """Tiles with corners to track, from a camera that moves."""
    return noise(component, (x + 3 * (frame % 3)) // 12, (y + 2 * (frame % 2)) // 12, 0)


@cache
def _random_levels(component: str, y: int, frame: int) -> list[float]:
    generator = random.Random(f"{component} {y} {frame}")
    return [generator.random() for _ in range(512)]


@dataclass(frozen=True)
class Component:
    name: str
    width: int
    levels: list[float]


@dataclass(frozen=True)
class Clip:
    pattern: Pattern = waves
    format: str = "nv12"
    width: int = 96
    height: int = 64
    frames: int = 1
    tags: str = ""  # options of FFmpeg's setparams

    def but(self, **changes: object) -> "Clip":
        return replace(self, **changes)

    def _layout(self) -> Iterator[tuple[str, int, int, slice]]:
        """Each component's name, width and height, and where its samples lie in a frame."""
        start = 0
        for order, columns, rows in FORMATS[self.format][1]:
            groups, height = self.width // columns, self.height // rows
            end = start + groups * height * len(order)
            for name in dict.fromkeys(order):
                count = order.count(name)
                yield name, groups * count, height, slice(start + order.index(name), end, len(order) // count)
            start = end

    def _blank_frame(self) -> array:
        samples = sum(width * height for _, width, height, _ in self._layout())
        return array({8: "B", 10: "H", 32: "f"}[FORMATS[self.format][0]], [0]) * samples

    def data(self) -> bytes:
        frame, result = self._blank_frame(), b""
        sample = {"B": round, "H": lambda level: round(level * 4) << 6, "f": float}[frame.typecode]
        for number in range(self.frames):
            for name, width, height, where in self._layout():
                frame[where] = array(frame.typecode, (sample(self.pattern(name, x, y, number))
                                                      for y in range(height) for x in range(width)))
            result += frame.tobytes()
        return result

    def components(self, data: bytes) -> list[Component]:
        """Splits any number of frames of this shape."""
        blank = self._blank_frame()
        size, scale = len(blank.tobytes()), 1 << 8 * (blank.itemsize - 1)
        frames = (array(blank.typecode, data[start:start + size]) for start in range(0, len(data), size))
        return [Component(name, width, [sample / scale for sample in frame[where]])
                for frame in frames for name, width, _, where in self._layout() if name != "X"]


@dataclass(frozen=True)
class Tolerance:
    """Holds for each component of each frame, in levels of 8 bits."""
    psnr_db: float
    worst: float

    def allows(self, got: list[Component], expected: list[Component]) -> bool:
        psnr_db, worst, _ = distance(got, expected)
        return psnr_db >= self.psnr_db and worst <= self.worst


EXACT = Tolerance(math.inf, 0)
ROUNDING = Tolerance(48, 1)


def distance(got: list[Component], expected: list[Component]) -> tuple[float, float, str]:
    """The lowest PSNR of a component, the largest error of a sample, and both in words."""
    errors = [[a - b for a, b in zip(ours.levels, theirs.levels)] for ours, theirs in zip(got, expected)]
    squares = [sum(e * e for e in component) / len(component) for component in errors]
    if not max(squares):
        return math.inf, 0, "exact"
    psnr_db = 10 * math.log10(255 ** 2 / max(squares))
    worst = max(max(map(abs, component)) for component in errors)
    return psnr_db, worst, f"{psnr_db:.1f} dB in {got[squares.index(max(squares))].name}, off by at most {worst:g}"


def spoilt(picture: list[Component]) -> Iterator[tuple[str, list[Component]]]:
    """What a faulty GPU might make of a picture. Rows and columns are repeated at the edge, as a sampler would."""
    def shifted(step: Callable[[Component, int], int]) -> list[Component]:
        return [replace(c, levels=[c.levels[step(c, i)] for i in range(len(c.levels))]) for c in picture]

    yield "shifted right", shifted(lambda c, i: i - 1 if i % c.width else i)
    yield "shifted down", shifted(lambda c, i: i - c.width if i >= c.width else i)
    by_name = {c.name: c for c in picture}
    swaps = {"U": "V", "V": "U", "R": "B", "B": "R"}
    if by_name.keys() & swaps:
        yield "with swapped colours", [by_name[swaps[c.name]] if c.name in swaps else c for c in picture]


def judge(shape: Clip, got: bytes, expected: bytes, tolerance: Tolerance, unfiltered: bytes | None) -> str:
    """Also proves each time that the tolerance is tight enough to tell a spoilt picture from the reference."""
    if len(got) != len(expected) or not got:
        raise Wrong(f"{len(got)} bytes in place of {len(expected)}")
    ours, reference = shape.components(got), shape.components(expected)
    controls = list(spoilt(reference))
    if unfiltered:
        controls.append(("unfiltered", shape.components(unfiltered)))
    for how, control in controls:
        if tolerance.allows(control, reference):
            raise Failed(f"the case is too lax: it would pass the picture {how}")
    words = distance(ours, reference)[2]
    if not tolerance.allows(ours, reference):
        raise Wrong(words)
    return words


def judge_sharpening(shape: Clip, got: bytes, expected: bytes, unfiltered: bytes) -> str:
    """No other filter has the hardware's formula. Its change to the luma must go the way of the reference's."""
    if len(got) != len(expected):
        raise Wrong(f"{len(got)} bytes in place of {len(expected)}")
    (luma, *chroma), (sharp, *_), (plain, *plain_chroma) = map(shape.components, (got, expected, unfiltered))
    ours, theirs = ([a - b for a, b in zip(c.levels, plain.levels)] for c in (luma, sharp))
    lengths = math.hypot(*ours) * math.hypot(*theirs)
    correlation = sum(a * b for a, b in zip(ours, theirs)) / lengths if lengths else 0
    words = f"correlation {correlation:.2f} with the reference's change, chroma {distance(chroma, plain_chroma)[2]}"
    if correlation < .7 or not Tolerance(35, 16).allows(chroma, plain_chroma):
        raise Wrong(words)
    return words
