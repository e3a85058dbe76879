/* This reads only the y4m that the tests make, and shares no code with the command's reader. */
#include "filter/clip.h"

#include "support/shell.h"
#include "support/test.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void read_tags(struct clip *clip, const char *tags)
{
    const char *layout = strchr(tags, 'C') + 1, *depth = layout + (*layout == 'm' ? 4 : 3);
    depth += *depth == 'p';
    clip->bits = *depth == '1' || *depth == '9' ? (int)strtol(depth, NULL, 10) : 8;
    clip->planes = *layout == 'm' ? 1 : strstr(layout, "alpha") ? 4 : 3;
    clip->shift_x = !strncmp(layout, "411", 3) ? 2 : !strncmp(layout, "42", 2);
    clip->shift_y = !strncmp(layout, "420", 3);
}

int clip_width(const struct clip *clip, int plane)
{
    return plane % 3 ? DIV_ROUND_UP(clip->width, 1 << clip->shift_x) : clip->width;
}

int clip_height(const struct clip *clip, int plane)
{
    return plane % 3 ? DIV_ROUND_UP(clip->height, 1 << clip->shift_y) : clip->height;
}

static int plane_start(const struct clip *clip, int plane)
{
    return plane ? plane_start(clip, plane - 1) + clip_width(clip, plane - 1) * clip_height(clip, plane - 1)
                 : 0;
}

static int frame_samples(const struct clip *clip)
{
    return plane_start(clip, clip->planes);
}

static struct place place_of(const struct clip *clip, int index)
{
    struct place place = {.frame = index / frame_samples(clip)};
    index %= frame_samples(clip);
    while (index >= plane_start(clip, place.plane + 1))
        place.plane++;
    index -= plane_start(clip, place.plane);
    return moved(place, index % clip_width(clip, place.plane), index / clip_width(clip, place.plane));
}

int clip_at(const struct clip *clip, struct place place)
{
    int width = clip_width(clip, place.plane), height = clip_height(clip, place.plane);
    return clip->samples[CLAMP(place.frame, 0, clip->frames - 1) * frame_samples(clip) +
                         plane_start(clip, place.plane) + CLAMP(place.y, 0, height - 1) * width +
                         CLAMP(place.x, 0, width - 1)];
}

void clip_make(struct clip *clip, const char *path, int width, int height, int frames, const char *tags)
{
    *clip = (struct clip){width, height, frames};
    read_tags(clip, tags);
    assert_true(frames * frame_samples(clip) <= (int)ARRAY_SIZE(clip->samples));
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "YUV4MPEG2 W%d H%d F25:1 %s\n", width, height, tags);
    unsigned short seed[3] = {(unsigned short)width, (unsigned short)height};
    for (int i = 0; i < frames * frame_samples(clip); i++) {
        struct place at = place_of(clip, i);
        double wave = 0.5 + 0.55 * sin(0.3 * at.x + at.plane + 0.08 * at.frame) * cos(0.2 * at.y);
        double level = wave + 0.08 * (erand48(seed) - 0.5);
        clip->samples[i] = (uint16_t)lrint(CLAMP(level, 0, 1) * clip_white(clip));
        if (i % frame_samples(clip) == 0)
            fputs("FRAME\n", file);
        fwrite(&clip->samples[i], clip->bits > 8 ? 2 : 1, 1, file);
    }
    assert_int_equal(fclose(file), 0);
}

static void read_clip(struct clip *clip, const char *path)
{
    char line[256];
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    assert_non_null(fgets(line, sizeof line, file));
    *clip = (struct clip){(int)strtol(strstr(line, " W") + 2, NULL, 10),
                          (int)strtol(strstr(line, " H") + 2, NULL, 10)};
    read_tags(clip, line);
    for (uint16_t *sample = clip->samples; fgets(line, sizeof line, file); clip->frames++) {
        assert_true((clip->frames + 1) * frame_samples(clip) <= (int)ARRAY_SIZE(clip->samples));
        for (int i = 0; i < frame_samples(clip); i++)
            assert_int_equal(fread(sample++, clip->bits > 8 ? 2 : 1, 1, file), 1);
    }
    fclose(file);
}

void clip_expect(const struct clip *input, const char *arguments,
                 double (*expected)(const struct clip *input, const struct clip *result, struct place place),
                 double tolerance)
{
    static struct clip result;
    shell("cmrt filter %s --quiet < in > out", arguments);
    read_clip(&result, "out");
    assert_int_equal(result.frames, input->frames);
    for (int i = 0; i < result.frames * frame_samples(&result); i++) {
        struct place at = place_of(&result, i);
        double value = expected(input, &result, at);
        if (!(fabs(result.samples[i] - CLAMP(value, 0, clip_white(&result))) <= tolerance))
            fail_msg("%s on %dx%d of %d bits: (%d, %d) of plane %d in frame %d is %d, and should be %.3f",
                     arguments, input->width, input->height, input->bits, at.x, at.y, at.plane, at.frame,
                     result.samples[i], value);
    }
}
