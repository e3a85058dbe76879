// Filters with access patterns that filters.cl lacks, in plain OpenCL C 1.2. Groups are 32x8, and the range is
// rounded up to whole groups. Pictures in buffers are packed, row after row.

#define GROUP_WIDTH 32
#define GROUP_HEIGHT 8
#define GROUP_ITEMS (GROUP_WIDTH * GROUP_HEIGHT)

// Local memory and a barrier: a 7x7 mean of gray pixels, from a tile that the group loads together.
__kernel void box_tiled(__global const uchar *src, __global uchar *dst, int width, int height)
{
    __local uchar tile[GROUP_HEIGHT + 6][GROUP_WIDTH + 6];
    int lx = get_local_id(0), ly = get_local_id(1);
    int x = get_global_id(0), y = get_global_id(1);

    for (int row = ly; row < GROUP_HEIGHT + 6; row += GROUP_HEIGHT)
        for (int column = lx; column < GROUP_WIDTH + 6; column += GROUP_WIDTH)
            tile[row][column] = src[clamp(y - ly + row - 3, 0, height - 1) * width +
                                    clamp(x - lx + column - 3, 0, width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);

    int sum = 0;
    for (int dy = 0; dy < 7; dy++)
        for (int dx = 0; dx < 7; dx++)
            sum += tile[ly + dy][lx + dx];
    if (x < width && y < height)
        dst[y * width + x] = (sum + 24) / 49;
}

// A transpose of RGBA pixels, in tiles of 32x32: launch over width x height / 4.
__kernel void transpose(__global const uint *src, __global uint *dst, int width, int height)
{
    __local uint tile[32][33];
    int lx = get_local_id(0), ly = get_local_id(1);
    int left = get_group_id(0) * 32, top = get_group_id(1) * 32;

    for (int row = ly; row < 32; row += GROUP_HEIGHT)
        if (left + lx < width && top + row < height)
            tile[row][lx] = src[(top + row) * width + left + lx];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int row = ly; row < 32; row += GROUP_HEIGHT)
        if (top + lx < height && left + row < width)
            dst[(left + row) * height + top + lx] = tile[lx][row];
}

// A filtering sampler: turns an image about its center.
__kernel void rotate_image(read_only image2d_t src, write_only image2d_t dst, float cosine, float sine)
{
    const sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    int2 at = (int2)(get_global_id(0), get_global_id(1)), size = get_image_dim(dst);
    if (at.x >= size.x || at.y >= size.y)
        return;

    float2 center = convert_float2(size) / 2, d = convert_float2(at) + 0.5f - center;
    float2 from = center + (float2)(cosine * d.x - sine * d.y, sine * d.x + cosine * d.y);
    write_imagef(dst, at, read_imagef(src, smooth, from));
}

// Neighbours from an image.
__kernel void sharpen_image(read_only image2d_t src, write_only image2d_t dst)
{
    const sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= get_image_width(dst) || at.y >= get_image_height(dst))
        return;

    float4 around = read_imagef(src, exact, at + (int2)(-1, 0)) + read_imagef(src, exact, at + (int2)(1, 0)) +
                    read_imagef(src, exact, at + (int2)(0, -1)) + read_imagef(src, exact, at + (int2)(0, 1));
    write_imagef(dst, at, 5 * read_imagef(src, exact, at) - around);
}

// Small tables: a curve of 256 bytes for each of red, green and blue.
__kernel void tone_curve(__global const uchar4 *src, __constant uchar *curves, __global uchar4 *dst, int width,
                         int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    uchar4 p = src[y * width + x];
    dst[y * width + x] = (uchar4)(curves[p.x], curves[256 + p.y], curves[512 + p.z], p.w);
}

