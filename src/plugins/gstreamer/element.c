/* The element cmfilter, a GstBaseTransform that runs a chain of the filter library on each frame.
 *
 * Frames leave it in the kind of memory that they came in. The filter is created for the first frame and not
 * when the caps are set, because a VA frame must be filtered on the GPU of its display, which only a buffer
 * tells. It is created anew, and so forgets earlier frames, after a seek or a change of caps or properties.
 */
#include "plugins/gstreamer/format.h"
#include "plugins/gstreamer/input_pad.h"
#include "plugins/gstreamer/session.h"

#include <gst/base/gstbasetransform.h>

/* Those before COPIES are strings. */
enum property { PROGRAM = 1, KERNEL, ARGUMENTS, OPTIONS, DEVICE, COPIES };

G_DECLARE_FINAL_TYPE(GstCmFilter, gst_cm_filter, GST, CM_FILTER, GstBaseTransform)

struct _GstCmFilter {
    GstBaseTransform parent;

    /* Under the object's lock. */
    char *new_texts[COPIES]; /* the properties as they are set, one by one */
    char *texts[COPIES];     /* and as they were when g_object_set() last ended */
    bool changed;            /* a property or the set of pads has, since the filter was created */
    enum { FORMATS_UNKNOWN, FORMATS_ALL, FORMATS_OF_CM_KERNELS } formats;
    guint64 copies;
    GstClockTime latency;

    /* Only the streaming thread uses the rest. */
    struct video_layout in, out;
    GstVaDisplay *display;
    struct session session;
    GPtrArray *input_pads; /* in the session's order */
    GstBufferPool *pool;   /* of the output, unless that is in system memory */
};

G_DEFINE_TYPE(GstCmFilter, gst_cm_filter, GST_TYPE_BASE_TRANSFORM)

#define PARENT GST_BASE_TRANSFORM_CLASS(gst_cm_filter_parent_class)

/* ---- The properties as a chain ---- */

/* A copy, which may be used without the lock. */
struct description {
    char *texts[COPIES];
    char **input_names;
    struct cm_device_params device;
    struct plugin_chain chain;
};

static bool describe(GstCmFilter *self, struct description *description, struct error *error)
{
    char **texts = description->texts;
    GST_OBJECT_LOCK(self);
    for (int i = 0; i < COPIES; i++)
        texts[i] = g_strdup(self->texts[i]);
    char **name = description->input_names = g_new0(char *, GST_ELEMENT(self)->numsinkpads + 1);
    for (GList *link = GST_ELEMENT(self)->sinkpads; link; link = link->next)
        if (CM_IS_INPUT_PAD(link->data))
            *name++ = g_strdup(input_pad_argument(link->data));
    GST_OBJECT_UNLOCK(self);

    const struct chain_texts chain = {texts[PROGRAM], texts[KERNEL], texts[ARGUMENTS], texts[OPTIONS],
                                      (const char *const *)description->input_names};
    bool ok = plugin_chain_read(&chain, &description->chain, error);
    description->device = *cm_device_params(.name = texts[DEVICE]);
    description->chain.list.params.device_params = &description->device;
    return ok;
}

static void description_release(struct description *description)
{
    plugin_chain_release(&description->chain);
    g_strfreev(description->input_names);
    for (int i = 0; i < COPIES; i++)
        g_free(description->texts[i]);
}

/* Under the object's lock, so that whoever sees the change also sees that the caps are out of date. */
static void note_change(GstCmFilter *self)
{
    self->changed = true;
    self->formats = FORMATS_UNKNOWN;
    gst_base_transform_reconfigure_src(&self->parent);
}

static void note_change_of_pads(GstCmFilter *self)
{
    GST_OBJECT_LOCK(self);
    note_change(self);
    GST_OBJECT_UNLOCK(self);
}

/* Whether there was one since the last call. */
static bool take_change(GstCmFilter *self)
{
    GST_OBJECT_LOCK(self);
    bool changed = self->changed;
    self->changed = false;
    GST_OBJECT_UNLOCK(self);
    return changed;
}

