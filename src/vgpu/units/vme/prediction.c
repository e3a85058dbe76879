/* Predicts a partition from a reference at a vector in quarter pixels.
 *
 * A sample halfway between pixels comes from the filter (-1, 5, 5, -1) / 8. The one in the middle of four
 * pixels is filtered down first, and then across. Any other is the mean of the two nearest of these, chosen
 * as in H.264 (8.4.2.2.1). The manual (3.1.3.1) rounds to nearest and says nothing of two dimensions. The
 * clips are matched only in this order, and only if every step rounds down. */
#include "vgpu/units/vme/vme.h"

/* A plane's first pixel lies MARGIN to the left of the match and as far above it. Bit 0 of a plane's number
 * moves it right by half a pixel, and bit 1 down. */
enum { PITCH = 24, MARGIN = 2, TAPS_AFTER = 3, CHUNK = 16 };
enum { WHOLE, ACROSS, DOWN, DIAGONAL };

/* Rows run into each other, and what is computed beyond the patch's width is never used. That way the loops
 * have a fixed length, and compilers vectorise them. */
static void filter(const uint8_t *restrict from, int step, bool bilinear, unsigned rows, uint8_t *restrict to)
{
    const int16_t inner = bilinear ? 4 : 5, outer = !bilinear;
    for (int chunk = PITCH; chunk < (int)rows * PITCH; chunk += CHUNK) {
        const uint8_t *p = from + chunk;
        for (int i = 0; i < CHUNK; i++) {
            int16_t sum = (int16_t)(inner * (p[i] + p[i + step]) - outer * (p[i - step] + p[i + 2 * step]));
            to[chunk + i] = (uint8_t)CLAMP(sum >> 3, 0, UINT8_MAX);
        }
    }
}

void vme_load_patch(const struct vme *vme, const struct vme_picture *reference, struct vme_area area,
                    struct vme_vector vector, bool reaches_around, struct vme_patch *patch)
{
    struct vme_rectangle match = {(int32_t)vme->controls.source_x + area.x + (vector.x >> 2),
                                  (int32_t)vme->controls.source_y + area.y + (vector.y >> 2), area.width,
                                  area.height};
    patch->area = area;
    patch->origin = (struct vme_vector){(int16_t)(vector.x & ~3), (int16_t)(vector.y & ~3)};
    if (!reaches_around && !((vector.x | vector.y) & 3)) {
        vme_fetch(reference, match, patch->planes[WHOLE] + MARGIN * PITCH + MARGIN, PITCH, vme->reads);
        return;
    }
    const struct vme_rectangle around = {match.x - MARGIN, match.y - MARGIN, area.width + MARGIN + TAPS_AFTER,
                                         area.height + MARGIN + TAPS_AFTER};
    vme_fetch(reference, around, patch->planes[WHOLE], PITCH, vme->reads);
    for (unsigned plane = ACROSS; plane <= DIAGONAL; plane++)
        filter(patch->planes[plane == DIAGONAL ? DOWN : WHOLE], plane == DOWN ? PITCH : 1,
               vme->controls.bilinear, MARGIN + area.height + 1, patch->planes[plane]);
}

/* x and y count half pixels from the patch's origin. */
static const uint8_t *samples_at(const struct vme_patch *patch, int x, int y)
{
    return patch->planes[(x & 1) | (y & 1) << 1] + (MARGIN + (y >> 1)) * PITCH + MARGIN + (x >> 1);
}

static void average_row(const uint8_t *restrict a, const uint8_t *restrict b, uint8_t *restrict to)
{
    for (int x = 0; x < VME_SIZE; x++)
        to[x] = (a[x] + b[x]) >> 1;
}

void vme_predict(const struct vme_patch *patch, struct vme_vector vector, struct vme_pixels *prediction)
{
    const struct vme_area area = patch->area;
    int x = (int16_t)(vector.x - patch->origin.x), y = (int16_t)(vector.y - patch->origin.y);
    int left = x >> 1, right = (x + 1) >> 1, above = y >> 1, below = (y + 1) >> 1;
    /* Of two diagonals, take the one that has no whole pixel. */
    bool rises = (left + above) % 2 == 0;
    const uint8_t *a = samples_at(patch, left, rises ? below : above);
    const uint8_t *b = samples_at(patch, right, rises ? above : below);
    for (unsigned row = 0; row < area.height; row++)
        average_row(a + row * PITCH, b + row * PITCH, prediction->at + (area.y + row) * VME_SIZE + area.x);
}

/* The manual, 3.1.4. */
bool vme_mix(const struct vme *vme, struct vme_pixels *restrict forward,
             const struct vme_pixels *restrict backward)
{
    const uint8_t weight = vme->controls.backward_weight;
    if (weight != 16 && weight != 21 && weight != 32 && weight != 43 && weight != 48)
        return VME_REFUSE(vme, backward_weight);
    for (int i = 0; i < VME_SIZE * VME_SIZE; i++)
        forward->at[i] = (uint16_t)((64 - weight) * forward->at[i] + weight * backward->at[i] + 32) >> 6;
    return true;
}

uint32_t vme_inter_distortion(const struct vme *vme, const struct vme_pixels *prediction,
                              struct vme_area area)
{
    return vme_measure(vme->inter_metric, &vme->source, prediction, area);
}
