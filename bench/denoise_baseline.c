/* SpatialDenoiser_8x8_NV12 in plain C: the baseline for its speed
 * targets. Build it unchanged with -O3 -march=native. Frames are packed NV12 of even size; strength > 0. */
#include <math.h>
#include <stdint.h>

struct plane {
    const uint8_t *data;
    int width, height, pitch, step;
};

static inline int at(struct plane p, int x, int y)
{
    x = x < 0 ? 0 : x >= p.width ? p.width - 1 : x;
    y = y < 0 ? 0 : y >= p.height ? p.height - 1 : y;
    return p.data[y * p.pitch + x * p.step];
}

static inline int dispersion(struct plane luma, int x, int y)
{
    int mean = 0, squares = 0;
    for (int j = 0; j < 4; j++)
        for (int i = 0; i < 4; i++)
            mean += at(luma, x + i, y + j);
    mean >>= 4;
    for (int j = -2; j < 2; j++)
        for (int i = -2; i < 2; i++) {
            int difference = at(luma, x + i, y + j) - mean;
            squares += difference * difference;
        }
    return squares >> 4;
}

static inline uint8_t smooth(struct plane p, int x, int y, float side, float corner)
{
    int sides = at(p, x - 1, y) + at(p, x + 1, y) + at(p, x, y - 1) + at(p, x, y + 1);
    int corners = at(p, x - 1, y - 1) + at(p, x + 1, y - 1) + at(p, x - 1, y + 1) + at(p, x + 1, y + 1);
    return (uint8_t)((at(p, x, y) + side * sides + corner * corners) / (1 + 4 * (side + corner)) + 0.5f);
}

void denoise_baseline(const uint8_t *in, uint8_t *out, int width, int height, int strength)
{
    struct plane luma = {in, width, height, width, 1};
    for (int y = 0; y < height; y += 2)
        for (int x = 0; x < width; x += 2) {
            float ratio = (float)dispersion(luma, x, y) / strength;
            float side = exp2f(-ratio), corner = exp2f(-2 * ratio);
            for (int j = 0; j < 2; j++)
                for (int i = 0; i < 2; i++)
                    out[(y + j) * width + x + i] = smooth(luma, x + i, y + j, side, corner);
            for (int c = 0; c < 2; c++) {
                struct plane chroma = {in + width * height + c, width / 2, height / 2, width, 2};
                out[(height + y / 2) * width + x + c] = smooth(chroma, x / 2, y / 2, side, corner);
            }
        }
}
