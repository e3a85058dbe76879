/* The filters of examples/filters beside plain C, at 8 and 10 bits. Each runs as its opening comment says. */
#include "filter/clip.h"
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define EXAMPLE(name) "'" SOURCE_DIR "/examples/filters/" name "' "

static struct clip clip, logo;

static void at_both_depths(const char *interlacing, const char *arguments,
                           double (*expected)(const struct clip *, const struct clip *, struct place),
                           double tolerance)
{
    static const char *const depths[] = {"C420jpeg", "C420p10"};
    for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
        char tags[32];
        snprintf(tags, sizeof tags, "%s %s", depths[i], interlacing);
        clip_make(&clip, "in", 42, 20, 4, tags);
        clip_expect(&clip, arguments, expected, tolerance);
    }
}

static int in_frame(const struct clip *in, struct place at, int later, int down)
{
    at.frame += later;
    return clip_at(in, moved(at, 0, down));
}

static double averaged_in_time(const struct clip *in, const struct clip *out, struct place at)
{
    int present = clip_at(in, at), sum = 2 * present;
    for (int later = -1; later <= 1; later += 2) {
        int other = in_frame(in, at, later, 0);
        sum += abs(other - present) > 12 << (in->bits - 8) ? present : other;
    }
    return (sum + 2) >> 2;
}

static void temporal_denoise(void **state)
{
    shell_require_cm_compiler();
    at_both_depths("Ip", EXAMPLE("temporal.cm") "--block 16x8 --set threshold=12", averaged_in_time, 0);
}

static int missing_parity;

static double deinterlaced(const struct clip *in, const struct clip *out, struct place at)
{
    if (at.y % 2 != missing_parity)
        return clip_at(in, at);
    int up = at.y ? -1 : 1, down = at.y + 1 < clip_height(in, at.plane) ? 1 : -1;
    int above = in_frame(in, at, 0, up), below = in_frame(in, at, 0, down);
    int before = in_frame(in, at, -1, 0), after = clip_at(in, at), motion = abs(before - after) / 2;
    for (int later = -1; later <= 1; later += 2) {
        int change =
            (abs(in_frame(in, at, later, up) - above) + abs(in_frame(in, at, later, down) - below)) / 2;
        motion = MAX(motion, change);
    }
    int still = (before + after) / 2, sample = CLAMP((above + below) / 2, still - motion, still + motion);
    return sample;
}

static void deinterlace(void **state)
{
    shell_require_cm_compiler();
    for (missing_parity = 0; missing_parity < 2; missing_parity++)
        at_both_depths(missing_parity ? "It" : "Ib",
                       EXAMPLE("deinterlace.cm") "--block 16x4 --fields deinterlace", deinterlaced, 0);
    assert_string_equal(shell("head -1 out"), "YUV4MPEG2 W42 H20 F25:1 C420p10 Ip\n");
}

static double gaussian(const struct clip *in, const struct clip *out, struct place at)
{
    double sum = 0, total = 0;
    for (int y = -6; y <= 6; y++)
        for (int x = -6; x <= 6; x++) {
            sum += exp(-(x * x + y * y) / 8.0) * clip_at(in, moved(at, x, y));
            total += exp(-(x * x + y * y) / 8.0);
        }
    return sum / total;
}

static void two_pass_blur(void **state)
{
    shell_require_compiler();
    at_both_depths(
        "Ip",
        EXAMPLE("gaussian.cl") "--kernel gaussian,direction=1,0,format=f32 --kernel gaussian,direction=0,1 "
                               "--set sigma=2",
        gaussian, 0.52);
}

static double equalized(const struct clip *in, const struct clip *out, struct place at)
{
    if (at.plane)
        return clip_at(in, at);
    double darker = 0;
    for (int y = 0; y < in->height; y++)
        for (int x = 0; x < in->width; x++)
            darker += clip_at(in, (struct place){at.frame, 0, x, y}) <= clip_at(in, at);
    return (16 + 219 * darker / (in->width * in->height)) / 255 * clip_white(in);
}

static void histogram_equalization(void **state)
{
    shell_require_compiler();
    at_both_depths("Ip",
                   EXAMPLE("equalize.cl") "--kernel count --kernel accumulate,range=1x1 --kernel apply "
                                          "--set counts=buffer:4096 --set curve=buffer:4096",
                   equalized, 0.52);
}

