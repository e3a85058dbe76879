/* The pad holds two frames: the one that is current, and the one that will replace it. */
#include "plugins/gstreamer/input_pad.h"

#include <string.h>

struct timed_frame {
    GstBuffer *buffer;
    GstVideoInfo info;
    GstClockTime start, end; /* running times, if they are known */
};

struct _CmInputPad {
    GstPad parent;

    /* The pad's own thread's. */
    GstVideoInfo info;
    GstSegment segment;

    GMutex lock; /* of the rest */
    GCond changed;
    struct timed_frame current, pending;
    GstClockTime quiet_until; /* the end of a gap */
    bool is_stale;            /* the current frame is from before a flush */
    bool has_ended, is_flushing;
    bool main_stream[MAIN_STREAM_FLAG_COUNT];
};

G_DEFINE_TYPE(CmInputPad, cm_input_pad, GST_TYPE_PAD)

static void set_flag(CmInputPad *self, bool *flag, bool value)
{
    g_mutex_lock(&self->lock);
    *flag = value;
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);
}

/* The current frame stays, as it serves until another comes. */
static void restart(CmInputPad *self)
{
    g_mutex_lock(&self->lock);
    gst_clear_buffer(&self->pending.buffer);
    self->current.start = self->current.end = self->quiet_until = 0;
    self->is_stale = true;
    self->has_ended = self->is_flushing = false;
    g_mutex_unlock(&self->lock);
    gst_segment_init(&self->segment, GST_FORMAT_TIME);
}

GstClockTime running_time_in(const GstSegment *segment, GstClockTime time)
{
    guint64 magnitude;
    int sign = segment->format == GST_FORMAT_TIME
                   ? gst_segment_to_running_time_full(segment, GST_FORMAT_TIME, time, &magnitude)
                   : 0;
    if (!sign)
        return GST_CLOCK_TIME_NONE;
    return sign > 0 ? magnitude : 0;
}

static GstClockTime running_time(const CmInputPad *self, GstClockTime time, GstClockTime later)
{
    bool is_known = GST_CLOCK_TIME_IS_VALID(time) && GST_CLOCK_TIME_IS_VALID(later);
    return is_known ? running_time_in(&self->segment, time + later) : GST_CLOCK_TIME_NONE;
}

static GstFlowReturn receive_frame(GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    CmInputPad *self = CM_INPUT_PAD(pad);
    g_mutex_lock(&self->lock);
    while (self->pending.buffer && !self->is_flushing && !self->main_stream[MAIN_STREAM_ENDED])
        g_cond_wait(&self->changed, &self->lock);
    GstFlowReturn result = self->is_flushing                      ? GST_FLOW_FLUSHING
                           : self->main_stream[MAIN_STREAM_ENDED] ? GST_FLOW_EOS
                                                                  : GST_FLOW_OK;
    if (result == GST_FLOW_OK)
        self->pending =
            (struct timed_frame){gst_buffer_ref(buffer), self->info, running_time(self, buffer->pts, 0),
                                 running_time(self, buffer->pts, buffer->duration)};
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);
    gst_buffer_unref(buffer);
    return result;
}

static void note_gap(CmInputPad *self, GstEvent *event)
{
    GstClockTime start, duration;
    gst_event_parse_gap(event, &start, &duration);
    GstClockTime end = running_time(self, start, duration);
    g_mutex_lock(&self->lock);
    self->quiet_until = GST_CLOCK_TIME_IS_VALID(end) ? end : 0;
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);
}

static gboolean receive_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    CmInputPad *self = CM_INPUT_PAD(pad);
    gboolean ok = TRUE;
    GstCaps *caps;
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_CAPS:
        gst_event_parse_caps(event, &caps);
        ok = gst_video_info_from_caps(&self->info, caps);
        break;
    case GST_EVENT_SEGMENT: gst_event_copy_segment(event, &self->segment); break;
    case GST_EVENT_GAP: note_gap(self, event); break;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_EOS: set_flag(self, &self->has_ended, GST_EVENT_TYPE(event) == GST_EVENT_EOS); break;
    case GST_EVENT_FLUSH_START: set_flag(self, &self->is_flushing, true); break;
    case GST_EVENT_FLUSH_STOP: restart(self); break;
    default: break;
    }
    gst_event_unref(event);
    return ok;
}

