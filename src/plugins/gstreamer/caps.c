/* Caps are built from strings here. All that depends on GStreamer's version is in this file. */
#include "plugins/gstreamer/caps.h"

#include <drm_fourcc.h>
#include <gst/allocators/allocators.h>
#include <gst/va/gstva.h>

#define HAS_DMA_DRM_CAPS GST_CHECK_VERSION(1, 24, 0)

#define CM_KERNEL_FORMATS "NV12, I420, YV12, RGBA, BGRA, RGBx, BGRx"
#define PLANAR_FORMATS                                                                                  \
    "Y42B, Y444, Y41B, A420, GRAY8, I420_10LE, I422_10LE, Y444_10LE, A420_10LE, A422_10LE, A444_10LE, " \
    "I420_12LE, I422_12LE, Y444_12LE, Y444_16LE, GRAY16_LE"
#define SYSTEM_FORMATS "{ " CM_KERNEL_FORMATS ", P010_10LE, P016_LE, NV16, NV24, " PLANAR_FORMATS " }"
/* Without RGBx, whose fourth byte a kernel would take for alpha. */
#define INPUT_FORMATS "{ NV12, I420, YV12, RGBA, BGRA, P010_10LE, " PLANAR_FORMATS " }"
#define SHARED_FORMATS "{ NV12, P010_10LE, RGBA, BGRA }"

#if HAS_DMA_DRM_CAPS

/* SHARED_FORMATS again. DRM names the channels of a little-endian word from the top, so RGBA is ABGR8888. */
static const struct drm_format {
    uint32_t fourcc;
    bool suits_cm_kernels;
} drm_formats[] = {
    {DRM_FORMAT_NV12, true},
    {DRM_FORMAT_P010, false},
    {DRM_FORMAT_ABGR8888, true},
    {DRM_FORMAT_ARGB8888, true},
};

/* Caps of one structure: the fourcc in frames of any size, with each modifier that libcmrt imports. */
static GstCaps *caps_of_drm_format(const struct drm_format *format)
{
    g_autofree char *linear = gst_video_dma_drm_fourcc_to_string(format->fourcc, DRM_FORMAT_MOD_LINEAR);
    g_autofree char *tiled = gst_video_dma_drm_fourcc_to_string(format->fourcc, I915_FORMAT_MOD_Y_TILED);
    g_autofree char *text =
        g_strdup_printf(GST_VIDEO_DMA_DRM_CAPS_MAKE ", drm-format = (string) { %s, %s }", linear, tiled);
    return gst_caps_from_string(text);
}

static void append_drm_formats(GstCaps *caps, bool for_cm_kernels)
{
    for (size_t i = 0; i < G_N_ELEMENTS(drm_formats); i++)
        if (drm_formats[i].suits_cm_kernels || !for_cm_kernels)
            gst_caps_append(caps, caps_of_drm_format(&drm_formats[i]));
}

GstCaps *caps_with_any_modifier(const GstCaps *caps)
{
    GstCaps *widened = gst_caps_copy(caps);
    for (size_t i = 0; i < G_N_ELEMENTS(drm_formats); i++) {
        g_autoptr(GstCaps) ours = caps_of_drm_format(&drm_formats[i]);
        const GValue *layouts = gst_structure_get_value(gst_caps_get_structure(ours, 0), "drm-format");
        GstCaps *matching = gst_caps_make_writable(gst_caps_intersect(ours, (GstCaps *)caps));
        gst_caps_set_value(matching, "drm-format", layouts);
        widened = gst_caps_merge(widened, matching);
    }
    return widened;
}

static bool parse_video_info(const GstCaps *caps, struct video_layout *layout)
{
    if (!gst_video_is_dma_drm_caps(caps))
        return gst_video_info_from_caps(&layout->info, caps);
    GstVideoInfoDmaDrm drm;
    if (!gst_video_info_dma_drm_from_caps(&drm, caps))
        return false;
    layout->modifier = drm.drm_modifier;
    return gst_video_info_dma_drm_to_video_info(&drm, &layout->info);
}

#else

static void append_drm_formats(GstCaps *caps, bool for_cm_kernels)
{
}

GstCaps *caps_with_any_modifier(const GstCaps *caps)
{
    return gst_caps_copy(caps);
}

static bool parse_video_info(const GstCaps *caps, struct video_layout *layout)
{
    return gst_video_info_from_caps(&layout->info, caps);
}

#endif

bool caps_parse(const GstCaps *caps, struct video_layout *layout)
{
    *layout = (struct video_layout){.memory = MEMORY_SYSTEM, .modifier = DRM_FORMAT_MOD_LINEAR};
    const GstCapsFeatures *features = gst_caps_get_features(caps, 0);
    if (gst_caps_features_contains(features, GST_CAPS_FEATURE_MEMORY_VA))
        layout->memory = MEMORY_VA;
    else if (gst_caps_features_contains(features, GST_CAPS_FEATURE_MEMORY_DMABUF))
        layout->memory = MEMORY_DMABUF;
    return parse_video_info(caps, layout);
}

GstCaps *caps_for_pads(void)
{
    GstCaps *caps =
        gst_caps_from_string(GST_VIDEO_CAPS_MAKE_WITH_FEATURES(GST_CAPS_FEATURE_MEMORY_VA, SHARED_FORMATS));
    gst_caps_append(caps, gst_caps_from_string(GST_VIDEO_CAPS_MAKE(SYSTEM_FORMATS)));
    append_drm_formats(caps, false);
    gst_caps_append(caps, gst_caps_from_string(GST_VIDEO_CAPS_MAKE_WITH_FEATURES(
                              GST_CAPS_FEATURE_MEMORY_DMABUF, SHARED_FORMATS)));
    return caps;
}

GstCaps *caps_for_input_pads(void)
{
    return gst_caps_from_string(GST_VIDEO_CAPS_MAKE(INPUT_FORMATS));
}

GstCaps *caps_for_cm_kernels(void)
{
    GstCaps *caps = gst_caps_from_string("video/x-raw(ANY), format={ " CM_KERNEL_FORMATS " }");
    append_drm_formats(caps, true);
    return caps;
}
