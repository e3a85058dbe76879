// Six kinds of kernel that are hard to make fast, in plain OpenCL C 1.2. Groups are 32x8 unless a kernel says
// otherwise, and the range is rounded up to whole groups. Pictures are packed buffers, row after row.

// exp in an inner loop: a mean of gray pixels, each weighted by its likeness to the center.
__kernel void surface_blur(__global const uchar *src, __global uchar *dst, int width, int height, int radius,
                           float sigma)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    float center = src[y * width + x], falloff = -0.5f / (sigma * sigma), sum = 0, total = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            float p = src[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
            float weight = exp(falloff * (p - center) * (p - center));
            sum += weight * p;
            total += weight;
        }
    dst[y * width + x] = convert_uchar_sat(sum / total + 0.5f);
}

// A few loads and selects: keeps the even rows of a gray frame, and interpolates the odd ones where they moved.
__kernel void deinterlace(__global const uchar *current, __global const uchar *previous, __global uchar *dst,
                          int width, int height, int threshold)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    int at = y * width + x;
    uchar p = current[at];
    if (y & 1) {
        uchar above = current[at - width], below = y + 1 < height ? current[at + width] : above;
        if (abs_diff(p, previous[at]) > threshold)
            p = rhadd(above, below);
    }
    dst[at] = p;
}

// Small groups with local memory and barriers: the magnitudes of the Hadamard transform of each 8x8 gray block.
// Groups are 8x8.
__kernel void hadamard8x8(__global const uchar *src, __global uchar *dst, int width, int height)
{
    __local int block[8][8], rows[8][8];
    int lx = get_local_id(0), ly = get_local_id(1);
    int x = get_global_id(0), y = get_global_id(1);

    block[ly][lx] = src[min(y, height - 1) * width + min(x, width - 1)] - 128;
    barrier(CLK_LOCAL_MEM_FENCE);

    int sum = 0;
    for (int i = 0; i < 8; i++)
        sum += popcount(i & lx) & 1 ? -block[ly][i] : block[ly][i];
    rows[ly][lx] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    sum = 0;
    for (int i = 0; i < 8; i++)
        sum += popcount(i & ly) & 1 ? -rows[i][lx] : rows[i][lx];
    if (x < width && y < height)
        dst[y * width + x] = min(abs(sum) / 8, 255u);
}

// A divergent floating-point loop: the steps that a ray takes to reach a torus or the floor under it.
__kernel void ray_march(__global uchar *dst, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    float3 direction = normalize((float3)(x - 0.5f * width, 0.25f * height - y, height));
    float travelled = 0;
    int steps = 0;
    for (; steps < 64; steps++) {
        float3 p = (float3)(0, 1, -3.5f) + travelled * direction;
        float ring = sqrt(p.x * p.x + p.z * p.z) - 1;
        float clearance = fmin(sqrt(ring * ring + p.y * p.y) - 0.3f, p.y + 0.6f);
        if (clearance < 0.002f || travelled > 20)
            break;
        travelled += clearance;
    }
    dst[y * width + x] = 3 * steps;
}

// Gathers: corrects a lens's radial distortion in a gray picture, with bilinear interpolation.
__kernel void undistort(__global const uchar *src, __global uchar *dst, int width, int height, float strength)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    float dx = x - 0.5f * width, dy = y - 0.5f * height;
    float scale = 1 + strength * (dx * dx + dy * dy) / (width * width);
    float sx = clamp(0.5f * width + dx * scale, 0.0f, width - 2.0f);
    float sy = clamp(0.5f * height + dy * scale, 0.0f, height - 2.0f);
    int x0 = (int)sx, y0 = (int)sy, at = y0 * width + x0;

    float top = mix((float)src[at], (float)src[at + 1], sx - x0);
    float low = mix((float)src[at + width], (float)src[at + width + 1], sx - x0);
    dst[y * width + x] = convert_uchar_sat(mix(top, low, sy - y0) + 0.5f);
}

// A block search: a group of 8x8 work items tries 64 shifts of one 16x16 gray block, and writes the best as
// cost << 8 | shift. Launch width / 16 x height / 16 groups.
__kernel void motion_search(__global const uchar *current, __global const uchar *previous, __global uint *best,
                            int width, int height)
{
    __local uint least;
    int lx = get_local_id(0), ly = get_local_id(1), shift = 8 * ly + lx;
    int x = 16 * get_group_id(0), y = 16 * get_group_id(1);
    if (shift == 0)
        least = UINT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);

    int left = clamp(x + lx - 4, 0, width - 16), top = clamp(y + ly - 4, 0, height - 16);
    uint cost = 0;
    for (int j = 0; j < 16; j++)
        for (int i = 0; i < 16; i++)
            cost += abs_diff(current[(y + j) * width + x + i], previous[(top + j) * width + left + i]);
    atomic_min(&least, cost << 8 | shift);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (shift == 0)
        best[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = least;
}
