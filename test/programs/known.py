"""The runs that cannot be right, each with its evidence. Any other run that is not right fails the suite."""
from dataclasses import dataclass


@dataclass(frozen=True)
class Known:
    runs: str  # a regular expression for the whole name
    verdict: str  # "refused" or "theirs"
    symptom: str  # a regular expression that the run's error or distance must match, so that no other fault hides here
    evidence: str


KNOWN = [
    Known(r"vaapi/denoise/.*", "refused", "denoising needs the video enhancement engine",
          "iHD denoises only on VEBOX."),
    Known(r"vaapi/sharpness/tgl", "refused", "sharpening needs the video enhancement engine",
          "From Gen12 the sampler has no sharpening filter, which leaves the scaler behind VEBOX."),
    Known(r"vaapi/tonemap/tgl", "refused", "tone mapping needs the video enhancement engine",
          "iHD maps HDR to SDR on VEBOX."),
    Known(r"(qsv|onevpl)/vpp-(denoise|detail)/tgl", "refused", "filter skipped",
          "These need VEBOX too, so the node takes them off libva's list. Media SDK then only warns, as it does on any "
          "GPU that lacks a filter."),

    Known(r"vaapi/overlay/tgl", "theirs", r"^14\.\d dB in Y",
          "The free iHD's kernel PartBlend takes the wrong word of each sum: see docs/node.md."),
    Known(r"(vaapi/(scale|to)-yuv420p|gstreamer/from-i420)/bdw", "theirs", "sets sampler_offset to 4294967280",
          "The kernel that samples three planes never writes the sampler state pointer of its header (r16.3), and "
          "sends the 0xFFFFFFFF of an earlier mask. The virtual GPU refuses that by name."),
    Known(r"vaapi/to-yuv420p/(icl|tgl)", "theirs", r"^12\.\d dB in [UV]",
          "The download swaps U and V, and starts no kernel. FFmpeg reads an I420 surface through a YV12 image, and "
          "Debian's free iHD leaves that conversion out (DdiMedia_GetImage, under _FULL_OPEN_SOURCE). The non-free "
          "build is right, and so is GStreamer, which asks for I420."),
    Known(r"vaapi/scale-small-bgra/.*", "theirs", r"^\d\.\d dB",
          "The upload shears the picture, and starts no kernel. The image's pitch is 256 bytes and the surface's 192, "
          "but both take two pages, so DdiMedia_PutImage copies them as one block."),
    Known(r"gstreamer/deinterlace/.*", "theirs", r"^13\.8 dB in V",
          "Each top field comes out twice, correctly interpolated: no surface state in the batches selects a bottom "
          "field. vadeinterlace names the field in the surface's flags (_set_field), and iHD takes it from those of "
          "the filter. FFmpeg sets the latter, and vaapi/bob-fields is right."),
    Known(r"i965/from-bgra/.*", "theirs", r"^32\.\d dB in Y",
          "The kernel has JPEG's full-range matrix built in (intel-vaapi-driver, gen8/RGB_to_YUV.g8a), whatever range "
          "is asked for. from-bgra-full-range is right."),
    Known(r"i965/to-bgr0/.*", "theirs", r"^2[349]\.\d dB in [RG]",
          "The batches of the download take the picture to NV12 with that full-range matrix, and back with one for "
          "limited range. So each level is stretched once more by 255/219. In some runs the driver also puts "
          "another standard's matrix into the CURBE of the conversion itself."),
]
