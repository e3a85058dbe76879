"""The VA-API drivers, through FFmpeg's VA-API and QSV filters and GStreamer's va elements."""
from dataclasses import replace

from harness import NODE, Missing, Run, i965, ihd, media_sdk, onevpl
from pictures import EXACT, Clip, Tolerance, fields, grainy, noise, translucent
from video import SHARPENS, Api, Filter, ffmpeg_cases, filter_case

NOISE = Clip(noise)
GRAINY = Clip(grainy)
# iHD chooses the matrix by the primaries.
BT601 = Clip(tags="range=tv:colorspace=bt470bg:color_primaries=bt470bg")
BT709 = Clip(tags="range=tv:colorspace=bt709:color_primaries=bt709")
FULL_RANGE = Clip(tags="range=pc:colorspace=bt470bg:color_primaries=bt470bg")
BGRA = Clip(format="bgra")
HDR = Clip(format="p010le", tags="range=tv:colorspace=bt2020nc:color_primaries=bt2020:color_trc=smpte2084")
TOP_FIRST = Clip(fields, frames=3, tags="field_mode=tff")
BOTTOM_FIRST = Clip(fields, frames=3, tags="field_mode=bff")
LOGO = BT601.but(pattern=translucent, width=48, height=32)
BGRA_LOGO = Clip(format="bgra", width=64, height=32)

# Scalers differ in their taps, and conversions in where they site the chroma and how they interpolate it.
SCALED = Tolerance(39, 8)
CONVERTED = Tolerance(35, 10)
ARITHMETIC = Tolerance(43, 3)
INTERPOLATED = Tolerance(36, 20)

# FFmpeg's names for the turns and flips, and GStreamer's; the software filters; the size of the result.
TURNS = [
    ("clock", "90r", "transpose=clock", (64, 96)),
    ("cclock", "90l", "transpose=cclock", (64, 96)),
    ("clock_flip", "ur-ll", "transpose=clock_flip", (64, 96)),
    ("cclock_flip", "ul-lr", "transpose=cclock_flip", (64, 96)),
    ("reversal", "180", "hflip,vflip", None),
    ("hflip", "horiz", "hflip", None),
    ("vflip", "vert", "vflip", None),
]
BOB = "estdif=mode=field:rslope=1:redge=0"
BOB_FRAMES = "estdif=mode=frame:rslope=1:redge=0"
# VA-API's colour balance, in the terms of FFmpeg's filters.
BRIGHTER = "lutyuv=y=val+15"
MORE_CONTRAST = "lutyuv=y=(val-16)*1.1+16:u=(val-128)*1.1+128:v=(val-128)*1.1+128"
HALF_OVERLAY = "[in1]format=yuva420p,lut=a=128[logo];[in0][logo]overlay=16:8"

