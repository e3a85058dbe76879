/* The element cmfilter, a GstBaseTransform that runs one of the filter library's filters on each frame.
 *
 * Frames leave it in the kind of memory that they came in. The filter is created for the first frame and not
 * when the caps are set, because a VA frame must be filtered on the GPU of its display, which only a buffer
 * tells. */
#include "plugins/gstreamer/memory.h"

#include "filter/builtin.h"
#include "filter/filter.h"

#include <gst/base/gstbasetransform.h>

/* Those before COPIES are strings. */
enum property { PROGRAM = 1, KERNEL, ARGUMENTS, OPTIONS, DEVICE, COPIES };

G_DECLARE_FINAL_TYPE(GstCmFilter, gst_cm_filter, GST, CM_FILTER, GstBaseTransform)

struct _GstCmFilter {
    GstBaseTransform parent;

    /* Under the object's lock. */
    char *texts[COPIES];
    bool changed; /* a property has, since the filter was created */
    guint64 copies;

    /* Only the streaming thread uses the rest. */
    struct video_layout in, out;
    GstVaDisplay *display;
    struct filter *filter;
    bool prepared;         /* for the caps, with one of these two: */
    struct filter_job job; /* for system memory */
    GstBufferPool *pool;   /* for the other kinds */
};

G_DEFINE_TYPE(GstCmFilter, gst_cm_filter, GST_TYPE_BASE_TRANSFORM)

static void unprepare(GstCmFilter *self)
{
    filter_release_job(&self->job);
    if (self->pool)
        gst_buffer_pool_set_active(self->pool, FALSE);
    gst_clear_object(&self->pool);
    self->prepared = false;
}

static gboolean stop(GstBaseTransform *base)
{
    GstCmFilter *self = GST_CM_FILTER(base);
    unprepare(self);
    g_clear_pointer(&self->filter, filter_destroy);
    gst_clear_object(&self->display);
    return TRUE;
}

static const char *program_of(char *const texts[])
{
    return texts[PROGRAM] ? texts[PROGRAM] : "denoise";
}

static bool create_filter(GstCmFilter *self, GstVaDisplay *display, struct error *error)
{
    char *texts[COPIES];
    GST_OBJECT_LOCK(self);
    for (int i = 0; i < COPIES; i++)
        texts[i] = g_strdup(self->texts[i]);
    self->changed = false;
    GST_OBJECT_UNLOCK(self);

    stop(&self->parent);
    gst_object_replace((GstObject **)&self->display, GST_OBJECT(display));
    struct cm_device_params device = {.name = texts[DEVICE]};
    if (display)
        device = (struct cm_device_params){.va_display = gst_va_display_get_va_dpy(display)};
    self->filter = filter_create(
        &(struct filter_params){{program_of(texts), texts[OPTIONS], device}, texts[KERNEL], texts[ARGUMENTS]},
        error);
    for (int i = 0; i < COPIES; i++)
        g_free(texts[i]);
    return self->filter;
}

static bool prepare(GstCmFilter *self, struct error *error)
{
    struct picture picture = memory_picture(&self->in.info, NULL), output = picture;
    if (!filter_accepts(self->filter, &picture))
        return error_set(error, "the filter cannot take %s: convert it to NV12",
                         GST_VIDEO_INFO_NAME(&self->in.info));
    filter_resize(self->filter, &output.width, &output.height);
    if ((int)output.width != self->out.info.width || (int)output.height != self->out.info.height)
        return error_set(error, "the filter makes %ux%u, which was not negotiated", output.width,
                         output.height);
    if (self->in.memory == MEMORY_SYSTEM)
        return filter_prepare(self->filter, &picture, &self->job, error);
    GstCaps *caps = gst_pad_get_current_caps(self->parent.srcpad);
    self->pool = memory_create_pool(self->display, filter_device(self->filter), caps, &self->out);
    gst_caps_unref(caps);
    return self->pool ||
           error_set(error, "cannot allocate frames of %s", GST_VIDEO_INFO_NAME(&self->out.info));
}

static GstFlowReturn post_failure(GstCmFilter *self, const struct error *error)
{
    GST_ELEMENT_ERROR(self, LIBRARY, FAILED, ("%s", error->text), (NULL));
    unprepare(self);
    return GST_FLOW_ERROR;
}

/* The commonest mistake need not wait for the first frame. */
static gboolean start(GstBaseTransform *base)
{
    GstCmFilter *self = GST_CM_FILTER(base);
    struct error error;
    GST_OBJECT_LOCK(self);
    const char *program = program_of(self->texts);
    bool found = builtin_find(program) || g_file_test(program, G_FILE_TEST_EXISTS) ||
                 error_set(&error, "%s is neither a built-in filter nor a file", program);
    GST_OBJECT_UNLOCK(self);
    return found || post_failure(self, &error) == GST_FLOW_OK;
}