/* ---- The filter's life ---- */

static void close_session(GstCmFilter *self)
{
    if (self->pool)
        gst_buffer_pool_set_active(self->pool, FALSE);
    gst_clear_object(&self->pool);
    session_close(&self->session);
    g_ptr_array_set_size(self->input_pads, 0);
    gst_clear_object(&self->display);
}

static GstFlowReturn post_failure(GstCmFilter *self, const struct error *error)
{
    GST_ELEMENT_ERROR(self, LIBRARY, FAILED, ("%s", error->text), (NULL));
    close_session(self);
    return GST_FLOW_ERROR;
}

static void count_copies(GstCmFilter *self, uint64_t before)
{
    uint64_t after = session_copies(&self->session);
    GST_OBJECT_LOCK(self);
    self->copies += after - before;
    GST_OBJECT_UNLOCK(self);
}

static GstFlowReturn receive(GstCmFilter *self, GstBuffer **output)
{
    struct error error;
    uint64_t before = session_copies(&self->session);
    if (!session_receive(&self->session, output, &error))
        return post_failure(self, &error);
    count_copies(self, before);
    return GST_FLOW_OK;
}

/* Pushes the frames that were waiting for later ones, and closes the session. */
static GstFlowReturn drain(GstCmFilter *self)
{
    struct error error;
    if (self->session.video && !succeeded(cm_video_end(self->session.video), &error))
        return post_failure(self, &error);
    GstFlowReturn result = GST_FLOW_OK;
    for (GstBuffer *output;
         result == GST_FLOW_OK && (result = receive(self, &output)) == GST_FLOW_OK && output;)
        result = gst_pad_push(self->parent.srcpad, output);
    close_session(self);
    return result;
}

static GstFlowReturn collect_inputs(GstCmFilter *self, GstBuffer *input, struct session_input inputs[])
{
    GstClockTime time = running_time_in(&self->parent.segment, input->pts);
    for (guint i = 0; i < self->input_pads->len; i++) {
        CmInputPad *pad = self->input_pads->pdata[i];
        struct error error;
        gst_clear_buffer(&inputs[i].buffer);
        GstFlowReturn result = input_pad_get_frame(pad, time, &inputs[i].buffer, &inputs[i].info);
        if (result != GST_FLOW_OK)
            return result;
        if (!inputs[i].buffer) {
            error_set(&error, "the stream of %s has no frames", GST_PAD_NAME(pad));
            return post_failure(self, &error);
        }
    }
    return GST_FLOW_OK;
}

static bool find_input_pads(GstCmFilter *self, const char *const *names, struct error *error)
{
    for (; *names; names++) {
        g_autofree char *name = g_strconcat(INPUT_PAD_PREFIX, *names, NULL);
        GstPad *pad = gst_element_get_static_pad(GST_ELEMENT(self), name);
        if (pad)
            g_ptr_array_add(self->input_pads, pad);
        if (!pad || !gst_pad_is_linked(pad))
            return error_set(error, "nothing is linked to the pad %s", name);
    }
    return self->input_pads->len <= SESSION_MAX_INPUTS ||
           error_set(error, "a chain may have %d further inputs", SESSION_MAX_INPUTS);
}

static bool create_pool(GstCmFilter *self, struct error *error)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(self->parent.srcpad);
    self->pool = memory_create_pool(self->display, self->session.device, caps, &self->out);
    return self->pool ||
           error_set(error, "cannot allocate frames of %s", GST_VIDEO_INFO_NAME(&self->out.info));
}

static void announce_latency(GstCmFilter *self)
{
    const GstVideoInfo *info = &self->in.info;
    GstClockTime latency =
        info->fps_n ? gst_util_uint64_scale_int(self->session.delay * GST_SECOND, info->fps_d, info->fps_n)
                    : 0;
    GST_OBJECT_LOCK(self);
    bool is_new = latency != self->latency;
    self->latency = latency;
    GST_OBJECT_UNLOCK(self);
    if (is_new)
        gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
}

