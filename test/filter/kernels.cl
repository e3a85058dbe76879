/* Users' kernels, for kernels.c and library.c. */
#define AT ((int2)(get_global_id(0), get_global_id(1)))
#define IN(image) read_imagef(image, min(AT, get_image_dim(image) - 1))
#define PUT(value)                   \
    if (all(AT < get_image_dim(dst))) \
    write_imagef(dst, AT, value)
#define FILTER(name, ...) __kernel void name(read_only image2d_t src, write_only image2d_t dst, ##__VA_ARGS__)

FILTER(add, float amount) { PUT(IN(src) + amount / 255); }
FILTER(times, float factor) { PUT(factor * IN(src)); }
FILTER(cased, float k, float K) { PUT((k + 10 * K) / 255); }
FILTER(add_more, float AMOUNT) { PUT(IN(src) + AMOUNT / 255); }
FILTER(ranged, int full_range) { PUT(full_range / 255.0f); }
FILTER(invert) { PUT(1 - IN(src)); }
FILTER(numbered, int plane, float2 by, uint frame) { PUT(IN(src) + (by.x * plane + by.y * frame) / 255); }
FILTER(one_pixel, int frame) { if (AT.x == frame) PUT(1.0f); }
FILTER(fields, int field, int field_order, int height) { PUT((float)(100 * field + 10 * field_order + height) / 255); }

FILTER(earlier, read_only image2d_t prev) { PUT(IN(prev)); }
FILTER(later, read_only image2d_t next) { PUT(IN(next)); }
FILTER(running_sum, read_only image2d_t prev_out) { PUT(IN(src) + IN(prev_out)); }
FILTER(less_original, read_only image2d_t original) { PUT(IN(src) - IN(original)); }
FILTER(other, read_only image2d_t second) { PUT(IN(second)); }

FILTER(mapped, __global const uchar *table) { PUT(table[(int)(255 * IN(src).x + 0.5f)] / 255.0f); }
__kernel void tally(__global uint *state) { atomic_inc(state); }
FILTER(tallied, __global const uint *state) { PUT(*state / 255.0f); }
