/* The library says what a chain makes of one format. Caps may be sets of formats, so for those the chain is
 * tried on two, which shows the fields that it changes. */
#include "plugins/gstreamer/format.h"

#include "plugins/gstreamer/caps.h"

static const struct {
    uint32_t recommendation;
    GstVideoColorMatrix matrix;
} matrices[] = {{601, GST_VIDEO_COLOR_MATRIX_BT601},
                {709, GST_VIDEO_COLOR_MATRIX_BT709},
                {2020, GST_VIDEO_COLOR_MATRIX_BT2020}};

static enum cm_video_layout layout_of(const GstVideoInfo *info)
{
    if (GST_VIDEO_INFO_IS_RGB(info))
        return GST_VIDEO_INFO_COMP_POFFSET(info, GST_VIDEO_COMP_R) ? CM_VIDEO_BGRA : CM_VIDEO_RGBA;
    static const enum cm_video_layout by_planes[] = {CM_VIDEO_GRAY, CM_VIDEO_SEMIPLANAR, CM_VIDEO_YUV,
                                                     CM_VIDEO_YUVA};
    return by_planes[GST_VIDEO_INFO_N_PLANES(info) - 1];
}

static enum cm_video_chroma chroma_of(const GstVideoFormatInfo *format)
{
    static const enum cm_video_chroma by_shift_x[] = {CM_VIDEO_444, CM_VIDEO_422, CM_VIDEO_411};
    return format->h_sub[GST_VIDEO_COMP_U] ? CM_VIDEO_420 : by_shift_x[format->w_sub[GST_VIDEO_COMP_U]];
}

static enum cm_video_siting siting_of(GstVideoChromaSite site)
{
    if (!(site & GST_VIDEO_CHROMA_SITE_H_COSITED))
        return CM_VIDEO_SITED_CENTER;
    return site & GST_VIDEO_CHROMA_SITE_V_COSITED ? CM_VIDEO_SITED_TOP_LEFT : CM_VIDEO_SITED_LEFT;
}

/* Where the caps do not give the order of the fields, each buffer does. */
static enum cm_video_interlacing interlacing_of(const GstVideoInfo *info)
{
    return GST_VIDEO_INFO_IS_INTERLACED(info) ? CM_VIDEO_MIXED : CM_VIDEO_PROGRESSIVE;
}

struct cm_video_format format_of_info(const GstVideoInfo *info)
{
    struct cm_video_format format =
        *cm_video_format(.width = (uint32_t)info->width, .height = (uint32_t)info->height,
                         .layout = layout_of(info), .chroma = chroma_of(info->finfo),
                         .bits = info->finfo->depth[0], .high_bits = info->finfo->shift[0] > 0,
                         .full_range = info->colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255,
                         .siting = siting_of(info->chroma_site), .interlacing = interlacing_of(info),
                         .aspect_num = (uint32_t)info->par_n, .aspect_den = (uint32_t)info->par_d);
    for (size_t i = 0; i < G_N_ELEMENTS(matrices); i++)
        if (matrices[i].matrix == info->colorimetry.matrix)
            format.matrix = matrices[i].recommendation;
    return format;
}

enum cm_video_interlacing format_interlacing_of_buffer(const GstVideoInfo *info, GstBuffer *buffer)
{
    if (info->interlace_mode != GST_VIDEO_INTERLACE_MODE_INTERLEAVED &&
        !GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED))
        return CM_VIDEO_PROGRESSIVE;
    bool top_first = GST_VIDEO_INFO_FIELD_ORDER(info) == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST ||
                     GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF);
    return top_first ? CM_VIDEO_TOP_FIRST : CM_VIDEO_BOTTOM_FIRST;
}

struct cm_video_frame format_frame(const GstVideoFrame *mapped)
{
    struct cm_video_frame frame = *cm_video_frame();
    for (unsigned i = 0; i < GST_VIDEO_FRAME_N_PLANES(mapped); i++) {
        unsigned plane = mapped->info.finfo->plane[i]; /* YV12 has V before U */
        frame.planes[i] = GST_VIDEO_FRAME_PLANE_DATA(mapped, plane);
        frame.strides[i] = (size_t)GST_VIDEO_FRAME_PLANE_STRIDE(mapped, plane);
    }
    return frame;
}

