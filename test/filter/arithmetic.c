/* The built-in filters beside their definitions in plain C, at each depth and subsampling, and at the edges.
 */
#include "filter/clip.h"
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static struct clip clip;
static int setting;
static bool is_interlaced;

/* Rounding, and that of what lies between two passes. */
#define ONE_PASS 0.51
#define TWO_PASSES 1.2

/* Sizes that end inside a dword, a block and a strip, and one of a single pixel. */
static const struct layout {
    int width, height;
    const char *tags;
} layouts[] = {
    {70, 38, "C420jpeg"},    {33, 17, "C420p10"},  {137, 5, "C422"},    {7, 135, "C444p16"},
    {21, 9, "C411"},         {10, 6, "C444alpha"}, {35, 13, "Cmono12"}, {1, 1, "C420jpeg"},
    {38, 22, "C420jpeg It"}, {9, 7, "C422p10 Ib"},
};

static void in_every_layout(const char *arguments,
                            double (*expected)(const struct clip *, const struct clip *, struct place),
                            double tolerance)
{
    for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts); layout++) {
        clip_make(&clip, "in", layout->width, layout->height, 2, layout->tags);
        is_interlaced = strstr(layout->tags, " I");
        if (clip.planes > 1 || strncmp(arguments, "color", strlen("color")) != 0)
            clip_expect(&clip, arguments, expected, tolerance);
    }
}

/* The nearest row of the same field. */
static int row_in_field(const struct clip *in, int plane, int y)
{
    int last = clip_height(in, plane) - 1;
    if (!is_interlaced || !last)
        return y;
    return y < 0 ? y & 1 : y > last ? last - ((y - last) & 1) : y;
}

/* A neighbour in the same field. */
static int near(const struct clip *in, struct place at, int right, int down)
{
    at = moved(at, right, is_interlaced ? 2 * down : down);
    at.y = row_in_field(in, at.plane, at.y);
    return clip_at(in, at);
}

static double triangle(const struct clip *in, struct place at, int radius)
{
    double sum = 0, side = radius + 1;
    for (int y = -radius; y <= radius; y++)
        for (int x = -radius; x <= radius; x++)
            sum += (side - abs(x)) * (side - abs(y)) * near(in, at, x, y);
    return sum / pow(side, 4);
}

static double blurred(const struct clip *in, const struct clip *out, struct place at)
{
    return triangle(in, at, setting);
}

static void blur(void **state)
{
    setting = 2;
    in_every_layout("blur", blurred, TWO_PASSES);
    setting = 16;
    in_every_layout("blur --radius 16", blurred, TWO_PASSES);
}

static double sharpened(const struct clip *in, const struct clip *out, struct place at)
{
    return clip_at(in, at) + (at.plane ? 0 : 2.5 * (clip_at(in, at) - triangle(in, at, 1)));
}

static void sharpen(void **state)
{
    in_every_layout("sharpen --amount 2.5", sharpened, ONE_PASS);
}

static double edge_strength(const struct clip *in, const struct clip *out, struct place at)
{
    if (at.plane)
        return at.plane == 3 ? clip_at(in, at) : 1 << (in->bits - 1);
    int across = 0, down = 0;
    for (int i = -1; i <= 1; i++) {
        across += (2 - abs(i)) * (near(in, at, 1, i) - near(in, at, -1, i));
        down += (2 - abs(i)) * (near(in, at, i, 1) - near(in, at, i, -1));
    }
    return abs(across) + abs(down);
}

static void edges(void **state)
{
    in_every_layout("edges", edge_strength, 0);
}

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static double median_of_nine(const struct clip *in, const struct clip *out, struct place at)
{
    int around[9];
    for (int i = 0; i < 9; i++)
        around[i] = near(in, at, i % 3 - 1, i / 3 - 1);
    qsort(around, 9, sizeof around[0], compare_ints);
    return around[4];
}

static void median(void **state)
{
    in_every_layout("median", median_of_nine, 0);
}

/* The same place in another plane, and in the same field. */
static struct place in_plane(const struct clip *in, struct place at, int plane)
{
    int left = (at.plane % 3 ? in->shift_x : 0), up = (at.plane % 3 ? in->shift_y : 0);
    int right = (plane % 3 ? in->shift_x : 0), down = (plane % 3 ? in->shift_y : 0);
    int y = is_interlaced ? (at.y / 2 << up >> down) * 2 + at.y % 2 : at.y << up >> down;
    return (struct place){at.frame, plane, at.x << left >> right, y};
}

static double denoised(const struct clip *in, const struct clip *out, struct place at)
{
    if (at.plane == 3)
        return clip_at(in, at);
    struct place cell = in_plane(in, at, 0);
    cell.x &= ~1;
    cell.y &= is_interlaced ? ~2 : ~1;
    int mean = 0;
    double variance = 0;
    for (int i = 0; i < 16; i++)
        mean += near(in, cell, i % 4, i / 4);
    for (int i = 0; i < 16; i++)
        variance += pow(near(in, cell, i % 4 - 2, i / 4 - 2) - (mean >> 4), 2) / 16;
    double exponent = (in->bits == 8 ? floor(variance) : variance) / (setting * pow(4, in->bits - 8));

    double sum = 0, total = 0;
    for (int i = 0; i < 9; i++) {
        int x = i % 3 - 1, y = i / 3 - 1;
        sum += exp2(-exponent * (abs(x) + abs(y))) * near(in, at, x, y);
        total += exp2(-exponent * (abs(x) + abs(y)));
    }
    return sum / total;
}

