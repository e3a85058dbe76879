/* The formulas of H.264's intra prediction. The standard lists them for each block size. With the edge as one
 * line, each diagonal mode is a mean of two or three neighbours at a place on that line, whatever the size.
 */
#include "vgpu/units/vme/intra_modes.h"

#include "util/macros.h"

bool vme_edge_allows(const struct vme_edge *edge, enum vme_intra_mode mode)
{
    switch (mode) {
    case VME_DC: return true;
    case VME_VERTICAL:
    case VME_DOWN_LEFT:
    case VME_VERTICAL_LEFT: return edge->has_upper;
    case VME_HORIZONTAL:
    case VME_HORIZONTAL_UP: return edge->has_left;
    default: return edge->has_left && edge->has_upper && edge->has_corner;
    }
}

/* Places count from the corner: upwards along the top, and downwards along the left side. Beyond the ends of
 * the line its last pixels repeat. */
static int pixel(const struct vme_edge *edge, int size, int place)
{
    return edge->at[VME_CORNER + CLAMP(place, -size, 2 * size)];
}

/* The mean of two neighbours for an odd `half_place`, and else that of three. */
static int mean_at(const struct vme_edge *edge, int size, int half_place)
{
    int place = half_place >> 1, here = pixel(edge, size, place), next = pixel(edge, size, place + 1);
    return half_place & 1 ? (here + next + 1) >> 1
                          : (pixel(edge, size, place - 1) + 2 * here + next + 2) >> 2;
}

/* 8.3.2.2.1. Without a corner, each side stands in for it with its own first pixel. The corner's own result
 * is used only if both sides are there. */
void vme_smooth_edge(struct vme_edge *edge)
{
    enum { SIZE = 8 };
    struct vme_edge raw = *edge;
    for (int place = -SIZE; place <= 2 * SIZE; place++) {
        if (!edge->has_corner)
            raw.at[VME_CORNER] = raw.at[place < 0 ? VME_CORNER - 1 : VME_CORNER + 1];
        edge->at[VME_CORNER + place] = mean_at(&raw, SIZE, 2 * place);
    }
}

/* 8.3.1.2 and 8.3.2.2. */
static int directional(const struct vme_edge *edge, enum vme_intra_mode mode, int size, int x, int y)
{
    int half_place;
    switch (mode) {
    case VME_VERTICAL: return edge->at[VME_CORNER + 1 + x];
    case VME_HORIZONTAL: return edge->at[VME_CORNER - 1 - y];
    case VME_DOWN_LEFT: half_place = 2 * (x + y + 2); break;
    case VME_DOWN_RIGHT: half_place = 2 * (x - y); break;
    case VME_VERTICAL_RIGHT: half_place = (2 * x - y + 1) * (2 * x < y ? 2 : 1); break;
    case VME_HORIZONTAL_DOWN: half_place = (x - 2 * y - 1) * (2 * y < x ? 2 : 1); break;
    case VME_VERTICAL_LEFT: half_place = 2 * x + y + 3; break;
    default: half_place = -(x + 2 * y + 3); break;
    }
    return mean_at(edge, size, half_place);
}

/* The mean of `count` pixels from row y of the left side and from column x of the top, where they are used.
 */
static int mean_of_sides(const struct vme_edge *edge, bool uses_left, bool uses_upper, int x, int y,
                         int count)
{
    int sum = 0, pixels = count * (uses_left + uses_upper);
    for (int i = 0; i < count; i++)
        sum += uses_left * edge->at[VME_CORNER - 1 - y - i] + uses_upper * edge->at[VME_CORNER + 1 + x + i];
    return pixels ? (sum + pixels / 2) / pixels : 128;
}

static void fill(struct vme_pixels *prediction, struct vme_area area, int value)
{
    for (int y = area.y; y < area.y + area.height; y++)
        for (int x = area.x; x < area.x + area.width; x++)
            prediction->at[y * VME_SIZE + x] = value;
}

/* 8.3.3.4 and 8.3.4.4. */
static void predict_plane(const struct vme_edge *edge, struct vme_area area, struct vme_pixels *prediction)
{
    const uint8_t *corner = edge->at + VME_CORNER;
    const int size = area.width, half = size / 2, scale = size == VME_SIZE ? 5 : 34;
    int across = 0, down = 0;
    for (int i = 1; i <= half; i++) {
        across += i * (corner[half + i] - corner[half - i]);
        down += i * (corner[-half - i] - corner[-half + i]);
    }
    across = (scale * across + 32) >> 6;
    down = (scale * down + 32) >> 6;
    for (int y = 0; y < size; y++) {
        for (int x = 0; x < size; x++) {
            int value = 16 * (corner[size] + corner[-size]) + across * (x - half + 1) + down * (y - half + 1);
            prediction->at[(area.y + y) * VME_SIZE + area.x + x] = CLAMP((value + 16) >> 5, 0, UINT8_MAX);
        }
    }
}

void vme_predict_luma(const struct vme_edge *edge, enum vme_intra_mode mode, struct vme_area area,
                      struct vme_pixels *prediction)
{
    if (mode == VME_PLANE) {
        predict_plane(edge, area, prediction);
    } else if (mode == VME_DC) {
        fill(prediction, area, mean_of_sides(edge, edge->has_left, edge->has_upper, 0, 0, area.width));
    } else {
        for (int y = 0; y < area.height; y++)
            for (int x = 0; x < area.width; x++)
                prediction->at[(area.y + y) * VME_SIZE + area.x + x] =
                    directional(edge, mode, area.width, x, y);
    }
}

/* Only DC differs from luma (8.3.4.1). Each 4x4 block has its own, and two of them prefer the side they
 * touch. */
void vme_predict_chroma(const struct vme_edge *edge, enum vme_intra_mode mode, struct vme_area area,
                        struct vme_pixels *prediction)
{
    if (mode != VME_DC) {
        vme_predict_luma(edge, mode, area, prediction);
        return;
    }
    for (int block = 0; block < 4; block++) {
        int x = block % 2 * 4, y = block / 2 * 4;
        bool uses_left = edge->has_left && !(x > y && edge->has_upper);
        bool uses_upper = edge->has_upper && !(y > x && edge->has_left);
        fill(prediction, (struct vme_area){area.x + x, area.y + y, 4, 4},
             mean_of_sides(edge, uses_left, uses_upper, x, y, 4));
    }
}
