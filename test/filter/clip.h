/* Small y4m clips in memory, for tests that compute in plain C what a filter should give. */
#pragma once

#include <stdint.h>

struct clip {
    int width, height, frames, planes, bits, shift_x, shift_y;
    uint16_t samples[1 << 17];
};

/* A place in a clip. */
struct place {
    int frame, plane, x, y;
};

/* Makes gentle waves with noise that drift from frame to frame, and writes them to a file. `tags` are the
 * header's fields after the size, such as "C420p10 It". */
void clip_make(struct clip *clip, const char *path, int width, int height, int frames, const char *tags);

int clip_width(const struct clip *clip, int plane);
int clip_height(const struct clip *clip, int plane);

/* Beyond an edge, or the first or last frame, it is the nearest sample. */
int clip_at(const struct clip *clip, struct place place);

static inline struct place moved(struct place place, int right, int down)
{
    return (struct place){place.frame, place.plane, place.x + right, place.y + down};
}

static inline double clip_white(const struct clip *clip)
{
    return (1 << clip->bits) - 1;
}

/* Runs `cmrt filter` with these arguments on the file `in`. Each sample of the result must be within
 * `tolerance` of what `expected` gives, once that is held to the samples' range. A tolerance of 0.5 is exact
 * rounding. */
void clip_expect(const struct clip *input, const char *arguments,
                 double (*expected)(const struct clip *input, const struct clip *result, struct place place),
                 double tolerance);