/* Linear in each channel by itself, so that trilinear interpolation gives it exactly. */
static void grade(const double in[3], double out[3])
{
    out[0] = in[1] * in[2];
    out[1] = 1 - in[0];
    out[2] = 0.2 + 0.6 * in[0] * in[1];
}

static double graded(const struct clip *in, const struct clip *out, struct place at)
{
    double step = 1 << (in->bits - 8), rgb[3], new[3];
    struct place luma = {at.frame, 0, at.plane ? 2 * at.x : at.x, at.plane ? 2 * at.y : at.y};
    double y = (clip_at(in, luma) / step - 16) / 219;
    double u = (clip_at(in, (struct place){at.frame, 1, luma.x / 2, luma.y / 2}) / step - 128) / 224;
    double v = (clip_at(in, (struct place){at.frame, 2, luma.x / 2, luma.y / 2}) / step - 128) / 224;
    rgb[0] = y + 1.5748 * v;
    rgb[2] = y + 1.8556 * u;
    rgb[1] = (y - 0.2126 * rgb[0] - 0.0722 * rgb[2]) / 0.7152;
    for (int i = 0; i < 3; i++)
        rgb[i] = CLAMP(rgb[i], 0, 1);
    grade(rgb, new);
    y = 0.2126 * new[0] + 0.7152 * new[1] + 0.0722 * new[2];
    if (!at.plane)
        return step * (16 + 219 * y);
    return step * (128 + 224 * (at.plane == 1 ? (new[2] - y) / 1.8556 : (new[0] - y) / 1.5748));
}

static void color_table(void **state)
{
    enum { SIDE = 5 };
    shell_require_compiler();
    FILE *file = fopen("my look.raw", "w");
    assert_non_null(file);
    for (int blue = 0; blue < SIDE; blue++)
        for (int green = 0; green < SIDE; green++)
            for (int red = 0; red < SIDE; red++) {
                double out[3];
                grade((double[]){red / (SIDE - 1.0), green / (SIDE - 1.0), blue / (SIDE - 1.0)}, out);
                fwrite((float[]){(float)out[0], (float)out[1], (float)out[2], 1}, sizeof(float), 4, file);
            }
    assert_int_equal(fclose(file), 0);
    at_both_depths(
        "Ip",
        EXAMPLE("lut3d.cl") "--set 'table=3d:5x5x5:rgba32f,in=my look.raw' --set matrix_coefficients=709",
        graded, 0.53);
}

/* The logo has fewer frames, so its last one repeats. */
static double overlaid(const struct clip *in, const struct clip *out, struct place at)
{
    int subsampling = at.plane ? 1 << in->shift_x : 1;
    struct place in_logo = {at.frame, 3, at.x * subsampling - 6, at.y * subsampling - 4};
    if (in_logo.x < 0 || in_logo.x >= logo.width || in_logo.y < 0 || in_logo.y >= logo.height)
        return clip_at(in, at);
    double alpha = logo.planes == 4 ? clip_at(&logo, in_logo) / 255.0 : 1;
    in_logo.plane = at.plane;
    return (1 - alpha) * clip_at(in, at) +
           alpha * clip_at(&logo, in_logo) * clip_white(in) / clip_white(&logo);
}

static void overlay(void **state)
{
    shell_require_compiler();
    static const char *const logos[] = {"C444alpha", "C444p12"};
    for (size_t i = 0; i < ARRAY_SIZE(logos); i++) {
        clip_make(&logo, "my logo", 15, 9, 2, logos[i]);
        at_both_depths("Ip", EXAMPLE("overlay.cl") "--input 'logo=my logo' --set corner=6,4", overlaid, 0.53);
    }
    clip_make(&clip, "in", 24, 16, 1, "C444 It");
    clip_expect(&clip, EXAMPLE("overlay.cl") "--input 'logo=my logo' --set corner=6,4", overlaid, 0.53);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(temporal_denoise), cmocka_unit_test(deinterlace),
        cmocka_unit_test(two_pass_blur),    cmocka_unit_test(histogram_equalization),
        cmocka_unit_test(color_table),      cmocka_unit_test(overlay),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
