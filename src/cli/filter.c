/* cmrt filter: runs a filter over a y4m stream, from standard input to standard output. */
#include "filter/filter.h"
#include "cli/cli.h"
#include "cli/json.h"
#include "cli/progress.h"
#include "cli/y4m.h"
#include "client/value.h"
#include "filter/builtin.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* While the device works on one frame, the one before it is written and the next one is read. */
#define FRAMES_IN_FLIGHT 2
#define PIPE_BYTES (1 << 20)

struct stream {
    struct filter *filter;
    struct y4m_header header;
    struct picture source, target;
    size_t source_bytes, target_bytes;
    uint8_t *memory; /* of both pictures, which take turns */
    struct {
        struct filter_job job;
        char line[Y4M_MAX_LINE];
    } slots[FRAMES_IN_FLIGHT];
    struct progress progress; /* counts the frames written */
};

static bool check_builtin(const struct builtin *builtin, const struct invocation *invocation,
                          struct error *error)
{
    if (invocation->options[OPTION_KERNEL])
        return error_set(error, "%s is a built-in filter, and takes no --kernel", builtin->name);
    for (int id = OPTION_STRENGTH; id <= OPTION_BLOCK; id++)
        if (invocation->options[id] &&
            !builtin_check(builtin, option_infos[id].name, invocation->options[id], error))
            return false;
    for (const char **set = invocation->sets; *set; set++) {
        char name[64];
        const char *equals = strchrnul(*set, '=');
        snprintf(name, sizeof name, "%.*s", (int)(equals - *set), *set);
        if (!builtin_check(builtin, name, *equals ? equals + 1 : "", error))
            return false;
    }
    return !builtin->resizes || invocation->options[OPTION_SIZE] || *invocation->sets ||
           error_set(error, "%s needs --size WxH", builtin->name);
}

static bool check_size(const struct invocation *invocation, enum option_id id, struct error *error)
{
    return !invocation->options[id] ||
           value_parse_size(invocation->options[id], 2, 2, 1, (uint32_t[2]){0}, error) ||
           error_wrap(error, "--%s", option_infos[id].name);
}

static bool check_usage(const struct invocation *invocation, struct error *error)
{
    const char *name = invocation->operands[0];
    const struct builtin *builtin = builtin_find(name);
    if (!builtin && !strpbrk(name, "./") && access(name, F_OK)) {
        char names[128] = "";
        for (unsigned i = 0; (builtin = builtin_at(i)); i++)
            snprintf(strchr(names, '\0'), sizeof names - strlen(names), "%s, ", builtin->name);
        return error_set(error, "there is no filter \"%s\": take %sor a program's path", name, names);
    }
    if (!check_size(invocation, OPTION_SIZE, error) || !check_size(invocation, OPTION_BLOCK, error) ||
        (builtin && !check_builtin(builtin, invocation, error)))
        return false;
    if (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO))
        return error_set(error, "filter reads and writes y4m video: redirect its input and output");
    return true;
}

static char *join_settings(const struct invocation *invocation)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return NULL;
    for (int id = OPTION_STRENGTH; id <= OPTION_BLOCK; id++)
        if (invocation->options[id])
            fprintf(stream, "%s=%s ", option_infos[id].name, invocation->options[id]);
    for (const char **set = invocation->sets; *set; set++)
        fprintf(stream, "%s ", *set);
    fclose(stream);
    return text;
}

static bool create_filter(const struct invocation *invocation, struct stream *stream, struct error *error)
{
    char *settings = join_settings(invocation);
    if (!settings)
        return error_set(error, "out of memory");
    stream->filter = filter_create(
        &(struct filter_params){invocation_program(invocation), invocation->options[OPTION_KERNEL], settings},
        error);
    free(settings);
    return stream->filter;
}

static bool start_stream(const char *name, struct stream *stream, struct error *error)
{
    if (!y4m_read_header(stdin, &stream->header, error))
        return false;
    stream->source = stream->target = stream->header.picture;
    if (!filter_accepts(stream->filter, &stream->source))
        return error_set(error,
                         "%s cannot take the pixel format C%s (%s): convert it with ffmpeg -pix_fmt yuv420p",
                         name, stream->header.tag, stream->header.pixel_format);
    for (unsigned i = 0; i < FRAMES_IN_FLIGHT; i++)
        if (!filter_prepare(stream->filter, &stream->source, &stream->slots[i].job, error))
            return false;
    filter_resize(stream->filter, &stream->target.width, &stream->target.height);
    if (!(stream->memory =
              malloc(MAX(picture_pack(&stream->source, NULL), picture_pack(&stream->target, NULL)))))
        return error_set(error, "out of memory");
    stream->source_bytes = picture_pack(&stream->source, stream->memory);
    stream->target_bytes = picture_pack(&stream->target, stream->memory);
    return y4m_write_header(stdout, &stream->header, stream->target.width, stream->target.height, error);
}