static GstFlowReturn prepare_output_buffer(GstBaseTransform *base, GstBuffer *input, GstBuffer **output)
{
    GstCmFilter *self = GST_CM_FILTER(base);
    GstVaDisplay *display = self->in.memory == MEMORY_SYSTEM ? NULL : gst_va_buffer_peek_display(input);
    GST_OBJECT_LOCK(self);
    bool stale = self->changed || !self->filter || display != self->display;
    GST_OBJECT_UNLOCK(self);

    struct error error;
    if (stale && !create_filter(self, display, &error))
        return post_failure(self, &error);
    if (!self->prepared && !prepare(self, &error))
        return post_failure(self, &error);
    self->prepared = true;

    GstBaseTransformClass *parent = GST_BASE_TRANSFORM_CLASS(gst_cm_filter_parent_class);
    if (!self->pool)
        return parent->prepare_output_buffer(base, input, output);
    if (gst_buffer_pool_acquire_buffer(self->pool, output, NULL) != GST_FLOW_OK) {
        error_set(&error, "cannot allocate a frame of %s", GST_VIDEO_INFO_NAME(&self->out.info));
        return post_failure(self, &error);
    }
    parent->copy_metadata(base, input, *output);
    return GST_FLOW_OK;
}

static bool filter_shared(GstCmFilter *self, GstBuffer *input, GstBuffer *output, struct error *error)
{
    cm_device *device = filter_device(self->filter);
    struct filter_job job = {0};
    bool ok = memory_import(device, input, &self->in, &job.source, error) &&
              memory_import(device, output, &self->out, &job.target, error) &&
              filter_enqueue(self->filter, &job, error) && pass_finish(&job.work, error);
    filter_release_job(&job);
    return ok;
}

static bool filter_by_copying(GstCmFilter *self, GstBuffer *input, GstBuffer *output, struct error *error)
{
    GstVideoFrame from, to;
    if (!gst_video_frame_map(&from, &self->in.info, input, GST_MAP_READ))
        return error_set(error, "cannot map the input frame");
    struct picture picture = memory_picture(&self->in.info, &from);
    bool ok = filter_submit(self->filter, &self->job, &picture, error);
    gst_video_frame_unmap(&from);
    if (!ok)
        return false;
    if (!gst_video_frame_map(&to, &self->out.info, output, GST_MAP_WRITE))
        return error_set(error, "cannot map the output frame");
    picture = memory_picture(&self->out.info, &to);
    ok = filter_collect(&self->job, &picture, error);
    gst_video_frame_unmap(&to);
    return ok;
}

static uint64_t library_copies(const GstCmFilter *self)
{
    struct cm_device_stats stats = {.struct_size = sizeof stats};
    cm_device_get_stats(filter_device(self->filter), &stats);
    return stats.copies;
}

static GstFlowReturn transform(GstBaseTransform *base, GstBuffer *input, GstBuffer *output)
{
    GstCmFilter *self = GST_CM_FILTER(base);
    struct error error;
    uint64_t before = library_copies(self);
    if (!(self->pool ? filter_shared : filter_by_copying)(self, input, output, &error))
        return post_failure(self, &error);
    uint64_t copies = library_copies(self) - before + (self->pool ? 0 : 2);
    GST_OBJECT_LOCK(self);
    self->copies += copies;
    GST_OBJECT_UNLOCK(self);
    return GST_FLOW_OK;
}

static void intersect(GstCaps **caps, GstCaps *with)
{
    GstCaps *common = gst_caps_intersect_full(*caps, with, GST_CAPS_INTERSECT_FIRST);
    gst_caps_take(caps, common);
}

/* What the other pad may carry, given this pad's caps: the same format and memory, in the filter's output
 * size. */
static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               GstCaps *filter)
{
    GstCmFilter *self = GST_CM_FILTER(base);
    uint32_t size[2];
    GST_OBJECT_LOCK(self);
    const struct builtin *builtin = builtin_find(program_of(self->texts));
    bool is_cm = builtin ? builtin->is_denoiser : filter_find_size(self->texts[ARGUMENTS], "block", size);
    bool resizes = filter_find_size(self->texts[ARGUMENTS], "size", size);
    GST_OBJECT_UNLOCK(self);

    GstCaps *other = caps_with_any_modifier(caps);
    if (resizes && direction == GST_PAD_SINK)
        gst_caps_set_simple(other, "width", G_TYPE_INT, (int)MIN(size[0], G_MAXINT), "height", G_TYPE_INT,
                            (int)MIN(size[1], G_MAXINT), NULL);
    else if (resizes)
        gst_caps_set_simple(other, "width", GST_TYPE_INT_RANGE, 1, G_MAXINT, "height", GST_TYPE_INT_RANGE, 1,
                            G_MAXINT, NULL);
    if (is_cm) {
        GstCaps *formats = caps_for_cm_kernels();
        intersect(&other, formats);
        gst_caps_unref(formats);
    }
    if (filter) {
        GstCaps *ours = other;
        other = gst_caps_ref(filter);
        intersect(&other, ours);
        gst_caps_unref(ours);
    }
    return other;
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *in, GstCaps *out)
{
    GstCmFilter *self = GST_CM_FILTER(base);
    unprepare(self);
    return caps_parse(in, &self->in) && caps_parse(out, &self->out);
}

