"""FFmpeg's OpenCL filters on Intel's driver, against a software filter that computes the same, or else against PoCL."""
import shutil

from harness import HERE, Run, intel_opencl, pocl
from pictures import EXACT, ROUNDING, Clip, Tolerance, grainy, noise, pale, shaky, translucent
from video import Api, Filter, ffmpeg, filter_case, software_reference

OPENCL = Api("opencl=gpu:0.0")
POCL = None

PLANAR = Clip(noise, "yuv420p", 70, 38)
GRAINY = PLANAR.but(pattern=grainy)
RGBA = PLANAR.but(format="rgba")
HDR = Clip(pale, "p010le", 64, 32, tags="range=tv:colorspace=bt2020nc:color_primaries=bt2020:color_trc=smpte2084")
FADING = RGBA.but(frames=4)
FADING_IN = FADING.but(pattern=translucent)
FADE = "duration=0.16:offset=0"
PROGRAM = "program_opencl=source=filters.cl:kernel="
# PoCL has no images of two channels. On a first frame the OpenCL filter has no statistics yet, and equals this one.
TONEMAP = "tonemap_opencl=format=nv12:matrix=bt709:primaries=bt709:desat=0:peak=10:tonemap="
# Its kernel takes 65535, not 65280, for level 255.
SOFTWARE_TONEMAP = ("format=yuv420p16le,lutyuv=y=val*256/257:u=val*256/257:v=val*256/257,"
                    "zscale=filter=point:chromalin=center:transfer=linear:npl=100,format=gbrpf32le,"
                    "zscale=primaries=bt709,tonemap={}:desat=0:peak=10,"
                    "zscale=transfer=bt709:matrix=bt709:range=tv:chromal=center,format=yuv420p")


# The maps of remap_opencl count in units of 65535 pixels. No position is so near a whole one that rounding decides.
def columns(component: str, x: int, y: int, frame: int) -> float:
    return (0.83 * x + 0.21 * y + 1.105) / 65535


def rows(component: str, x: int, y: int, frame: int) -> float:
    return (0.71 * y + 0.13 * x + 0.605) / 65535


MAPS = [PLANAR.but(pattern=pattern, format="grayf32le") for pattern in (columns, rows)]

FILTERS = [
    Filter("avgblur", "avgblur_opencl=3:sizeY=2", POCL, ROUNDING, PLANAR),
    Filter("boxblur", "boxblur_opencl=2:2:1:1", POCL, ROUNDING, PLANAR),
    Filter("colorkey", "colorkey_opencl=gray:0.25", POCL, EXACT, RGBA),
    Filter("colorkey-blend", "colorkey_opencl=gray:0.2:0.3", POCL, ROUNDING, RGBA),
    Filter("convolution", "convolution_opencl=0m=1 2 1 0 4 -1 3 1 1:0rdiv=1/12:1m=0 -1 0 -1 5 -1 0 -1 0", POCL,
           ROUNDING, PLANAR),
    *(Filter(name, f"{name}_opencl=scale=2:delta=10", POCL, ROUNDING, GRAINY)
      for name in ("sobel", "prewitt", "roberts")),
    Filter("erosion", "erosion_opencl", POCL, EXACT, PLANAR),
    Filter("dilation", "dilation_opencl=coordinates=90", POCL, EXACT, PLANAR),
    Filter("unsharp", "unsharp_opencl=5:5:1.5:3:3:0.5", POCL, ROUNDING, GRAINY),
    # This size's kernel reads past the edges without an addressing mode, so only the middle is defined.
    Filter("unsharp-large", "unsharp_opencl=19:19:1", POCL, ROUNDING, GRAINY.but(width=40, height=32), size=(20, 12),
           then="crop=20:12"),
    Filter("nlmeans", "nlmeans_opencl=s=10:p=3:r=5", POCL, ROUNDING, GRAINY.but(width=48, height=32)),
    Filter("transpose", "transpose_opencl=clock", "transpose=clock", EXACT, PLANAR, size=(38, 70)),
    Filter("transpose-p010", "transpose_opencl=cclock_flip", "transpose=cclock_flip", EXACT,
           PLANAR.but(format="p010le"), size=(38, 70)),
    Filter("pad", "pad_opencl=96:48:10:4:black", "pad=96:48:10:4:black", EXACT, RGBA, size=(96, 48)),
    Filter("overlay", "overlay_opencl=16:8", "overlay=16:8", EXACT, PLANAR, [GRAINY.but(width=32, height=16)]),
    # At any other place, the kernel reads past the edges of the alpha plane.
    Filter("overlay-alpha", "overlay_opencl=0:0", POCL, ROUNDING, PLANAR, [Clip(translucent, "yuva420p", 32, 16)]),
    *(Filter(f"xfade-{name}", f"xfade_opencl={name}:{FADE}", POCL, ROUNDING, FADING, [FADING_IN])
      for name in ("fade", "wipeleft", "slideup")),
    *(Filter(f"tonemap-{name}", TONEMAP + name, SOFTWARE_TONEMAP.format(name), Tolerance(46, 3), HDR, format="nv12")
      for name in ("hable", "mobius")),
    Filter("program", PROGRAM + "negate", "negate", EXACT, RGBA),
    # The sampler's weights have 8 bits.
    Filter("program-linear", PROGRAM + "zoom:size=96x48", POCL, Tolerance(48, 2), RGBA, size=(96, 48)),
    Filter("remap-near", "remap_opencl=near", POCL, EXACT, RGBA, MAPS),
    Filter("remap-linear", "remap_opencl=linear", POCL, Tolerance(48, 2), RGBA, MAPS),
    Filter("source", "hwdownload,format=rgba,nullsink;openclsrc=filters.cl:rings:70x38:rgba,trim=end_frame=2", POCL, ROUNDING,
           RGBA),
    Filter("deshake", "deshake_opencl", POCL, Tolerance(40, 16), Clip(shaky, "yuv420p", 128, 96, 3)),
]


def on_gpu(run: Run, row: Filter) -> None:
    shutil.copy(HERE / "clients/filters.cl", run.folder)
    run.on_node(intel_opencl(run), ffmpeg(row, "got", OPENCL))


def reference(run: Run, row: Filter) -> None:
    if row.software is POCL:
        run.on_host(ffmpeg(row, "expected", OPENCL), pocl(run))
    else:
        software_reference(run, row)


CASES = [filter_case("opencl", row, on_gpu, reference) for row in FILTERS]