/* ---- Caps ---- */

struct changes {
    uint32_t width, height; /* zeros if the size stays */
    bool matrix, interlacing;
};

static struct changes find_changes(const struct cm_video_params *params)
{
    struct cm_video_format small = *cm_video_format(.width = 1, .height = 1, .interlacing = CM_VIDEO_MIXED);
    struct cm_video_format large = *cm_video_format(.width = 2, .height = 2);
    /* A mistake is reported when the filter is created. */
    if (cm_video_describe(params, &small, &small) != CM_SUCCESS ||
        cm_video_describe(params, &large, &large) != CM_SUCCESS)
        return (struct changes){0};
    bool resizes = small.width == large.width;
    return (struct changes){resizes ? small.width : 0, resizes ? small.height : 0, small.matrix != 0,
                            small.interlacing == CM_VIDEO_PROGRESSIVE};
}

static void widen(GstStructure *structure, struct changes changes, GstPadDirection direction)
{
    if (changes.width && direction == GST_PAD_SINK)
        gst_structure_set(structure, "width", G_TYPE_INT, (int)changes.width, "height", G_TYPE_INT,
                          (int)changes.height, NULL);
    else if (changes.width)
        gst_structure_set(structure, "width", GST_TYPE_INT_RANGE, 1, G_MAXINT, "height", GST_TYPE_INT_RANGE,
                          1, G_MAXINT, NULL);
    if (changes.width)
        gst_structure_remove_field(structure, "pixel-aspect-ratio");
    if (changes.matrix)
        gst_structure_remove_field(structure, "colorimetry");
    if (changes.interlacing)
        gst_structure_remove_fields(structure, "interlace-mode", "field-order", NULL);
    if (changes.interlacing && direction == GST_PAD_SINK)
        gst_structure_set(structure, "interlace-mode", G_TYPE_STRING, "progressive", NULL);
}

/* Caps without these two stand for defaults that depend on the size, and the size may change. */
static void set_colors(GstCaps *caps, const GstVideoInfo *info, const struct cm_video_format *result)
{
    GstVideoColorimetry colorimetry = info->colorimetry;
    for (size_t i = 0; i < G_N_ELEMENTS(matrices); i++)
        if (matrices[i].recommendation == result->matrix)
            colorimetry.matrix = matrices[i].matrix;
    g_autofree char *colors = gst_video_colorimetry_to_string(&colorimetry);
    g_autofree char *site = gst_video_chroma_site_to_string(info->chroma_site);
    if (colors)
        gst_caps_set_simple(caps, "colorimetry", G_TYPE_STRING, colors, NULL);
    if (site && GST_VIDEO_INFO_IS_YUV(info))
        gst_caps_set_simple(caps, "chroma-site", G_TYPE_STRING, site, NULL);
}

GstCaps *format_transform_caps(const struct cm_video_params *params, GstPadDirection direction, GstCaps *caps)
{
    struct changes changes = find_changes(params);
    GstCaps *other = caps_with_any_modifier(caps);
    for (guint i = 0; i < gst_caps_get_size(other); i++)
        widen(gst_caps_get_structure(other, i), changes, direction);

    struct video_layout layout;
    bool changes_tags = changes.width || changes.matrix;
    if (!changes_tags || direction != GST_PAD_SINK || !gst_caps_is_fixed(caps) || !caps_parse(caps, &layout))
        return other;
    struct cm_video_format format = format_of_info(&layout.info);
    if (cm_video_describe(params, &format, &format) != CM_SUCCESS)
        return other;
    set_colors(other, &layout.info, &format);
    if (!changes.width || !format.aspect_num)
        return other;

    /* The shape that keeps the picture's comes first. Downstream may still insist on another, as with
     * videoscale. */
    GstCaps *preferred = gst_caps_copy(other);
    gst_caps_set_simple(preferred, "pixel-aspect-ratio", GST_TYPE_FRACTION, (int)format.aspect_num,
                        (int)format.aspect_den, NULL);
    gst_caps_append(preferred, other);
    return preferred;
}
