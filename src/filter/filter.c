/* A filter's life: it opens the device and the program, applies the settings, and enqueues the passes of each
 * frame. */
#include "filter/filter.h"

#include "client/value.h"
#include "filter/builtin.h"
#include "filter/denoiser.h"

#include <stdlib.h>
#include <string.h>

#define SEPARATORS " \t\r\n"

struct filter {
    cm_device *device;
    bool owns_device;
    cm_queue *queue;
    const struct builtin *builtin;
    struct pass pass;
    cm_surface *control; /* the denoiser's */
    uint32_t size[2];    /* of the output; zeros for that of the input */
    uint32_t frame_count;

    /* A kernel that needs YUV gets RGB frames by way of NV12. */
    struct pass from_rgb, to_rgb;
    struct frame yuv_source, yuv_target;
};

static bool is_denoiser(const struct filter *filter)
{
    return filter->builtin && filter->builtin->is_denoiser;
}

static bool takes_whole_frames(const struct filter *filter)
{
    return filter->pass.info.kind == CM_BINARY_CISA;
}

static bool needs_yuv(const struct filter *filter)
{
    return takes_whole_frames(filter) || (filter->builtin && filter->builtin->needs_yuv);
}

static bool create_pass(struct filter *filter, const struct filter_params *params, struct error *error)
{
    cm_program *program = NULL;
    const char *kernel = params->kernel && *params->kernel ? params->kernel : NULL;
    bool ok;
    if (!filter->builtin)
        ok = client_open_program(&params->program, &filter->device, &program, error) &&
             pass_create(program, kernel, &filter->pass, error);
    else if (kernel)
        ok = error_set(error, "%s is a built-in filter, and takes no kernel name", filter->builtin->name);
    else if (!client_open_device(params->program.device, &filter->device, error))
        ok = false;
    else if (is_denoiser(filter))
        ok = denoiser_load(filter->device, DENOISER_FAMILY, &program, error) &&
             denoiser_create(program, &filter->pass, error) &&
             succeeded(cm_kernel_set_arg(filter->pass.kernel, DENOISER_FIRST_BLOCK, sizeof(uint32_t),
                                         &(uint32_t){0}),
                       error);
    else
        ok = client_load_embedded(filter->device, &builtin_program, &program, error) &&
             pass_create(program, filter->builtin->name, &filter->pass, error);
    cm_program_destroy(&program);
    return ok;
}

static bool set(struct filter *filter, const char *name, const char *text, struct error *error)
{
    if (filter->builtin && !builtin_check(filter->builtin, name, text, error))
        return false;
    if (is_denoiser(filter))
        return denoiser_set_strength(filter->device, &filter->pass, text, &filter->control, error);
    /* A kernel may have an argument of one of these names, but then its value is a number. */
    uint32_t *size = !strcasecmp(name, "size")    ? filter->size
                     : !strcasecmp(name, "block") ? filter->pass.block
                                                  : NULL;
    if (size && strpbrk(text, "xX"))
        return value_parse_size(text, 2, 2, 1, size, error) || error_wrap(error, "%s", name);
    return pass_set(&filter->pass, name, text, error);
}

static bool apply_settings(struct filter *filter, const char *settings, struct error *error)
{
    const struct builtin *builtin = filter->builtin;
    for (size_t i = 0; builtin && i < ARRAY_SIZE(builtin->settings) && builtin->settings[i].name; i++)
        if (!set(filter, builtin->settings[i].name, builtin->settings[i].preset, error))
            return false;

    char *copy = strdup(settings ? settings : ""), *rest = copy;
    bool ok = copy || error_set(error, "out of memory");
    for (char *name; ok && (name = strtok_r(NULL, SEPARATORS, &rest));) {
        char *equals = strchr(name, '=');
        if (equals)
            *equals = '\0';
        ok = equals ? set(filter, name, equals + 1, error)
                    : error_set(error, "\"%s\" is not of the form NAME=VALUE", name);
    }
    free(copy);
    if (ok && builtin && builtin->resizes && !filter->size[0])
        return error_set(error, "%s needs the setting size=WxH", builtin->name);
    return ok;
}

struct filter *filter_create(const struct filter_params *params, struct error *error)
{
    struct filter *filter = calloc(1, sizeof *filter);
    if (!filter) {
        error_set(error, "out of memory");
        return NULL;
    }
    filter->device = params->device;
    filter->owns_device = !params->device;
    filter->builtin = builtin_find(params->program.path);
    if (create_pass(filter, params, error) && apply_settings(filter, params->settings, error) &&
        pass_assign_roles(&filter->pass, error) &&
        succeeded(cm_queue_create(filter->device, &filter->queue), error))
        return filter;
    filter_destroy(filter);
    return NULL;
}