static void denoise(void **state)
{
    setting = 900;
    in_every_layout("denoise --strength 900", denoised, 0.53);
}

/* From recommendation 2020 to 601, by way of RGB. */
static double recolored(const struct clip *in, const struct clip *out, struct place at)
{
    if (at.plane == 3)
        return clip_at(in, at);
    double gray = 1 << (in->bits - 1), luma_steps = 219.0 / 224;
    double y = near(in, in_plane(in, at, 0), 0, 0) / luma_steps;
    double u = near(in, in_plane(in, at, 1), 0, 0) - gray, v = near(in, in_plane(in, at, 2), 0, 0) - gray;
    double red = y + 1.4746 * v, blue = y + 1.8814 * u, green = (y - 0.2627 * red - 0.0593 * blue) / 0.678;
    y = 0.299 * red + 0.587 * green + 0.114 * blue;
    return at.plane == 0 ? y * luma_steps : gray + (at.plane == 1 ? (blue - y) / 1.772 : (red - y) / 1.402);
}

static void color(void **state)
{
    in_every_layout("color --from 2020 --to 601", recolored, 0.52);
}

/* `setting` is the window's reach. */
static double window(double x)
{
    x = fabs(x);
    if (x >= setting || x == 0)
        return x == 0;
    if (setting == 2)
        return x < 1 ? 1.5 * pow(x, 3) - 2.5 * x * x + 1 : -0.5 * pow(x, 3) + 2.5 * x * x - 4 * x + 2;
    return setting == 1 ? 1 - x : sin(M_PI * x) / (M_PI * x) * sin(M_PI * x / 3) / (M_PI * x / 3);
}

/* In these clips 4:2:2 and 4:1:1 have their chroma on the left luma sample, and 4:2:0 in the middle. */
static double scaled(const struct clip *in, const struct clip *out, struct place at)
{
    double site = at.plane % 3 && !in->shift_y ? 0.5 / (1 << in->shift_x) : 0.5;
    double ratio_x = (double)clip_width(in, at.plane) / clip_width(out, at.plane);
    double ratio_y = (double)clip_height(in, at.plane) / clip_height(out, at.plane);
    double x = (at.x + site) * ratio_x - site, y = (at.y + 0.5) * ratio_y - 0.5;
    double stretch_x = fmax(ratio_x, 1), stretch_y = fmax(ratio_y, 1) * (is_interlaced ? 2 : 1);

    double sum = 0, total = 0;
    for (int row = (int)floor(y - 3 * stretch_y); row <= y + 3 * stretch_y; row++)
        for (int column = (int)floor(x - 3 * stretch_x); column <= x + 3 * stretch_x; column++) {
            if (is_interlaced && (row - at.y) % 2)
                continue;
            double weight = window((column - x) / stretch_x) * window((row - y) / stretch_y);
            sum += weight *
                   clip_at(in, (struct place){at.frame, at.plane, column, row_in_field(in, at.plane, row)});
            total += weight;
        }
    return sum / total;
}

static void scale(void **state)
{
    setting = 1;
    in_every_layout("scale --size 45x26", scaled, TWO_PASSES);
    in_every_layout("scale --size 3x1", scaled, TWO_PASSES);
}

/* At 16 bits there is no room for what overshoots between the passes, so those are left out. */
static void scale_by_other_methods(void **state)
{
    static const char *const cases[] = {"scale --size 101x57 --method bicubic",
                                        "scale --size 19x12 --method Lanczos"};
    for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts); layout++) {
        clip_make(&clip, "in", layout->width, layout->height, 1, layout->tags);
        is_interlaced = strstr(layout->tags, " I");
        for (setting = 2; setting <= 3 && clip.bits < 16; setting++)
            clip_expect(&clip, cases[setting - 2], scaled, 0.7);
    }
}

/* More threads across than Gen8 can start at once. */
static void a_wide_plane_takes_several_launches(void **state)
{
    is_interlaced = false;
    clip_make(&clip, "in", 16384, 2, 1, "Cmono10");
    clip_expect(&clip, "median --device virtual:bdw --engine interp", median_of_nine, 0);
}

/* The interpreter with the checker, which would also find a race or a stray access. */
static void every_platform_gives_the_same(void **state)
{
    static const char chain[] =
        "denoise --then blur --then sharpen --then color --then median --then scale --size 21x19 "
        "--method bicubic --then edges --quiet";
    static const char *const depths[] = {"C420jpeg", "C422p10"};
    for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
        clip_make(&clip, "in", 35, 10, 1, depths[i]);
        shell("cmrt filter %s < in > expected; for p in bdw chv skl glk icl tgl; do"
              "  cmrt filter %s --device virtual:$p --check < in | cmp - expected; done",
              chain, chain);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blur),
        cmocka_unit_test(sharpen),
        cmocka_unit_test(edges),
        cmocka_unit_test(median),
        cmocka_unit_test(denoise),
        cmocka_unit_test(color),
        cmocka_unit_test(scale),
        cmocka_unit_test(scale_by_other_methods),
        cmocka_unit_test(a_wide_plane_takes_several_launches),
        cmocka_unit_test(every_platform_gives_the_same),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