SCALING = [
    Filter("scale-down", "scale_vaapi=64:48", "scale=64:48", SCALED, size=(64, 48)),
    Filter("scale-up", "scale_vaapi=160:112", "scale=160:112", SCALED, size=(160, 112)),
    Filter("scale-ragged", "scale_vaapi=86:50", "scale=86:50", SCALED, Clip(width=102, height=70), size=(86, 50)),
    Filter("scale-fast", "scale_vaapi=64:48:mode=fast", "scale=64:48", SCALED, size=(64, 48)),
    Filter("scale-yuv420p", "scale_vaapi=64:48:format=nv12", "scale=64:48", SCALED, Clip(format="yuv420p"),
           size=(64, 48), format="nv12"),
    Filter("crop", "crop=48:32:16:8,scale_vaapi=48:32", "crop=48:32:16:8", EXACT, NOISE, size=(48, 32)),
    Filter("to-yuyv", "scale_vaapi=format=yuyv422", "scale", CONVERTED, format="yuyv422"),
    Filter("from-yuyv", "scale_vaapi=format=nv12", "scale", CONVERTED, Clip(format="yuyv422"), format="nv12"),
    Filter("from-uyvy", "scale_vaapi=format=nv12", "scale", CONVERTED, Clip(format="uyvy422"), format="nv12"),
    Filter("from-bgra", "scale_vaapi=format=nv12:out_range=tv", "scale", CONVERTED, BGRA, format="nv12"),
    Filter("from-bgra-full-range", "scale_vaapi=format=nv12:out_range=pc:out_color_primaries=bt470bg",
           "scale=out_range=pc", CONVERTED, BGRA, format="nv12"),
]
VAAPI = [
    *SCALING,
    Filter("scale-yuyv-to-nv12", "scale_vaapi=70:38:nv12", "scale=70:38", SCALED, Clip(format="yuyv422"), size=(70, 38),
           format="nv12"),
    Filter("scale-quarter", "scale_vaapi=48:32", "scale=48:32", Tolerance(32, 12), Clip(width=192, height=128),
           size=(48, 32)),
    Filter("scale-bgra", "scale_vaapi=64:48", "scale=64:48", SCALED, BGRA, size=(64, 48)),
    Filter("scale-small-bgra", "scale_vaapi=64:48", "scale=64:48", SCALED, BGRA.but(width=48, height=32),
           size=(64, 48)),
    Filter("scale-yuyv", "scale_vaapi=64:48", "scale=64:48", SCALED, Clip(format="yuyv422"), size=(64, 48)),
    Filter("scale-p010", "scale_vaapi=64:48", "scale=64:48", SCALED, Clip(format="p010le"), size=(64, 48),
           platforms=("icl", "tgl")),
    Filter("to-p010", "scale_vaapi=format=p010le", "scale", ARITHMETIC, NOISE, format="p010le",
           platforms=("skl", "icl", "tgl")),
    Filter("from-p010", "scale_vaapi=format=nv12", "scale", ARITHMETIC, Clip(format="p010le"), format="nv12",
           platforms=("icl", "tgl")),
    Filter("to-yuv420p", "scale_vaapi=format=yuv420p", "scale", CONVERTED, format="yuv420p"),
    Filter("to-bgra", "scale_vaapi=format=bgra:out_range=pc", "scale", CONVERTED, BT601, format="bgra"),
    Filter("to-bgra-bt709", "scale_vaapi=format=bgra:out_range=pc", "scale", CONVERTED, BT709, format="bgra"),
    Filter("to-bgra-full-range", "scale_vaapi=format=bgra:out_range=pc", "scale", CONVERTED, FULL_RANGE, format="bgra"),
    Filter("to-full-range", "scale_vaapi=out_range=pc", "scale=out_range=pc", ARITHMETIC, BT601),
    Filter("brightness", "procamp_vaapi=b=15", BRIGHTER, ARITHMETIC),
    Filter("contrast", "procamp_vaapi=c=1.1", MORE_CONTRAST, ARITHMETIC),
    Filter("hue", "procamp_vaapi=h=20:s=0.7", "hue=h=-20:s=0.7", ARITHMETIC),
    *(Filter(f"transpose-{turn}", f"transpose_vaapi={turn}", software, EXACT, NOISE, size=size)
      for turn, _, software, size in TURNS),
    Filter("transpose-bgra", "transpose_vaapi=clock", "transpose=clock", EXACT, Clip(noise, "bgra", 70, 38),
           size=(38, 70)),
    Filter("bob", "deinterlace_vaapi=bob", BOB_FRAMES, INTERPOLATED, TOP_FIRST),
    Filter("bob-fields", "deinterlace_vaapi=bob:field", BOB, INTERPOLATED, TOP_FIRST),
    Filter("bob-bottom-first", "deinterlace_vaapi=bob:field", BOB, INTERPOLATED, BOTTOM_FIRST),
    Filter("deinterlace-default", "deinterlace_vaapi", BOB_FRAMES, INTERPOLATED, TOP_FIRST),
    Filter("overlay", "overlay_vaapi=16:8:alpha=1", "overlay=16:8", ARITHMETIC, BT601, [LOGO]),
    Filter("overlay-alpha", "overlay_vaapi=16:8:alpha=0.5", HALF_OVERLAY, ARITHMETIC, BT601, [LOGO]),
    Filter("overlay-bgra", "overlay_vaapi=16:8:alpha=0.5", HALF_OVERLAY, CONVERTED, others=[BGRA_LOGO]),
    Filter("sharpness", "sharpness_vaapi=44", "unsharp", SHARPENS, GRAINY),
    Filter("denoise", "denoise_vaapi=32", "hqdn3d=12:9", SCALED, GRAINY),
    Filter("tonemap", "tonemap_vaapi=format=nv12", "scale", CONVERTED, HDR, format="nv12", platforms=("tgl",)),
]
I965 = [
    *SCALING,
    Filter("to-bgr0", "scale_vaapi=format=bgr0:out_range=pc", "scale", CONVERTED, BT601, format="bgr0"),
    Filter("sharpness", "sharpness_vaapi=44", "unsharp", SHARPENS, GRAINY),
]

