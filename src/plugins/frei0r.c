/* The filter library as a frei0r plugin, which a stock FFmpeg or MLT can load.
 *
 * frei0r is a minimal interface: the host passes unpadded RGBA frames of one size, sets parameters by index,
 * and gets no status back. So the filter is created for the first frame after a change of parameters, and a
 * failure is printed and then shown in the frames. */
#pragma GCC visibility push(default)
#include <frei0r.h>
#pragma GCC visibility pop

#include "plugins/chain.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define FFMPEG_ROW_PIXELS 16
#define AVFILTER_MAJOR_OF_FFMPEG_7 10
#define BLACK 0xFF000000u
#define MAGENTA 0xFFFF00FFu

enum parameter { PROGRAM, ARGUMENTS, KERNEL, DEVICE, OPTIONS, PARAMETER_COUNT };

static const f0r_param_info_t parameters[PARAMETER_COUNT] = {
    [PROGRAM] = {"program", F0R_PARAM_STRING, "A built-in filter's name, or the path of a program"},
    [ARGUMENTS] = {"arguments", F0R_PARAM_STRING, "NAME=VALUE, with spaces between them"},
    [KERNEL] = {"kernel", F0R_PARAM_STRING, "Which kernel, or several with spaces between them, as passes"},
    [DEVICE] = {"device", F0R_PARAM_STRING, "Such as /dev/dri/renderD128 or virtual:tgl"},
    [OPTIONS] = {"options", F0R_PARAM_STRING, "The compiler's options, for source"},
};

struct instance {
    struct cm_video_format format;

    /* Of the rest. MLT updates one instance from several threads at once, each with a slice of the frame. */
    pthread_mutex_t lock;
    char *values[PARAMETER_COUNT]; /* NULL for the default */
    cm_video *video;               /* made for the first frame after a change */
    struct cm_video_format result;
    bool failed;
};

int f0r_init(void)
{
    return 1;
}

void f0r_deinit(void)
{
}

void f0r_get_plugin_info(f0r_plugin_info_t *info)
{
    *info = (f0r_plugin_info_t){
        .name = "cmrt",
        .author = "The libcmrt authors",
        .plugin_type = F0R_PLUGIN_TYPE_FILTER,
        .color_model = F0R_COLOR_MODEL_RGBA8888,
        .frei0r_version = FREI0R_MAJOR_VERSION,
        .major_version = 2,
        .num_params = PARAMETER_COUNT,
        .explanation = "Runs a C-for-Metal or OpenCL kernel on each frame",
    };
}

void f0r_get_param_info(f0r_param_info_t *info, int param_index)
{
    if ((unsigned)param_index < PARAMETER_COUNT)
        *info = parameters[param_index];
}

/* FFmpeg 5 pads its rows, and frei0r has no way to tell a plugin. FFmpeg 7 copies the frame to an unpadded
 * one (filter_frame() in libavfilter/vf_frei0r.c). Another host may have libavfilter loaded too, so it counts
 * only if the call came from it. */
static bool caller_may_pad_rows(const void *return_address)
{
    Dl_info caller;
    void *library = dladdr(return_address, &caller) && strstr(caller.dli_fname, "libavfilter")
                        ? dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    if (!library)
        return false;
    unsigned (*avfilter_version)(void) = dlsym(library, "avfilter_version");
    bool may_pad = avfilter_version && avfilter_version() >> 16 < AVFILTER_MAJOR_OF_FFMPEG_7;
    dlclose(library);
    return may_pad;
}

f0r_instance_t f0r_construct(unsigned width, unsigned height)
{
    if (width % FFMPEG_ROW_PIXELS && caller_may_pad_rows(__builtin_return_address(0))) {
        fprintf(
            stderr,
            "cmrt (frei0r): FFmpeg before version 7 garbles frames whose width, %u, is no multiple of %d: "
            "use -vf pad=%u:ih,frei0r=...,crop=%u:ih:0:0\n",
            width, FFMPEG_ROW_PIXELS, ALIGN_UP(width, FFMPEG_ROW_PIXELS), width);
        return NULL;
    }
    struct instance *self = malloc(sizeof *self);
    if (self)
        *self = (struct instance){
            *cm_video_format(.width = width, .height = height, .layout = CM_VIDEO_RGBA, .full_range = true),
            PTHREAD_MUTEX_INITIALIZER};
    return self;
}

static void report(const char *message)
{
    fprintf(stderr, "cmrt (frei0r): %s\n", message);
}

/* Ending the stream saves the tables that have an out= file. */
static void close_filter(struct instance *self)
{
    if (self->video && !self->failed && cm_video_end(self->video) != CM_SUCCESS)
        report(cm_last_error());
    cm_video_destroy(&self->video);
}