static GstFlowReturn open_session(GstCmFilter *self, GstBuffer *input, GstVaDisplay *display,
                                  struct session_input inputs[])
{
    struct error error;
    struct description description = {0};
    bool ok;
    /* The properties may have changed since the base class negotiated for this frame, and may do so again. */
    take_change(self);
    do {
        description_release(&description);
        if (!gst_base_transform_reconfigure(&self->parent))
            return GST_PAD_IS_FLUSHING(self->parent.srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
        ok = describe(self, &description, &error);
    } while (take_change(self));

    ok = ok && find_input_pads(self, description.chain.inputs, &error);
    if (display) {
        self->display = gst_object_ref(display);
        description.device = *cm_device_params(.va_display = gst_va_display_get_va_dpy(display));
    }
    GstFlowReturn result = ok ? collect_inputs(self, input, inputs) : GST_FLOW_OK;
    if (ok && result == GST_FLOW_OK)
        ok = session_open(&self->session, &description.chain, &self->in, &self->out, inputs, &error) &&
             (self->in.memory == MEMORY_SYSTEM || create_pool(self, &error));
    description_release(&description);
    if (!ok)
        return post_failure(self, &error);
    announce_latency(self);
    return result;
}

/* Makes sure of a session that suits the frame, and gets the frames that go with it. */
static GstFlowReturn prepare_session(GstCmFilter *self, GstBuffer *input, struct session_input inputs[])
{
    GstVaDisplay *display = self->in.memory == MEMORY_SYSTEM ? NULL : gst_va_buffer_peek_display(input);
    GST_OBJECT_LOCK(self);
    bool is_current = self->session.video && !self->changed && display == self->display;
    GST_OBJECT_UNLOCK(self);
    GstFlowReturn result = is_current ? collect_inputs(self, input, inputs) : GST_FLOW_OK;
    if (result != GST_FLOW_OK || (is_current && session_suits(&self->session, inputs)))
        return result;
    result = drain(self);
    return result == GST_FLOW_OK ? open_session(self, input, display, inputs) : result;
}

/* ---- Frames ---- */

static GstFlowReturn allocate_output(GstCmFilter *self, GstBuffer *input, GstBuffer **output)
{
    struct error error;
    if (!self->pool)
        return PARENT->prepare_output_buffer(&self->parent, input, output);
    if (gst_buffer_pool_acquire_buffer(self->pool, output, NULL) != GST_FLOW_OK) {
        error_set(&error, "cannot allocate a frame of %s", GST_VIDEO_INFO_NAME(&self->out.info));
        return post_failure(self, &error);
    }
    PARENT->copy_metadata(&self->parent, input, *output);
    return GST_FLOW_OK;
}

static GstFlowReturn send(GstCmFilter *self, GstBuffer *input)
{
    struct session_input inputs[SESSION_MAX_INPUTS] = {0};
    struct error error;
    GstBuffer *output;
    GstFlowReturn result = prepare_session(self, input, inputs);
    if (result == GST_FLOW_OK && (result = allocate_output(self, input, &output)) == GST_FLOW_OK) {
        uint64_t before = session_copies(&self->session);
        if (session_send(&self->session, input, output, inputs, &error))
            count_copies(self, before);
        else
            result = post_failure(self, &error);
    }
    for (int i = 0; i < SESSION_MAX_INPUTS; i++)
        gst_clear_buffer(&inputs[i].buffer);
    return result;
}

/* The base class calls this after each input, until it gives no buffer. */
static GstFlowReturn generate_output(GstBaseTransform *base, GstBuffer **output)
{
    GstCmFilter *self = GST_CM_FILTER(base);
    g_autoptr(GstBuffer) input = g_steal_pointer(&base->queued_buf);
    GstFlowReturn result = input ? send(self, input) : GST_FLOW_OK;
    *output = NULL;
    return result == GST_FLOW_OK ? receive(self, output) : result;
}

/* Never called, but without it the base class would pass frames through. */
static GstFlowReturn transform(GstBaseTransform *base, GstBuffer *input, GstBuffer *output)
{
    return GST_FLOW_NOT_SUPPORTED;
}

/* ---- Negotiation ---- */

static void intersect(GstCaps **caps, GstCaps *with)
{
    GstCaps *common = gst_caps_intersect_full(*caps, with, GST_CAPS_INTERSECT_FIRST);
    gst_caps_take(caps, common);
}

/* Only its program tells whether a CM kernel takes every format. Such a kernel needs the setting `block`, so
 * other programs are not read for this. */
static bool takes_all_formats(GstCmFilter *self, const struct description *description)
{
    GST_OBJECT_LOCK(self);
    int formats = self->formats;
    GST_OBJECT_UNLOCK(self);
    if (formats != FORMATS_UNKNOWN)
        return formats == FORMATS_ALL;

    g_autofree char *text = g_strconcat(description->texts[ARGUMENTS] ? description->texts[ARGUMENTS] : "",
                                        description->texts[KERNEL], NULL);
    struct cm_video_info info = {.struct_size = sizeof info};
    cm_video *video = NULL;
    if (strcasestr(text, "block=") && cm_video_create(&description->chain.list.params, &video) == CM_SUCCESS)
        cm_video_get_info(video, &info);
    cm_video_destroy(&video);
    GST_OBJECT_LOCK(self);
    self->formats = info.needs_8_bit_420 ? FORMATS_OF_CM_KERNELS : FORMATS_ALL;
    GST_OBJECT_UNLOCK(self);
    return !info.needs_8_bit_420;
}

static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               GstCaps *filter)
{
    GstCmFilter *self = GST_CM_FILTER(base);
    struct description description;
    describe(self, &description, &(struct error){0});
    GstCaps *other = format_transform_caps(&description.chain.list.params, direction, caps);
    if (!takes_all_formats(self, &description)) {
        g_autoptr(GstCaps) formats = caps_for_cm_kernels();
        intersect(&other, formats);
    }
    description_release(&description);
    if (filter) {
        g_autoptr(GstCaps) ours = other;
        other = gst_caps_ref(filter);
        intersect(&other, ours);
    }
    return other;
}

