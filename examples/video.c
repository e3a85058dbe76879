/* Filters frames of its own with libcmrt-video: a white square on black is blurred and shrunk. */
#include <cm_video.h>
#include <stdlib.h>
#include <string.h>

#define SIDE 32

static void check(cm_status status)
{
    if (status != CM_SUCCESS) {
        fprintf(stderr, "%s\n", cm_last_error());
        exit(1);
    }
}

/* The result is lent, so it is not copied. */
static void print_results(cm_video *video, const struct cm_video_format *format)
{
    while (cm_video_ready(video)) {
        struct cm_video_frame *result = cm_video_frame(.planes = {NULL});
        check(cm_video_receive(video, result));
        const uint8_t *row = (const uint8_t *)result->planes[0] + format->height / 2 * result->strides[0];
        for (uint32_t x = 0; x < format->width; x++)
            printf("%u%c", row[x], x + 1 < format->width ? ' ' : '\n');
        check(cm_video_give_back(video, result));
    }
}

int main(void)
{
    const struct cm_video_stage stages[] = {
        *cm_video_stage(.program = "blur", .settings = (const char *[]){"radius=1", NULL}),
        *cm_video_stage(.program = "scale", .settings = (const char *[]){"size=8x8", NULL}),
    };
    cm_video *video;
    struct cm_video_format output = {.struct_size = sizeof output};
    check(cm_video_create(cm_video_params(.stages = stages, .stage_count = 2), &video));
    check(cm_video_start(video, cm_video_format(.width = SIDE, .height = SIDE, .layout = CM_VIDEO_GRAY),
                         &output));

    for (int left = 0; left <= SIDE / 2; left += SIDE / 2) {
        uint8_t pixels[SIDE][SIDE] = {{0}};
        for (int y = SIDE / 4; y < 3 * SIDE / 4; y++)
            memset(&pixels[y][left], 255, SIDE / 2);
        check(cm_video_send(video, cm_video_frame(.planes = {pixels}, .strides = {SIDE}), NULL));
        print_results(video, &output);
    }
    check(cm_video_end(video));
    print_results(video, &output);
    cm_video_destroy(&video);
    return 0;
}