/* Nothing is asked of the element's other pads. */
static gboolean answer_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    bool is_about_caps =
        GST_QUERY_TYPE(query) == GST_QUERY_CAPS || GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS;
    return is_about_caps && gst_pad_query_default(pad, parent, query);
}

static gboolean activate(GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
    CmInputPad *self = CM_INPUT_PAD(pad);
    if (active) {
        restart(self);
    } else {
        set_flag(self, &self->is_flushing, true);
        set_flag(self, &self->has_ended, true);
    }
    return mode == GST_PAD_MODE_PUSH;
}

static void finalize(GObject *object)
{
    CmInputPad *self = CM_INPUT_PAD(object);
    gst_clear_buffer(&self->current.buffer);
    gst_clear_buffer(&self->pending.buffer);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->changed);
    G_OBJECT_CLASS(cm_input_pad_parent_class)->finalize(object);
}

static void cm_input_pad_class_init(CmInputPadClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
}

static void cm_input_pad_init(CmInputPad *self)
{
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
}

GstPad *input_pad_new(GstPadTemplate *template, const char *name)
{
    GstPad *pad = g_object_new(cm_input_pad_get_type(), "name", name, "direction", GST_PAD_SINK, "template",
                               template, NULL);
    gst_pad_set_chain_function(pad, receive_frame);
    gst_pad_set_event_function(pad, receive_event);
    gst_pad_set_query_function(pad, answer_query);
    gst_pad_set_activatemode_function(pad, activate);
    return pad;
}

const char *input_pad_argument(CmInputPad *self)
{
    return GST_PAD_NAME(self) + strlen(INPUT_PAD_PREFIX);
}

void input_pad_follow(CmInputPad *self, enum main_stream_flag flag, bool value)
{
    set_flag(self, &self->main_stream[flag], value);
}

/* Whether no frame that is still to come can belong to this time. */
static bool is_settled(const CmInputPad *self, GstClockTime time)
{
    if (self->pending.buffer)
        return self->current.buffer && !self->is_stale && GST_CLOCK_TIME_IS_VALID(self->pending.start) &&
               self->pending.start > time;
    bool lasts = GST_CLOCK_TIME_IS_VALID(self->current.end) && self->current.end > time;
    return self->has_ended || (self->current.buffer && (lasts || self->quiet_until > time));
}

static void take_pending(CmInputPad *self)
{
    gst_clear_buffer(&self->current.buffer);
    self->current = self->pending;
    self->pending.buffer = NULL;
    self->is_stale = false;
    g_cond_broadcast(&self->changed);
}

GstFlowReturn input_pad_get_frame(CmInputPad *self, GstClockTime time, GstBuffer **buffer, GstVideoInfo *info)
{
    g_mutex_lock(&self->lock);
    while (!self->main_stream[MAIN_STREAM_INTERRUPTED]) {
        bool is_seeking = self->main_stream[MAIN_STREAM_SEEKING];
        if (!is_seeking && is_settled(self, time))
            break;
        if (is_seeking || !self->pending.buffer) {
            g_cond_wait(&self->changed, &self->lock);
            continue;
        }
        take_pending(self);
        if (!GST_CLOCK_TIME_IS_VALID(time) || !GST_CLOCK_TIME_IS_VALID(self->current.start))
            break;
    }
    GstFlowReturn result = self->main_stream[MAIN_STREAM_INTERRUPTED] ? GST_FLOW_FLUSHING : GST_FLOW_OK;
    *buffer = result == GST_FLOW_OK && self->current.buffer ? gst_buffer_ref(self->current.buffer) : NULL;
    *info = self->current.info;
    g_mutex_unlock(&self->lock);
    return result;
}