/* Downstream's order counts first, and may have put a pixel shape of its own before ours. */
static GstCaps *fixate_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *other)
{
    GstCaps *preferred = transform_caps(base, direction, caps, NULL);
    intersect(&preferred, other);
    gst_caps_unref(other);
    return PARENT->fixate_caps(base, direction, caps, preferred);
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *in, GstCaps *out)
{
    GstCmFilter *self = GST_CM_FILTER(base);
    return drain(self) != GST_FLOW_ERROR && caps_parse(in, &self->in) && caps_parse(out, &self->out);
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
    return PARENT->decide_allocation(base, query);
}

/* ---- Events and states ---- */

struct news {
    enum main_stream_flag flag;
    bool value;
};

static gboolean tell_input_pad(GstElement *element, GstPad *pad, gpointer data)
{
    const struct news *news = data;
    if (CM_IS_INPUT_PAD(pad))
        input_pad_follow(CM_INPUT_PAD(pad), news->flag, news->value);
    return TRUE;
}

static void tell_input_pads(GstCmFilter *self, enum main_stream_flag flag, bool value)
{
    gst_element_foreach_sink_pad(GST_ELEMENT(self), tell_input_pad, &(struct news){flag, value});
}

static void resume_input_pads(GstCmFilter *self)
{
    tell_input_pads(self, MAIN_STREAM_INTERRUPTED, false);
    tell_input_pads(self, MAIN_STREAM_ENDED, false);
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    GstCmFilter *self = GST_CM_FILTER(base);
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_FLUSH_START: tell_input_pads(self, MAIN_STREAM_INTERRUPTED, true); break;
    case GST_EVENT_FLUSH_STOP:
        close_session(self);
        resume_input_pads(self);
        break;
    case GST_EVENT_STREAM_START: tell_input_pads(self, MAIN_STREAM_ENDED, false); break;
    case GST_EVENT_SEGMENT:
    case GST_EVENT_SEGMENT_DONE:
        if (self->session.delay) /* those frames belong to the segment before */
            drain(self);
        break;
    case GST_EVENT_EOS:
        drain(self);
        tell_input_pads(self, MAIN_STREAM_ENDED, true);
        g_object_notify(G_OBJECT(base), "copies");
        break;
    default: break;
    }
    return PARENT->sink_event(base, event);
}