static gboolean transform_size(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, gsize size,
                               GstCaps *other_caps, gsize *other_size)
{
    struct video_layout layout;
    if (!caps_parse(other_caps, &layout))
        return FALSE;
    *other_size = layout.info.size;
    return TRUE;
}

/* We honour any pitches and offsets. Upstream needs to know that before it may send DMA_DRM frames. */
static gboolean propose_allocation(GstBaseTransform *base, GstQuery *decided, GstQuery *query)
{
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return TRUE;
}

/* With VA and dma-buf memory the output comes from our own pool. */
static gboolean decide_allocation(GstBaseTransform *base, GstQuery *query)
{
    while (GST_CM_FILTER(base)->in.memory != MEMORY_SYSTEM && gst_query_get_n_allocation_pools(query))
        gst_query_remove_nth_allocation_pool(query, 0);
    return GST_BASE_TRANSFORM_CLASS(gst_cm_filter_parent_class)->decide_allocation(base, query);
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS)
        g_object_notify(G_OBJECT(base), "copies");
    return GST_BASE_TRANSFORM_CLASS(gst_cm_filter_parent_class)->sink_event(base, event);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstCmFilter *self = GST_CM_FILTER(object);
    GST_OBJECT_LOCK(self);
    g_free(self->texts[id]);
    self->texts[id] = g_value_dup_string(value);
    self->changed = true;
    GST_OBJECT_UNLOCK(self);
    gst_base_transform_reconfigure_src(&self->parent);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstCmFilter *self = GST_CM_FILTER(object);
    GST_OBJECT_LOCK(self);
    if (id == COPIES)
        g_value_set_uint64(value, self->copies);
    else
        g_value_set_string(value, id == PROGRAM ? program_of(self->texts) : self->texts[id]);
    GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object)
{
    for (int i = 0; i < COPIES; i++)
        g_free(GST_CM_FILTER(object)->texts[i]);
    G_OBJECT_CLASS(gst_cm_filter_parent_class)->finalize(object);
}

static void install_properties(GObjectClass *class)
{
    static const struct {
        const char *name, *blurb, *preset;
    } texts[COPIES] = {
        [PROGRAM] = {"program",
                     "A built-in filter's name, or the path of a CISA file, a zebin, CM or OpenCL C",
                     "denoise"},
        [KERNEL] = {"kernel", "Which kernel, if the program has several"},
        [ARGUMENTS] = {"arguments", "NAME=VALUE, with spaces between them"},
        [OPTIONS] = {"options", "The compiler's options, for source"},
        [DEVICE] = {"device",
                    "Such as /dev/dri/renderD128 or virtual:tgl; VA frames are filtered on their own GPU"},
    };
    class->set_property = set_property;
    class->get_property = get_property;
    for (guint id = PROGRAM; id < COPIES; id++)
        g_object_class_install_property(
            class, id,
            g_param_spec_string(texts[id].name, NULL, texts[id].blurb, texts[id].preset,
                                G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING));
    g_object_class_install_property(
        class, COPIES,
        g_param_spec_uint64("copies", NULL, "How many times a frame has been copied", 0, G_MAXUINT64, 0,
                            G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void gst_cm_filter_class_init(GstCmFilterClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    install_properties(G_OBJECT_CLASS(class));

    GstElementClass *element = GST_ELEMENT_CLASS(class);
    GstCaps *caps = caps_for_pads();
    gst_element_class_set_static_metadata(element, "C-for-Metal filter", "Filter/Effect/Video",
                                          "Runs a C-for-Metal or OpenCL kernel on each frame",
                                          "The libcmrt authors");
    gst_element_class_add_pad_template(element,
                                       gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
    gst_element_class_add_pad_template(element,
                                       gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
    gst_caps_unref(caps);

    GstBaseTransformClass *base = GST_BASE_TRANSFORM_CLASS(class);
    base->start = start;
    base->stop = stop;
    base->set_caps = set_caps;
    base->transform_caps = transform_caps;
    base->transform_size = transform_size;
    base->propose_allocation = propose_allocation;
    base->decide_allocation = decide_allocation;
    base->prepare_output_buffer = prepare_output_buffer;
    base->transform = transform;
    base->sink_event = sink_event;
}

static void gst_cm_filter_init(GstCmFilter *self)
{
}

static gboolean register_element(GstPlugin *plugin)
{
    return gst_element_register(plugin, "cmfilter", GST_RANK_NONE, gst_cm_filter_get_type());
}

#define PACKAGE "libcmrt"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cmrt,
                  "C-for-Metal and OpenCL kernels as video filters", register_element, CMRT_VERSION,
                  "MIT/X11", PACKAGE, "Unknown package origin")