// A large table: a color cube of 17x17x17 RGBA entries, interpolated.
__kernel void color_cube(__global const uchar4 *src, __global const uchar4 *cube, __global uchar4 *dst,
                         int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    int4 p = convert_int4(src[y * width + x]), cell = p >> 4, part = p & 15, sum = 2048;
    for (int corner = 0; corner < 8; corner++) {
        int r = corner & 1, g = corner >> 1 & 1, b = corner >> 2;
        int weight = (r ? part.x : 16 - part.x) * (g ? part.y : 16 - part.y) * (b ? part.z : 16 - part.z);
        sum += weight * convert_int4(cube[((cell.z + b) * 17 + cell.y + g) * 17 + cell.x + r]);
    }
    dst[y * width + x] = convert_uchar4(sum >> 12);
}

// Block matching: for each 8x8 gray block, the best of the 25 shifts within 2 pixels, as cost << 8 | shift.
// Launch over width / 8 x height / 8.
__kernel void block_match(__global const uchar *current, __global const uchar *previous, __global uint *best,
                          int width, int height)
{
    int bx = get_global_id(0), by = get_global_id(1);
    if (bx >= width / 8 || by >= height / 8)
        return;

    uint least = UINT_MAX;
    for (int shift = 0; shift < 25; shift++) {
        int left = clamp(bx * 8 + shift % 5 - 2, 0, width - 8), top = clamp(by * 8 + shift / 5 - 2, 0, height - 8);
        uint cost = 0;
        for (int j = 0; j < 8; j++)
            for (int i = 0; i < 8; i++)
                cost += abs_diff(current[(by * 8 + j) * width + bx * 8 + i], previous[(top + j) * width + left + i]);
        least = min(least, cost << 8 | shift);
    }
    best[by * (width / 8) + bx] = least;
}

// A reduction tree: each group's sum of squared differences between two gray pictures.
__kernel void squared_error(__global const uchar *a, __global const uchar *b, __global uint *sums, int width,
                            int height)
{
    __local uint partial[GROUP_ITEMS];
    int x = get_global_id(0), y = get_global_id(1);
    int item = get_local_id(1) * GROUP_WIDTH + get_local_id(0);

    int difference = x < width && y < height ? a[y * width + x] - b[y * width + x] : 0;
    partial[item] = difference * difference;
    for (int reach = GROUP_ITEMS / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < reach)
            partial[item] += partial[item + reach];
    }
    if (item == 0)
        sums[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = partial[0];
}

// Transcendental functions: a 5x5 bilateral filter of gray pixels.
__kernel void bilateral(__global const uchar *src, __global uchar *dst, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    float center = src[y * width + x], sum = 0, total = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) {
            float p = src[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
            float weight = native_exp(-0.125f * (dx * dx + dy * dy) - 0.002f * (p - center) * (p - center));
            sum += weight * p;
            total += weight;
        }
    dst[y * width + x] = convert_uchar_sat(sum / total + 0.5f);
}

// Strided reads and narrow writes: RGBA to NV12 (BT.601, limited range). Launch over width / 2 x height / 2.
__kernel void rgba_to_nv12(__global const uchar4 *src, __global uchar *dst, int width, int height)
{
    int x = 2 * get_global_id(0), y = 2 * get_global_id(1);
    if (x >= width || y >= height)
        return;

    int4 sum = 0;
    for (int j = 0; j < 2; j++)
        for (int i = 0; i < 2; i++) {
            int4 p = convert_int4(src[(y + j) * width + x + i]);
            dst[(y + j) * width + x + i] = (66 * p.x + 129 * p.y + 25 * p.z + 0x1080) >> 8;
            sum += p;
        }
    __global uchar *chroma = dst + (height + y / 2) * width + x;
    chroma[0] = (-38 * sum.x - 74 * sum.y + 112 * sum.z + 0x20200) >> 10;
    chroma[1] = (112 * sum.x - 94 * sum.y - 18 * sum.z + 0x20200) >> 10;
}

// For the cost of a task itself.
__kernel void empty(__global uint *unused)
{
}