void f0r_destruct(f0r_instance_t instance)
{
    struct instance *self = instance;
    if (!self)
        return;
    close_filter(self);
    for (int i = 0; i < PARAMETER_COUNT; i++)
        free(self->values[i]);
    free(self);
}

void f0r_get_param_value(f0r_instance_t instance, f0r_param_t param, int param_index)
{
    struct instance *self = instance;
    pthread_mutex_lock(&self->lock);
    if ((unsigned)param_index < PARAMETER_COUNT)
        *(f0r_param_string *)param = self->values[param_index] ? self->values[param_index] : "";
    pthread_mutex_unlock(&self->lock);
}

/* frei0r has no way to return a failure. So it is told once, and shows in every frame, where the user of an
 * editor sees it. Nobody watches the ffmpeg command, so that is stopped: on this signal it closes its files,
 * and ends with status 255. */
static void fail(struct instance *self, const char *message)
{
    report(message);
    self->failed = true;
    if (strstr(program_invocation_short_name, "ffmpeg"))
        raise(SIGTERM);
}

static void set_value(struct instance *self, char **value, const char *text)
{
    if (!strcmp(text, *value ? *value : "")) /* some hosts set everything for each frame */
        return;
    close_filter(self);
    self->failed = false;
    free(*value);
    if (!(*value = *text ? strdup(text) : NULL) && *text)
        fail(self, "out of memory");
}

void f0r_set_param_value(f0r_instance_t instance, f0r_param_t param, int param_index)
{
    struct instance *self = instance;
    if ((unsigned)param_index >= PARAMETER_COUNT || !*(f0r_param_string *)param)
        return;
    pthread_mutex_lock(&self->lock);
    set_value(self, &self->values[param_index], *(f0r_param_string *)param);
    pthread_mutex_unlock(&self->lock);
}

static bool create_filter(struct instance *self, struct error *error)
{
    char *const *values = self->values;
    struct plugin_chain chain;
    bool ok = plugin_chain_read(
                  &(struct chain_texts){values[PROGRAM], values[KERNEL], values[ARGUMENTS], values[OPTIONS]},
                  &chain, error) &&
              (!chain.inputs[0] || error_set(error, "a frei0r filter has no second input"));
    chain.list.params.device_params = cm_device_params(.name = values[DEVICE]);
    chain.list.params.build_log = stderr;
    ok = ok && succeeded(cm_video_create(&chain.list.params, &self->video), error);
    plugin_chain_release(&chain);
    return ok;
}

static bool start(struct instance *self, struct error *error)
{
    const struct cm_video_format *format = &self->format, *result = &self->result;
    struct cm_video_info info = {.struct_size = sizeof info};
    self->result = *format;
    if (!create_filter(self, error) || !succeeded(cm_video_get_info(self->video, &info), error) ||
        !succeeded(cm_video_start(self->video, format, &self->result), error))
        return false;
    if (info.delay)
        return error_set(error,
                         "a kernel takes `next`, but frei0r wants each frame back before it gives the next");
    return (result->width <= format->width && result->height <= format->height) ||
           error_set(error,
                     "the result of %ux%u does not fit the frame of %ux%u, whose size frei0r cannot change",
                     result->width, result->height, format->width, format->height);
}

static void fill(const struct cm_video_format *format, uint32_t *pixels, uint32_t color)
{
    for (size_t i = 0; i < (size_t)format->width * format->height; i++)
        pixels[i] = color;
}

/* A frei0r filter cannot change the frame's size: a smaller result goes in its top left corner. */
static bool process(struct instance *self, const uint32_t *in, uint32_t *out, struct error *error)
{
    size_t stride = sizeof *in * self->format.width;
    if (!succeeded(
            cm_video_send(self->video, cm_video_frame(.planes = {(void *)in}, .strides = {stride}), NULL),
            error))
        return false;
    if (self->result.width < self->format.width || self->result.height < self->format.height)
        fill(&self->format, out, BLACK);
    return succeeded(cm_video_receive(self->video, cm_video_frame(.planes = {out}, .strides = {stride})),
                     error);
}

void f0r_update(f0r_instance_t instance, double time, const uint32_t *inframe, uint32_t *outframe)
{
    struct instance *self = instance;
    struct error error;
    pthread_mutex_lock(&self->lock);
    if (!self->failed && !((self->video || start(self, &error)) && process(self, inframe, outframe, &error)))
        fail(self, error.text);
    if (self->failed)
        fill(&self->format, outframe, MAGENTA);
    pthread_mutex_unlock(&self->lock);
}
