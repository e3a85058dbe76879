/* cmrt filter: runs a chain of filters over a y4m stream, from standard input to standard output. */
#include "cli/examination.h"
#include "cli/filter_chain.h"
#include "cli/filter_pump.h"
#include "cli/json.h"
#include "cli/streams.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PIPE_BYTES (1 << 20)

static bool open_inputs(const char *const *paths, struct pump *pump, struct error *error)
{
    size_t count = 0;
    while (paths[count])
        count++;
    if (!(pump->inputs = calloc(count + 1, sizeof *pump->inputs)))
        return error_set(error, "out of memory");
    for (uint32_t i = 0; i < count; i++)
        if (!pump_open_input(paths[i], &pump->inputs[pump->input_count++], error) ||
            !succeeded(cm_video_start_input(pump->video, i, &pump->inputs[i].header.format), error))
            return false;
    return true;
}

static bool start_stream(struct pump *pump, struct error *error)
{
    struct y4m_header header;
    if (!y4m_read_header(STDIN_FILENO, &header, error))
        return false;
    pump->from = pump->to = header.format;
    cm_status status = cm_video_start(pump->video, &pump->from, &pump->to);
    if (status == CM_SURFACE_FORMAT_NOT_SUPPORTED)
        return error_set(error, "%s. The stream is C%s (%s): convert it with ffmpeg -pix_fmt yuv420p",
                         cm_last_error(), header.tag, header.pixel_format);
    return succeeded(status, error) && y4m_write_header(STDOUT_FILENO, &header, &pump->to, error);
}

static void summarize(const struct invocation *invocation, const struct pump *pump)
{
    struct cm_video_info video = {.struct_size = sizeof video};
    struct cm_device_info info = {.struct_size = sizeof info};
    struct cm_device_stats stats = {.struct_size = sizeof stats};
    cm_video_get_info(pump->video, &video);
    cm_device_get_info(video.device, &info);
    cm_device_get_stats(video.device, &stats);
    struct json json = {invocation->options[OPTION_JSON] ? stderr : NULL};
    double rate = progress_rate(&pump->progress);
    if (!json.stream && !pump->progress.silent) {
        fprintf(stderr, "%" PRIu64 " frame%s of %ux%u at %.1f fps on %s", pump->progress.frames,
                pump->progress.frames == 1 ? "" : "s", pump->to.width, pump->to.height, rate, info.name);
        if (info.is_virtual)
            fprintf(stderr, " (%s, %u worker%s)", info.engine, info.jobs, info.jobs == 1 ? "" : "s");
        fputc('\n', stderr);
    }
    json_open(&json, NULL, '{');
    json_number(&json, "frames", (double)pump->progress.frames);
    json_number(&json, "fps", rate);
    json_text(&json, "device", info.name);
    json_text(&json, "engine", info.engine);
    json_number(&json, "uploads", (double)video.uploads);
    json_number(&json, "downloads", (double)video.downloads);
    json_number(&json, "uploaded_bytes", (double)stats.uploaded_bytes);
    json_number(&json, "downloaded_bytes", (double)stats.downloaded_bytes);
    json_close(&json, '}');
}

static bool run_chain(const struct invocation *invocation, const struct filter_chain *chain,
                      struct error *error)
{
    signal(SIGPIPE, SIG_IGN);
    /* Where they are pipes, larger ones let the neighbours run ahead. */
    fcntl(STDIN_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_BYTES);

    struct pump pump = {0};
    bool ok = succeeded(cm_video_create(&chain->list.params, &pump.video), error) &&
              open_inputs(chain->input_paths, &pump, error) && start_stream(&pump, error);
    pump.progress = progress_start(invocation->options[OPTION_QUIET] || invocation->options[OPTION_JSON]);
    ok = ok && pump_run(&pump, error);
    progress_end(&pump.progress);
    if (ok)
        summarize(invocation, &pump);

    for (uint32_t i = 0; i < pump.input_count; i++)
        pump_close_input(&pump.inputs[i]);
    free(pump.inputs);
    cm_video_destroy(&pump.video);
    return ok;
}

static bool check_redirection(struct error *error)
{
    return !(isatty(STDIN_FILENO) || isatty(STDOUT_FILENO)) ||
           error_set(error, "filter reads and writes y4m video: redirect its input and output");
}

static enum exit_status filter_stream(const struct invocation *invocation, struct error *error)
{
    struct filter_chain chain;
    enum exit_status status = STATUS_USAGE;
    if (filter_chain_read(invocation, &chain, error) && check_redirection(error))
        status = exit_status_of(run_chain(invocation, &chain, error));
    filter_chain_release(&chain);
    return status;
}

static enum exit_status examine_stream(const struct invocation *invocation, struct error *error)
{
    static const enum option_id files[] = {OPTION_REPORT, OPTION_LISTING};
    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        const char *path = invocation->options[files[i]];
        if (path && (!strcmp(path, "-") || streams_share_output(path)))
            return error_code(error, STATUS_USAGE, "--%s cannot go to standard output, which has the video",
                              option_infos[files[i]].name);
    }
    return examine(invocation, filter_stream, error);
}

static const struct help_item help[] = {
    {NULL,
     "Filters a y4m stream from standard input to standard output. It keeps the frame count, and updates the "
     "header. Progress and the summary go to standard error. NAME is one of:"},
    {"denoise", "smooth flat areas, and keep edges"},
    {"scale", "resize to --size, without aliasing"},
    {"sharpen", "unsharp mask"},
    {"blur", "blur with a triangular window"},
    {"edges", "Sobel edge strength"},
    {"median", "3x3 median"},
    {"color", "convert from one YUV matrix to another"},
    {"PROGRAM",
     "your own kernels, as CM or OpenCL C, or built from either. A kernel takes an image to read and one to "
     "write, and runs for each plane; a CM kernel without the argument plane gets whole NV12 frames. Images "
     "named prev, next, prev_out and original, and int arguments such as plane, frame and full_range, are "
     "filled in. Others come from --set and --input"},
    {0},
};

const struct command filter_command = {
    .name = "filter",
    .synopsis = "NAME [OPTION...] [--then NAME [OPTION...]]... < in.y4m > out.y4m",
    .summary = "filter a video",
    .help = help,
    .examples =
        "ffmpeg -i in.mp4 -pix_fmt yuv420p -f yuv4mpegpipe - | cmrt filter denoise | ffmpeg -i - out.mp4\n"
        "cmrt filter denoise --then scale --size 1280x720 --method lanczos < in.y4m > out.y4m\n"
        "cmrt filter gamma.cl --set power=1.6 < in.y4m > out.y4m\n",
    .options = OPTIONS(STRENGTH, JSON),
    .min_operands = 1,
    .max_operands = 1,
    .run = examine_stream,
};
