/* The filter library as a frei0r plugin, which a stock FFmpeg can load.
 *
 * frei0r is a minimal interface: the host passes unpadded RGBA frames of one size, sets parameters by index,
 * and gets no status back. So the filter is created for the first frame after a change of parameters, and a
 * failure is printed and then shown in the frames. */
#pragma GCC visibility push(default)
#include <frei0r.h>
#pragma GCC visibility pop

#include "filter/filter.h"

#include <dlfcn.h>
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
    [KERNEL] = {"kernel", F0R_PARAM_STRING, "Which kernel, if the program has several"},
    [DEVICE] = {"device", F0R_PARAM_STRING, "Such as /dev/dri/renderD128 or virtual:tgl"},
    [OPTIONS] = {"options", F0R_PARAM_STRING, "The compiler's options, for source"},
};

struct instance {
    struct picture picture;
    char *values[PARAMETER_COUNT]; /* NULL for the default */
    struct filter *filter;         /* made for the first frame after a change */
    struct filter_job job;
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

f0r_instance_t f0r_construct(unsigned width, unsigned height)
{
    struct instance *self = calloc(1, sizeof *self);
    if (self)
        self->picture = (struct picture){CM_FORMAT_RGBA8, width, height, 1, .stride = {(size_t)4 * width}};
    return self;
}

static void reset(struct instance *self)
{
    filter_release_job(&self->job);
    filter_destroy(self->filter);
    self->filter = NULL;
    self->failed = false;
}

void f0r_destruct(f0r_instance_t instance)
{
    struct instance *self = instance;
    reset(self);
    for (int i = 0; i < PARAMETER_COUNT; i++)
        free(self->values[i]);
    free(self);
}

void f0r_get_param_value(f0r_instance_t instance, f0r_param_t param, int param_index)
{
    struct instance *self = instance;
    if ((unsigned)param_index < PARAMETER_COUNT)
        *(f0r_param_string *)param = self->values[param_index] ? self->values[param_index] : "";
}

/* frei0r has no way to return a failure. So it is told once, and shows in every frame. */
static void fail(struct instance *self, const char *message)
{
    fprintf(stderr, "cmrt (frei0r): %s\n", message);
    self->failed = true;
}

void f0r_set_param_value(f0r_instance_t instance, f0r_param_t param, int param_index)
{
    struct instance *self = instance;
    if ((unsigned)param_index >= PARAMETER_COUNT)
        return;
    const char *text = *(f0r_param_string *)param;
    char **value = &self->values[param_index];
    if (!text || !strcmp(text, *value ? *value : "")) /* some hosts set everything for each frame */
        return;
    reset(self);
    free(*value);
    if (!(*value = *text ? strdup(text) : NULL) && *text)
        fail(self, "out of memory");
}

/* FFmpeg 5 pads its rows, and frei0r has no way to tell a plugin. FFmpeg 7 copies the frame to an unpadded
 * one (filter_frame() in libavfilter/vf_frei0r.c). */
static bool host_may_pad_rows(void)
{
    unsigned (*avfilter_version)(void) = dlsym(RTLD_DEFAULT, "avfilter_version");
    return avfilter_version && avfilter_version() >> 16 < AVFILTER_MAJOR_OF_FFMPEG_7;
}

static void warn_of_padded_rows(uint32_t width)
{
    if (width % FFMPEG_ROW_PIXELS && host_may_pad_rows())
        fprintf(stderr,
                "cmrt (frei0r): warning: FFmpeg before version 7 may garble frames whose width, %u, is no "
                "multiple of %d: use -vf pad=%u:ih,frei0r=...,crop=%u:ih:0:0\n",
                width, FFMPEG_ROW_PIXELS, ALIGN_UP(width, FFMPEG_ROW_PIXELS), width);
}

static bool start(struct instance *self, struct error *error)
{
    char *const *values = self->values;
    struct filter_params params = {
        .program = {values[PROGRAM] ? values[PROGRAM] : "denoise",
                    values[OPTIONS],
                    {.name = values[DEVICE]},
                    stderr},
        .kernel = values[KERNEL],
        .settings = values[ARGUMENTS],
    };
    warn_of_padded_rows(self->picture.width);
    return (self->filter = filter_create(&params, error)) &&
           filter_prepare(self->filter, &self->picture, &self->job, error);
}

static void fill(const struct picture *picture, uint32_t *pixels, uint32_t color)
{
    for (size_t i = 0; i < (size_t)picture->width * picture->height; i++)
        pixels[i] = color;
}

/* A frei0r filter cannot change the frame's size: a smaller result goes in its top left corner. */
static bool process(struct instance *self, const uint32_t *in, uint32_t *out, struct error *error)
{
    struct picture source = self->picture, target = self->picture;
    source.data[0] = (uint8_t *)in;
    target.data[0] = (uint8_t *)out;
    filter_resize(self->filter, &target.width, &target.height);
    if (target.width > source.width || target.height > source.height)
        return error_set(
            error, "the result of %ux%u does not fit the frame of %ux%u, whose size frei0r cannot change",
            target.width, target.height, source.width, source.height);
    if (!filter_submit(self->filter, &self->job, &source, error))
        return false;
    if (target.width < source.width || target.height < source.height)
        fill(&source, out, BLACK);
    return filter_collect(&self->job, &target, error);
}

void f0r_update(f0r_instance_t instance, double time, const uint32_t *inframe, uint32_t *outframe)
{
    struct instance *self = instance;
    struct error error;
    if (!self->failed && !((self->filter || start(self, &error)) && process(self, inframe, outframe, &error)))
        fail(self, error.text);
    if (self->failed)
        fill(&self->picture, outframe, MAGENTA);
}