void filter_destroy(struct filter *filter)
{
    if (!filter)
        return;
    frame_release(&filter->yuv_source);
    frame_release(&filter->yuv_target);
    cm_kernel_destroy(&filter->pass.kernel);
    cm_kernel_destroy(&filter->from_rgb.kernel);
    cm_kernel_destroy(&filter->to_rgb.kernel);
    cm_surface_destroy(&filter->control);
    cm_queue_destroy(&filter->queue);
    if (filter->owns_device)
        cm_device_destroy(&filter->device);
    free(filter);
}

bool filter_find_size(const char *settings, const char *name, uint32_t size[2])
{
    bool found = false;
    for (size_t length; settings && *(settings += strspn(settings, SEPARATORS)); settings += length) {
        char word[64], *value = word;
        length = strcspn(settings, SEPARATORS);
        snprintf(word, sizeof word, "%.*s", (int)MIN(length, sizeof word), settings);
        if (!strcasecmp(strsep(&value, "="), name) && value)
            found = value_parse_size(value, 2, 2, 1, size, &(struct error){0});
    }
    return found;
}

cm_device *filter_device(const struct filter *filter)
{
    return filter->device;
}

void filter_resize(const struct filter *filter, uint32_t *width, uint32_t *height)
{
    if (filter->size[0]) {
        *width = filter->size[0];
        *height = filter->size[1];
    }
}

bool filter_accepts(const struct filter *filter, const struct picture *picture)
{
    if (picture_is_rgb(picture->format))
        return true;
    return takes_whole_frames(filter) ? picture_fits_nv12(picture)
                                      : !needs_yuv(filter) || picture->plane_count > 1;
}

bool filter_prepare(struct filter *filter, const struct picture *picture, struct filter_job *job,
                    struct error *error)
{
    *job = (struct filter_job){0};
    struct picture output = *picture;
    filter_resize(filter, &output.width, &output.height);
    bool as_nv12 = takes_whole_frames(filter) && picture_fits_nv12(picture);
    return frame_create(filter->device, picture, as_nv12, &job->source, error) &&
           frame_create(filter->device, &output, as_nv12, &job->target, error);
}

void filter_release_job(struct filter_job *job)
{
    pass_finish(&job->work, &(struct error){0});
    frame_release(&job->source);
    frame_release(&job->target);
}

static bool create_converters(struct filter *filter, struct error *error)
{
    cm_program *program = NULL;
    cm_kernel_destroy(&filter->from_rgb.kernel);
    bool ok = client_load_embedded(filter->device, &builtin_program, &program, error) &&
              pass_create(program, "rgb_to_yuv", &filter->from_rgb, error) &&
              pass_assign_roles(&filter->from_rgb, error) &&
              pass_create(program, "yuv_to_rgb", &filter->to_rgb, error) &&
              pass_assign_roles(&filter->to_rgb, error);
    cm_program_destroy(&program);
    return ok;
}

static bool fit_yuv_frame(cm_device *device, const struct frame *rgb, struct frame *yuv, struct error *error)
{
    const struct picture size = {
        .width = rgb->plane_size[0][0], .height = rgb->plane_size[0][1], .full_range = true};
    if (yuv->plane_size[0][0] == ALIGN_UP(size.width, 4) && yuv->plane_size[0][1] == ALIGN_UP(size.height, 2))
        return true;
    frame_release(yuv);
    if (frame_create(device, &size, true, yuv, error))
        return true;
    frame_release(yuv);
    return false;
}

static bool enqueue_by_way_of_yuv(struct filter *filter, struct filter_job *job, struct error *error)
{
    return (filter->to_rgb.kernel || create_converters(filter, error)) &&
           fit_yuv_frame(filter->device, &job->source, &filter->yuv_source, error) &&
           fit_yuv_frame(filter->device, &job->target, &filter->yuv_target, error) &&
           pass_enqueue(&filter->from_rgb, &job->source, &filter->yuv_source, &job->work, error) &&
           pass_enqueue(&filter->pass, &filter->yuv_source, &filter->yuv_target, &job->work, error) &&
           pass_enqueue(&filter->to_rgb, &filter->yuv_target, &job->target, &job->work, error);
}

bool filter_enqueue(struct filter *filter, struct filter_job *job, struct error *error)
{
    pass_finish(&job->work, &(struct error){0}); /* what an earlier failure left */
    job->work.queue = filter->queue;
    job->work.frame_number = filter->frame_count++;
    if (needs_yuv(filter) && picture_is_rgb(job->source.format))
        return enqueue_by_way_of_yuv(filter, job, error);
    if (takes_whole_frames(filter) && job->source.format != CM_FORMAT_NV12)
        return error_set(error, "%s takes only 8-bit 4:2:0 or RGB frames", filter->pass.info.name);
    return pass_enqueue(&filter->pass, &job->source, &job->target, &job->work, error);
}

bool filter_submit(struct filter *filter, struct filter_job *job, const struct picture *source,
                   struct error *error)
{
    return frame_upload(&job->source, source, error) && filter_enqueue(filter, job, error);
}

bool filter_collect(struct filter_job *job, const struct picture *target, struct error *error)
{
    return pass_finish(&job->work, error) && frame_download(&job->target, target, error);
}