QSV = [
    Filter("scale-down", "scale_qsv=64:48", "scale=64:48", SCALED, size=(64, 48)),
    Filter("scale-up-hq", "scale_qsv=160:112:mode=hq", "scale=160:112", SCALED, size=(160, 112)),
    Filter("scale-low-power", "scale_qsv=64:48:mode=low_power", "scale=64:48", SCALED, size=(64, 48)),
    Filter("vpp-scale", "vpp_qsv=w=128:h=80", "scale=128:80", SCALED, size=(128, 80)),
    Filter("vpp-crop", "vpp_qsv=cw=48:ch=32:cx=16:cy=8", "crop=48:32:16:8", EXACT, NOISE, size=(48, 32)),
    Filter("vpp-to-bgra", "vpp_qsv=format=bgra", "scale", CONVERTED, BT601, format="bgra"),
    Filter("vpp-from-yuyv", "vpp_qsv=format=nv12", "scale", CONVERTED, Clip(format="yuyv422"), format="nv12"),
    Filter("vpp-brightness", "vpp_qsv=procamp=1:brightness=15", BRIGHTER, ARITHMETIC),
    Filter("vpp-hue", "vpp_qsv=procamp=1:hue=20:saturation=0.7", "hue=h=-20:s=0.7", ARITHMETIC),
    *(Filter(f"vpp-{turn}", f"vpp_qsv=transpose={turn}", software, EXACT, NOISE, size=size)
      for turn, _, software, size in TURNS if turn in ("clock", "reversal", "hflip")),
    Filter("vpp-bob", "vpp_qsv=deinterlace=bob", BOB_FRAMES, INTERPOLATED, TOP_FIRST),
    Filter("vpp-detail", "vpp_qsv=detail=70", "unsharp", SHARPENS, GRAINY),
    Filter("vpp-denoise", "vpp_qsv=denoise=50", "hqdn3d=12:9", SCALED, GRAINY, platforms=("tgl",)),
    # This filter gives one field too few. In advanced mode Media SDK expects VEBOX's delay of a field, and the driver
    # falls back to bob, which has none. So there it is the second field that is missing, not the last.
    Filter("deinterlace-bob", "deinterlace_qsv=bob", f"{BOB},trim=end_frame=5", INTERPOLATED, TOP_FIRST),
    Filter("deinterlace-advanced", "deinterlace_qsv=advanced", f"{BOB},select=n-1", INTERPOLATED, TOP_FIRST),
    Filter("overlay", "overlay_qsv=16:8", "overlay=16:8", ARITHMETIC, BT601, [LOGO]),
    Filter("overlay-bgra", "overlay_qsv=16:8", "overlay=16:8", CONVERTED, BT601, [BGRA_LOGO.but(pattern=translucent)]),
    Filter("overlay-alpha", "overlay_qsv=16:8:alpha=128", HALF_OVERLAY, ARITHMETIC, BT601, [LOGO]),
]

