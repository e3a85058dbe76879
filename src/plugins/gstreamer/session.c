/* Frames in system memory are copied to the device and back. VA surfaces and dma-bufs are imported, and
 * filtered where they are. */
#include "plugins/gstreamer/session.h"

#include "plugins/gstreamer/format.h"

/* A frame on its way. An imported one must stay as it is until then, so its buffer is kept. */
struct flight {
    GstBuffer *input, *output;
    cm_surface *source, *target;
};

static void flight_destroy(gpointer data)
{
    struct flight *flight = data;
    cm_surface_destroy(&flight->source);
    cm_surface_destroy(&flight->target);
    gst_clear_buffer(&flight->input);
    gst_clear_buffer(&flight->output);
    g_free(flight);
}

bool session_open(struct session *session, const struct plugin_chain *chain, const struct video_layout *in,
                  const struct video_layout *out, const struct session_input inputs[], struct error *error)
{
    *session = (struct session){.in = *in, .out = *out};
    struct cm_video_info info = {.struct_size = sizeof info};
    if (!succeeded(cm_video_create(&chain->list.params, &session->video), error) ||
        !succeeded(cm_video_get_info(session->video, &info), error))
        return false;
    session->device = info.device;
    session->delay = info.delay;

    for (unsigned i = 0; chain->inputs[i]; i++) {
        struct cm_video_format format = format_of_info(&inputs[i].info);
        session->inputs[session->input_count++].info = inputs[i].info;
        if (!succeeded(cm_video_start_input(session->video, i, &format), error))
            return false;
    }
    struct cm_video_format format = format_of_info(&in->info);
    cm_status status = cm_video_start(session->video, &format, &format);
    if (status == CM_SURFACE_FORMAT_NOT_SUPPORTED)
        return error_set(error, "%s. The stream is %s: convert it to NV12", cm_last_error(),
                         GST_VIDEO_INFO_NAME(&in->info));
    return succeeded(status, error) &&
           (((int)format.width == out->info.width && (int)format.height == out->info.height) ||
            error_set(error, "the filter makes %ux%u, which was not negotiated", format.width,
                      format.height));
}

void session_close(struct session *session)
{
    /* The buffers go back to their pools only once the kernels have ended. */
    cm_video_destroy(&session->video);
    g_queue_clear_full(&session->flights, flight_destroy);
    for (unsigned i = 0; i < session->input_count; i++)
        gst_clear_buffer(&session->inputs[i].buffer);
    *session = (struct session){0};
}

bool session_suits(const struct session *session, const struct session_input inputs[])
{
    for (unsigned i = 0; i < session->input_count; i++) {
        const GstVideoInfo *old = &session->inputs[i].info, *info = &inputs[i].info;
        if (old->finfo != info->finfo || old->width != info->width || old->height != info->height)
            return false;
    }
    return true;
}

static bool map(GstVideoFrame *mapped, const GstVideoInfo *info, GstBuffer *buffer, GstMapFlags access,
                struct error *error)
{
    return gst_video_frame_map(mapped, info, buffer, access) ||
           error_set(error, "cannot map a frame for %s", access == GST_MAP_READ ? "reading" : "writing");
}

static bool send_input(struct session *session, unsigned index, const struct session_input *input,
                       struct error *error)
{
    GstVideoFrame mapped;
    if (!gst_buffer_replace(&session->inputs[index].buffer, input->buffer))
        return true;
    if (!map(&mapped, &input->info, input->buffer, GST_MAP_READ, error))
        return false;
    struct cm_video_frame frame = format_frame(&mapped);
    bool ok = succeeded(cm_video_send_input(session->video, index, &frame), error);
    gst_video_frame_unmap(&mapped);
    return ok;
}

static bool send_by_copying(struct session *session, GstBuffer *input, enum cm_video_interlacing interlacing,
                            struct error *error)
{
    GstVideoFrame mapped;
    if (!map(&mapped, &session->in.info, input, GST_MAP_READ, error))
        return false;
    struct cm_video_frame frame = format_frame(&mapped);
    frame.interlacing = interlacing;
    bool ok = succeeded(cm_video_send(session->video, &frame, NULL), error);
    gst_video_frame_unmap(&mapped);
    return ok;
}

bool session_send(struct session *session, GstBuffer *input, GstBuffer *output,
                  const struct session_input inputs[], struct error *error)
{
    struct flight *flight = g_new0(struct flight, 1);
    flight->output = output;
    g_queue_push_tail(&session->flights, flight);
    for (unsigned i = 0; i < session->input_count; i++)
        if (!send_input(session, i, &inputs[i], error))
            return false;

    enum cm_video_interlacing interlacing = format_interlacing_of_buffer(&session->in.info, input);
    if (session->in.memory == MEMORY_SYSTEM)
        return send_by_copying(session, input, interlacing, error);
    flight->input = gst_buffer_ref(input);
    return memory_import(session->device, input, &session->in, &flight->source, error) &&
           memory_import(session->device, output, &session->out, &flight->target, error) &&
           succeeded(cm_video_send(session->video,
                                   cm_video_frame(.surface = flight->source, .interlacing = interlacing),
                                   flight->target),
                     error);
}

static bool receive_by_copying(struct session *session, GstBuffer *output, struct error *error)
{
    GstVideoFrame mapped;
    if (!map(&mapped, &session->out.info, output, GST_MAP_WRITE, error))
        return false;
    struct cm_video_frame frame = format_frame(&mapped);
    bool ok = succeeded(cm_video_receive(session->video, &frame), error);
    gst_video_frame_unmap(&mapped);
    return ok;
}

bool session_receive(struct session *session, GstBuffer **output, struct error *error)
{
    *output = NULL;
    if (!cm_video_ready(session->video))
        return true;
    struct flight *flight = g_queue_pop_head(&session->flights);
    bool ok = flight->target ? succeeded(cm_video_receive(session->video, cm_video_frame()), error)
                             : receive_by_copying(session, flight->output, error);
    if (ok)
        *output = g_steal_pointer(&flight->output);
    flight_destroy(flight);
    if (ok && !GST_VIDEO_INFO_IS_INTERLACED(&session->out.info))
        GST_BUFFER_FLAG_UNSET(*output, GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF);
    return ok;
}

uint64_t session_copies(const struct session *session)
{
    struct cm_video_info info = {.struct_size = sizeof info};
    struct cm_device_stats stats = {.struct_size = sizeof stats};
    if (session->video && cm_video_get_info(session->video, &info) == CM_SUCCESS)
        cm_device_get_stats(session->device, &stats);
    return info.uploads + info.downloads + stats.copies;
}