static bool write_until(struct stream *stream, uint64_t frame_count, struct error *error)
{
    for (; stream->progress.frames < frame_count; progress_count_frame(&stream->progress)) {
        unsigned slot = stream->progress.frames % FRAMES_IN_FLIGHT;
        if (!filter_collect(&stream->slots[slot].job, &stream->target, error))
            return error_wrap(error, "frame %" PRIu64, stream->progress.frames + 1);
        if (!y4m_write_frame(stdout, stream->slots[slot].line, stream->memory, stream->target_bytes, error))
            return false;
    }
    return true;
}

static bool pump(struct stream *stream, struct error *error)
{
    for (uint64_t count = 0;; count++) {
        if (count >= FRAMES_IN_FLIGHT && !write_until(stream, count - FRAMES_IN_FLIGHT + 1, error))
            return false;
        unsigned slot = count % FRAMES_IN_FLIGHT;
        enum y4m_result result =
            y4m_read_frame(stdin, stream->slots[slot].line, stream->memory, stream->source_bytes, error);
        if (result == Y4M_FRAME &&
            filter_submit(stream->filter, &stream->slots[slot].job, &stream->source, error))
            continue;
        /* The frames before a bad one are still written. */
        return write_until(stream, count, error) &&
               (result == Y4M_END || error_wrap(error, "frame %" PRIu64, count + 1));
    }
}

static void summarize(const struct invocation *invocation, const struct stream *stream)
{
    struct cm_device_info info = {.struct_size = sizeof info};
    cm_device_get_info(filter_device(stream->filter), &info);
    struct json json = {invocation->options[OPTION_JSON] ? stderr : NULL};
    double rate = progress_rate(&stream->progress);
    if (!json.stream && !stream->progress.silent) {
        fprintf(stderr, "%" PRIu64 " frame%s of %ux%u at %.1f fps on %s", stream->progress.frames,
                stream->progress.frames == 1 ? "" : "s", stream->target.width, stream->target.height, rate,
                info.name);
        if (info.is_virtual)
            fprintf(stderr, " (%s, %u worker%s)", info.engine, info.jobs, info.jobs == 1 ? "" : "s");
        fputc('\n', stderr);
    }
    json_open(&json, NULL, '{');
    json_number(&json, "frames", (double)stream->progress.frames);
    json_number(&json, "fps", rate);
    json_text(&json, "device", info.name);
    json_text(&json, "engine", info.engine);
    json_close(&json, '}');
}

static enum exit_status filter_stream(const struct invocation *invocation, struct error *error)
{
    if (!check_usage(invocation, error))
        return STATUS_USAGE;
    signal(SIGPIPE, SIG_IGN);
    /* Where they are pipes, larger ones let the neighbours run ahead. */
    fcntl(STDIN_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_BYTES);

    struct stream stream = {0};
    bool ok =
        create_filter(invocation, &stream, error) && start_stream(invocation->operands[0], &stream, error);
    stream.progress = progress_start(invocation->options[OPTION_QUIET] || invocation->options[OPTION_JSON]);
    ok = ok && pump(&stream, error);
    progress_end(&stream.progress);
    if (ok)
        summarize(invocation, &stream);

    for (unsigned i = 0; i < FRAMES_IN_FLIGHT; i++)
        filter_release_job(&stream.slots[i].job);
    filter_destroy(stream.filter);
    free(stream.memory);
    return exit_status_of(ok);
}

static const struct help_item help[] = {
    {NULL,
     "Filters a y4m stream from standard input to standard output, and keeps its header and frame count. "
     "Progress and the summary go to standard error. NAME is one of:"},
    {"denoise", "Intel's spatial denoiser, from its Media SDK (see install-libmfx); takes 8-bit 4:2:0"},
    {"scale", "resize to --size, without aliasing"},
    {"sharpen", "unsharp mask"},
    {"blur", "blur with a triangular window"},
    {"edges", "Sobel edge strength"},
    {"median", "3x3 median"},
    {"color", "convert from one YUV matrix to another"},
    {"PROGRAM",
     "your own kernel, as OpenCL C (.cl) or a zebin. It runs once for each pixel of each plane, and "
     "takes a read_only and a write_only image2d_t; int arguments named plane, frame and full_range "
     "are filled in, and others come from --set. A CM kernel in a CISA file gets two NV12 surfaces"},
    {0},
};

const struct command filter_command = {
    .name = "filter",
    .synopsis = "NAME [OPTION...] < in.y4m > out.y4m",
    .summary = "filter a video",
    .help = help,
    .examples =
        "ffmpeg -i in.mp4 -pix_fmt yuv420p -f yuv4mpegpipe - | cmrt filter denoise | ffmpeg -i - out.mp4\n"
        "cmrt filter scale --size 1280x720 < in.y4m > out.y4m\n"
        "cmrt filter gamma.cl --set power=1.6 < in.y4m > out.y4m\n",
    .options = OPTIONS(STRENGTH, JSON),
    .min_operands = 1,
    .max_operands = 1,
    .run = filter_stream,
};
