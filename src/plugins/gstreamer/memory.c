/* Imports buffers through libcmrt's VA-API and dma-buf calls, and allocates the output: VA surfaces with the
 * pool of GStreamer's va library, and dma-bufs with a pool that exports surfaces of the device. */
#include "plugins/gstreamer/memory.h"

#include <drm_fourcc.h>
#include <sys/stat.h>

/* The only YUV formats of shared memory are the two with interleaved chroma. */
static enum cm_format surface_format(const GstVideoInfo *info)
{
    if (GST_VIDEO_INFO_IS_RGB(info))
        return GST_VIDEO_INFO_COMP_POFFSET(info, GST_VIDEO_COMP_R) ? CM_FORMAT_BGRA8 : CM_FORMAT_RGBA8;
    return GST_VIDEO_INFO_COMP_DEPTH(info, 0) > 8 ? CM_FORMAT_P010 : CM_FORMAT_NV12;
}

static bool is_same_file(int a, int b)
{
    struct stat first, second;
    return !fstat(a, &first) && !fstat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* The video meta, if there is one, overrides the caps' default pitches and offsets. */
static bool describe_dmabuf(GstBuffer *buffer, const struct video_layout *layout, struct cm_dmabuf *dmabuf,
                            struct error *error)
{
    const GstVideoInfo *info = &layout->info;
    *dmabuf = *cm_dmabuf(.fd = -1, .format = surface_format(info), .modifier = layout->modifier,
                         .width = ALIGN_UP((uint32_t)info->width, info->finfo->n_planes),
                         .height = (uint32_t)info->height);
    const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    for (unsigned plane = 0; plane < info->finfo->n_planes; plane++) {
        guint index, count;
        gsize skip;
        if (!gst_buffer_find_memory(buffer, (meta ? meta->offset : info->offset)[plane], 1, &index, &count,
                                    &skip) ||
            !gst_is_dmabuf_memory(gst_buffer_peek_memory(buffer, index)))
            return error_set(error, "plane %u of the frame is in neither a VA surface nor a dma-buf", plane);
        GstMemory *memory = gst_buffer_peek_memory(buffer, index);
        int fd = gst_dmabuf_memory_get_fd(memory);
        if (plane && !is_same_file(dmabuf->fd, fd))
            return error_set(error, "the frame's planes are in different dma-bufs, which is not supported");
        dmabuf->fd = fd;
        dmabuf->offsets[plane] = memory->offset + skip;
        dmabuf->pitches[plane] = (uint32_t)(meta ? meta->stride : info->stride)[plane];
    }
    return true;
}

bool memory_import(cm_device *device, GstBuffer *buffer, const struct video_layout *layout,
                   cm_surface **surface, struct error *error)
{
    /* A dma-buf of the va plugin is imported as its VA surface too. That waits for the driver's work on it,
     * and tells its tiling where the caps cannot. */
    GstVaDisplay *display = gst_va_buffer_peek_display(buffer);
    if (display)
        return succeeded(cm_surface_import_va(device, gst_va_display_get_va_dpy(display),
                                              gst_va_buffer_get_surface(buffer), surface),
                         error);
    struct cm_dmabuf dmabuf;
    return describe_dmabuf(buffer, layout, &dmabuf, error) &&
           succeeded(cm_surface_import_dmabuf(device, &dmabuf, surface), error);
}

G_DECLARE_FINAL_TYPE(CmDmabufPool, cm_dmabuf_pool, CM, DMABUF_POOL, GstBufferPool)

struct _CmDmabufPool {
    GstBufferPool parent;
    cm_device *device;
    GstVideoInfo info;
    struct cm_surface_params params;
    struct cm_surface_info layout;
};

G_DEFINE_TYPE(CmDmabufPool, cm_dmabuf_pool, GST_TYPE_BUFFER_POOL)

static GstFlowReturn allocate_dmabuf(GstBufferPool *base, GstBuffer **buffer,
                                     GstBufferPoolAcquireParams *params)
{
    CmDmabufPool *pool = CM_DMABUF_POOL(base);
    const GstVideoInfo *info = &pool->info;
    unsigned planes = info->finfo->n_planes;
    cm_surface *surface = NULL;
    struct cm_dmabuf dmabuf = {.struct_size = sizeof dmabuf};
    bool ok = cm_surface_create(pool->device, &pool->params, &surface) == CM_SUCCESS &&
              cm_surface_export_dmabuf(surface, &dmabuf) == CM_SUCCESS;
    cm_surface_destroy(&surface); /* the descriptor keeps the memory */
    if (!ok)
        return GST_FLOW_ERROR;

    GstAllocator *allocator = gst_dmabuf_allocator_new();
    *buffer = gst_buffer_new();
    gst_buffer_append_memory(*buffer,
                             gst_dmabuf_allocator_alloc(allocator, dmabuf.fd, pool->layout.memory_size));
    gst_object_unref(allocator);
    gst_buffer_add_video_meta_full(
        *buffer, GST_VIDEO_FRAME_FLAG_NONE, info->finfo->format, (guint)info->width, (guint)info->height,
        planes, (gsize[GST_VIDEO_MAX_PLANES]){dmabuf.offsets[0], dmabuf.offsets[1]},
        (gint[GST_VIDEO_MAX_PLANES]){(gint)dmabuf.pitches[0], (gint)dmabuf.pitches[1]});
    return GST_FLOW_OK;
}

static void cm_dmabuf_pool_class_init(CmDmabufPoolClass *class)
{
    GST_BUFFER_POOL_CLASS(class)->alloc_buffer = allocate_dmabuf;
}

static void cm_dmabuf_pool_init(CmDmabufPool *pool)
{
}

static GstBufferPool *create_dmabuf_pool(cm_device *device, GstCaps *caps, const struct video_layout *layout)
{
    const GstVideoInfo *info = &layout->info;
    enum cm_tiling tiling = layout->modifier == I915_FORMAT_MOD_Y_TILED ? CM_TILING_Y : CM_TILING_LINEAR;
    CmDmabufPool *pool = gst_object_ref_sink(g_object_new(cm_dmabuf_pool_get_type(), NULL));
    pool->device = device;
    pool->info = *info;
    pool->params = *cm_surface_params(.width = ALIGN_UP((uint32_t)info->width, info->finfo->n_planes),
                                      .height = ALIGN_UP((uint32_t)info->height, info->finfo->n_planes),
                                      .format = surface_format(info), .tiling = tiling);
    pool->layout.struct_size = sizeof pool->layout;
    cm_surface_describe(&pool->params, &pool->layout); /* a failure shows when a buffer is allocated */
    GstStructure *config = gst_buffer_pool_get_config(&pool->parent);
    gst_buffer_pool_config_set_params(config, caps, (guint)pool->layout.memory_size, 0, 0);
    gst_buffer_pool_set_config(&pool->parent, config);
    return &pool->parent;
}

/* gst_va_pool_new_with_config() would be shorter, but its parameters differ between GStreamer's versions. */
static GstBufferPool *create_va_pool(GstVaDisplay *display, GstCaps *caps, const GstVideoInfo *info)
{
    GArray *formats = g_array_new(FALSE, FALSE, sizeof(GstVideoFormat));
    g_array_append_val(formats, info->finfo->format);
    GstAllocator *allocator = gst_va_allocator_new(display, formats);

    GstBufferPool *pool = gst_va_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, (guint)info->size, 0, 0);
    gst_buffer_pool_config_set_allocator(config, allocator, &(GstAllocationParams){0});
    gst_buffer_pool_config_set_va_allocation_params(config, VA_SURFACE_ATTRIB_USAGE_HINT_GENERIC,
                                                    GST_VA_FEATURE_AUTO);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    gst_object_unref(allocator);
    if (!gst_buffer_pool_set_config(pool, config))
        gst_clear_object(&pool);
    return pool;
}

GstBufferPool *memory_create_pool(GstVaDisplay *display, cm_device *device, GstCaps *caps,
                                  const struct video_layout *layout)
{
    GstBufferPool *pool = layout->memory == MEMORY_VA ? create_va_pool(display, caps, &layout->info)
                                                      : create_dmabuf_pool(device, caps, layout);
    if (pool && !gst_buffer_pool_set_active(pool, TRUE))
        gst_clear_object(&pool);
    return pool;
}