static gboolean pass_upstream(GstElement *element, GstPad *pad, gpointer event)
{
    if (CM_IS_INPUT_PAD(pad))
        gst_pad_push_event(pad, gst_event_ref(event));
    return TRUE;
}

/* A seek moves the main stream, and then the further ones. A flush starts the running time anew, so in
 * between the streams' times do not match. */
static gboolean src_event(GstBaseTransform *base, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK)
        return PARENT->src_event(base, event);
    GstSeekFlags flags;
    gst_event_parse_seek(event, NULL, NULL, &flags, NULL, NULL, NULL, NULL);
    tell_input_pads(GST_CM_FILTER(base), MAIN_STREAM_SEEKING, flags & GST_SEEK_FLAG_FLUSH);
    gboolean moved = PARENT->src_event(base, gst_event_ref(event));
    if (moved)
        gst_element_foreach_sink_pad(GST_ELEMENT(base), pass_upstream, event);
    tell_input_pads(GST_CM_FILTER(base), MAIN_STREAM_SEEKING, false);
    gst_event_unref(event);
    return moved;
}

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
    if (!PARENT->query(base, direction, query))
        return FALSE;
    if (direction == GST_PAD_SRC && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
        gboolean is_live;
        GstClockTime least, most;
        gst_query_parse_latency(query, &is_live, &least, &most);
        GST_OBJECT_LOCK(base);
        GstClockTime ours = GST_CM_FILTER(base)->latency;
        GST_OBJECT_UNLOCK(base);
        gst_query_set_latency(query, is_live, least + ours,
                              GST_CLOCK_TIME_IS_VALID(most) ? most + ours : most);
    }
    return TRUE;
}

static const char *program_of(char *const texts[])
{
    return texts[PROGRAM] && *texts[PROGRAM] ? texts[PROGRAM] : DEFAULT_PROGRAM;
}

/* The commonest mistake need not wait for the first frame. */
static gboolean start(GstBaseTransform *base)
{
    GstCmFilter *self = GST_CM_FILTER(base);
    struct error error;
    GST_OBJECT_LOCK(self);
    const char *program = program_of(self->texts);
    bool found = cm_video_is_builtin(program) || g_file_test(program, G_FILE_TEST_EXISTS) ||
                 error_set(&error, "%s is neither a built-in filter nor a file", program);
    GST_OBJECT_UNLOCK(self);
    return found || post_failure(self, &error) == GST_FLOW_OK;
}

static gboolean stop(GstBaseTransform *base)
{
    close_session(GST_CM_FILTER(base));
    return TRUE;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED)
        resume_input_pads(GST_CM_FILTER(element));
    else if (change == GST_STATE_CHANGE_PAUSED_TO_READY)
        tell_input_pads(GST_CM_FILTER(element), MAIN_STREAM_INTERRUPTED, true);
    return GST_ELEMENT_CLASS(gst_cm_filter_parent_class)->change_state(element, change);
}

static GstPad *request_new_pad(GstElement *element, GstPadTemplate *template, const char *name,
                               const GstCaps *caps)
{
    if (!name || !g_str_has_prefix(name, INPUT_PAD_PREFIX) || strchr(name, '%'))
        return NULL;
    GstPad *pad = input_pad_new(template, name);
    if (!gst_element_add_pad(element, pad))
        return NULL;
    note_change_of_pads(GST_CM_FILTER(element));
    return pad;
}