GSTREAMER = [
    Filter("scale", "vapostproc", "scale=64:48", SCALED, size=(64, 48)),
    Filter("borders", "vapostproc add-borders=true", "pad=160:64:32:0", ARITHMETIC, size=(160, 64)),
    Filter("crop", "vapostproc ! video/x-raw(memory:VAMemory) ! videocrop left=16 right=32 top=8 bottom=24 ! "
           "vapostproc", "crop=48:32:16:8,scale=96:64", SCALED),
    Filter("to-bgra", "vapostproc", "scale", CONVERTED, BT601, format="bgra"),
    Filter("from-rgba", "vapostproc", "scale", CONVERTED, Clip(format="rgba"), format="nv12"),
    Filter("from-i420", "vapostproc", "scale", CONVERTED, Clip(format="yuv420p"), format="nv12"),
    Filter("to-i420", "vapostproc", "scale", CONVERTED, format="yuv420p"),
    Filter("balance", "vapostproc brightness=15", BRIGHTER, ARITHMETIC),
    *(Filter(f"direction-{turn}", f"vapostproc video-direction={turn}", software, EXACT, NOISE, size=size)
      for _, turn, software, size in TURNS if turn in ("90r", "ul-lr", "horiz")),
    Filter("sharpen", "vapostproc sharpen=64", "unsharp", SHARPENS, GRAINY, platforms=("bdw", "skl", "icl")),
    # The conversion also takes the padding off the rows.
    Filter("deinterlace", "vadeinterlace method=bob ! vapostproc", BOB, INTERPOLATED, TOP_FIRST, format="yuv420p"),
    Filter("compositor", "vacompositor name=mix sink_1::xpos=16 sink_1::ypos=8", "overlay=16:8", ARITHMETIC, BT601,
           [LOGO]),
]
GSTREAMER_FORMATS = {"nv12": "NV12", "yuv420p": "I420", "bgra": "BGRA", "rgba": "RGBA"}


def gstreamer(run: Run, row: Filter) -> None:
    def caps(clip: Clip) -> str:
        colorimetry = "sRGB" if clip.format in ("bgra", "rgba") else "bt601"
        return (f"video/x-raw,format={GSTREAMER_FORMATS[clip.format]},width={clip.width},height={clip.height},"
                f"colorimetry={colorimetry}")

    def source(i: int, clip: Clip) -> str:
        interlacing = "interlaced=true top-field-first=true" if clip.pattern is fields else ""
        return (f"filesrc location=in{i} ! rawvideoparse format={GSTREAMER_FORMATS[clip.format].lower()} "
                f"width={clip.width} height={clip.height} {interlacing} ! capssetter caps={caps(clip)}")

    square = ",pixel-aspect-ratio=1/1" if "add-borders" in row.hardware else ""
    pipeline = f"{source(0, row.source)} ! {row.hardware} ! {caps(row.output)}{square} ! filesink location=got"
    pipeline += "".join(f" {source(i, clip)} ! mix." for i, clip in enumerate(row.others, 1))
    # The va plugin's elements depend on the GPU. A registry of the few plugins in use is quick to make for each.
    plugins = run.folder / "plugins"
    plugins.mkdir()
    for name in ("coreelements", "rawparse", "debug", "videocrop", "va"):
        plugin = run.system_libdir / f"gstreamer-1.0/libgst{name}.so"
        if not plugin.exists():
            raise Missing(f"GStreamer's plugin {name} is not installed")
        (plugins / plugin.name).symlink_to(plugin)
    run.on_node(ihd(run), ["gst-launch-1.0", "-q", *pipeline.split()],
                {"GST_REGISTRY": str(run.folder / "registry"), "GST_PLUGIN_SYSTEM_PATH": str(plugins),
                 "GST_PLUGIN_PATH": "", "GST_REGISTRY_FORK": "no"})


VAAPI_FRAMES = Api(f"vaapi=gpu:{NODE}")
QSV_FRAMES = Api(f"qsv=gpu:hw_any,child_device={NODE}", "hwupload=extra_hw_frames=16")
CASES = [
    *ffmpeg_cases("vaapi", ihd, VAAPI_FRAMES, VAAPI),
    *ffmpeg_cases("i965", i965, VAAPI_FRAMES, [replace(row, platforms=("bdw", "skl")) for row in I965]),
    *ffmpeg_cases("qsv", media_sdk, QSV_FRAMES, QSV),
    *ffmpeg_cases("onevpl", onevpl, QSV_FRAMES, [replace(row, platforms=("tgl",)) for row in QSV]),
    *(filter_case("gstreamer", row, gstreamer) for row in GSTREAMER),
]