static void release_pad(GstElement *element, GstPad *pad)
{
    gst_pad_set_active(pad, FALSE);
    gst_element_remove_pad(element, pad);
    note_change_of_pads(GST_CM_FILTER(element));
}

/* ---- The class ---- */

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstCmFilter *self = GST_CM_FILTER(object);
    GST_OBJECT_LOCK(self);
    g_free(self->new_texts[id]);
    self->new_texts[id] = g_value_dup_string(value);
    GST_OBJECT_UNLOCK(self);
}

/* GObject calls this once for all that one g_object_set() has set. So no frame meets a new program with the
 * arguments of the old one. */
static void dispatch_properties_changed(GObject *object, guint count, GParamSpec **specs)
{
    GstCmFilter *self = GST_CM_FILTER(object);
    GST_OBJECT_LOCK(self);
    for (int i = 0; i < COPIES; i++) {
        if (!g_strcmp0(self->texts[i], self->new_texts[i]))
            continue;
        g_free(self->texts[i]);
        self->texts[i] = g_strdup(self->new_texts[i]);
        note_change(self);
    }
    GST_OBJECT_UNLOCK(self);
    G_OBJECT_CLASS(gst_cm_filter_parent_class)->dispatch_properties_changed(object, count, specs);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstCmFilter *self = GST_CM_FILTER(object);
    GST_OBJECT_LOCK(self);
    if (id == COPIES)
        g_value_set_uint64(value, self->copies);
    else
        g_value_set_string(value, id == PROGRAM ? program_of(self->new_texts) : self->new_texts[id]);
    GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object)
{
    for (int i = 0; i < COPIES; i++) {
        g_free(GST_CM_FILTER(object)->new_texts[i]);
        g_free(GST_CM_FILTER(object)->texts[i]);
    }
    g_ptr_array_unref(GST_CM_FILTER(object)->input_pads);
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
        [KERNEL] = {"kernel", "Which kernel, or several with spaces between them, as passes"},
        [ARGUMENTS] = {"arguments", "NAME=VALUE, with spaces between them"},
        [OPTIONS] = {"options", "The compiler's options, for source"},
        [DEVICE] = {"device",
                    "Such as /dev/dri/renderD128 or virtual:tgl; VA frames are filtered on their own GPU"},
    };
    class->set_property = set_property;
    class->get_property = get_property;
    class->dispatch_properties_changed = dispatch_properties_changed;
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
    g_autoptr(GstCaps) input_caps = caps_for_input_pads();
    gst_element_class_add_pad_template(
        element, gst_pad_template_new(INPUT_PAD_PREFIX "%s", GST_PAD_SINK, GST_PAD_REQUEST, input_caps));
    element->request_new_pad = request_new_pad;
    element->release_pad = release_pad;
    element->change_state = change_state;

    GstBaseTransformClass *base = GST_BASE_TRANSFORM_CLASS(class);
    base->start = start;
    base->stop = stop;
    base->set_caps = set_caps;
    base->transform_caps = transform_caps;
    base->transform_size = transform_size;
    base->propose_allocation = propose_allocation;
    base->decide_allocation = decide_allocation;
    base->fixate_caps = fixate_caps;
    base->generate_output = generate_output;
    base->transform = transform;
    base->sink_event = sink_event;
    base->src_event = src_event;
    base->query = query;
}

static void gst_cm_filter_init(GstCmFilter *self)
{
    self->input_pads = g_ptr_array_new_with_free_func(gst_object_unref);
}

static gboolean register_element(GstPlugin *plugin)
{
    return gst_element_register(plugin, "cmfilter", GST_RANK_NONE, gst_cm_filter_get_type());
}

#define PACKAGE "libcmrt"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cmrt,
                  "C-for-Metal and OpenCL kernels as video filters", register_element, CMRT_VERSION,
                  "MIT/X11", PACKAGE, "Unknown package origin")
