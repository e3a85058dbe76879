// A kernel for each rule by which the JIT speeds up code for a CPU, written so that breaking the rule's conditions
// shows. `shift` moves the reads about, up to the ends of the buffer and of the integers.
#define KERNEL(name) kernel void name(global const uchar *in, global uchar *out, int width, int height, int shift)
#define POSITION                                    \
    int x = get_global_id(0), y = get_global_id(1); \
    if (x >= width || y >= height)                  \
        return
#define IN(type) ((global const type *)in)
#define OUT(type) ((global type *)out)
#define ITEM (get_local_id(1) * get_local_size(0) + get_local_id(0))
#define ITEMS (get_local_size(0) * get_local_size(1))

// Bounds tests and clamps that differ by constants, and bytes that the compiler reads as dwords.
KERNEL(taps)
{
    POSITION;
    int at = y * width + x + shift, sum = 0;
    for (int i = -3; i <= 5; i++)
        sum += (i + 7) * in[at + i] + in[y * width + clamp(x + shift + i, 0, width - 1)];
    OUT(int)[y * width + x] = sum + IN(ushort)[at] - IN(ushort)[at + 1] + IN(int)[at - 2] + IN(int)[at + 9];
}

// Each kind of comparison, at bounds inside and beside a thread's lanes.
KERNEL(comparisons)
{
    POSITION;
    int p = x + shift, lx = get_local_id(0);
    uint u = p;
    OUT(int)[y * width + x] = (p < 31) + 2 * (p <= 63) + 4 * (p > 64) + 8 * (p >= 97) + 16 * (x == shift) +
                              32 * (x - 1 != shift) + 64 * (u < 128) + 128 * (shift >= x + 1) + 256 * (lx == 3) +
                              512 * (lx < 5) + 1024 * (min(p + 2, width) > max(p - 2, 0));
}

// A thread at the edge is deoptimised after it has written local memory, both before and after reading it.
KERNEL(repeated_writes)
{
    local int cells[512];
    int x = get_global_id(0), y = min((int)get_global_id(1), height - 1);
    for (int i = 0; i < 2 + (shift & 1); i++)
        cells[(i & 1) * ITEMS + ITEM] = in[y * width + clamp(x + 3 * i - 2, 0, width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 2 + (shift & 1); i++)
        cells[ITEM] += in[y * width + clamp(x - 5 * i, 0, width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x < width && get_global_id(1) < height)
        OUT(int)[y * width + x] = cells[ITEMS - 1 - ITEM] * 256 + cells[ITEMS + ITEM];
}

// Barriers in a loop and under a condition, of which each has its own loop over the threads.
KERNEL(many_barriers)
{
    local int sums[256];
    int x = get_global_id(0), y = get_global_id(1);
    sums[ITEM] = in[min(y, height - 1) * width + min(x, width - 1)];
    for (int reach = 1; reach < ITEMS; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int before = ITEM >= reach ? sums[ITEM - reach] : shift;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[ITEM] += before;
    }
    if (get_group_id(0) & 1)
        barrier(CLK_LOCAL_MEM_FENCE);
    if (x < width && y < height)
        OUT(int)[y * width + x] = sums[get_group_id(0) & 1 ? ITEMS - 1 - ITEM : ITEM];
}

// Registers that are written under one execution mask, and read under the same, a narrower and a wider one.
KERNEL(nested_branches)
{
    POSITION;
    int at = y * width + x, p = in[at], q = 1;
    if (p & 1) {
        at += shift;
        q = in[at] + x;
        if (p & 2)
            q = q * 3 + in[at + 1];
        else
            p += q;
        p ^= q;
    } else if (p > 200) {
        q = in[at + 2];
    }
    for (int i = 0; i < 9; i++) {
        if ((p + i) % 7 == 0)
            break;
        q += p >> i;
    }
    OUT(int)[y * width + x] = p * 4096 + q + at;
}

// Gathers whose lanes lie ever further apart, until they leave the reach of a permutation.
KERNEL(resampled)
{
    POSITION;
    int from = (int)(x * (0.4f + 0.23f * y)) + shift;
    OUT(int)[y * width + x] = IN(int)[from] - IN(int)[from + width] + IN(ushort)[from + 3] + in[from + 2 * width] +
                              as_int(vload4(0, in + from + 1));
}

// Powers of two and logarithms: of any bits, of whole numbers and of the numbers around the ends of the range.
KERNEL(powers)
{
    POSITION;
    float any = IN(float)[y * width + x], near = (x - width / 2) * 2.0f + y * 0.125f;
    float special = x == 0 ? INFINITY : x == 1 ? -INFINITY : x == 2 ? NAN : any * 0x1p-120f;
    OUT(uint)[y * width + x] = as_uint(native_exp2(any)) + 3 * as_uint(native_exp2(near)) + 5 * as_uint(exp(near)) +
                               7 * as_uint(native_exp2(special)) + 11 * as_uint(native_exp2(trunc(special))) +
                               13 * as_uint(native_powr(near, 2.5f)) + 17 * as_uint(native_log2(any)) +
                               19 * as_uint(native_log2(special)) + 23 * as_uint(native_log2(near * (y & 1))) +
                               29 * as_uint(native_log2(as_float(0x3FB504F0 + x)));
}

// A clamp leaves no NaN, unless both of its operands are NaNs.
KERNEL(clamped_floats)
{
    POSITION;
    float a = IN(float)[y * width + x], b = x % 3 ? a * 0x1p100f * 0x1p100f * 0 : NAN, bound = as_float(shift);
    OUT(int)[y * width + x] = (int)fmin(fmax(b, -3.0f), bound) + 3 * convert_int_sat(fmin(b, bound)) +
                              5 * convert_int_sat(fmax(a, 1.0f)) + as_int(fmin(2.0f, b));
}

// A divergent loop, which neighbouring threads run together until one of them leaves it.
KERNEL(orbits)
{
    POSITION;
    float a = x * 0.02f - 1.7f, b = y * 0.1f - 1 + in[y * width + x + shift] * 0.0001f;
    int turns = 0;
    for (; turns < 20 + (shift & 31) && a * a + b * b < 4; turns++) {
        float next = a * a - b * b - 0.8f;
        b = 2 * a * b + 0.156f;
        a = next;
    }
    OUT(int)[y * width + x] = turns + (as_int(a) << 8);
}

// Bytes and words, whose halves are joined: through a branch and a loop, and around a write to what is read.
KERNEL(halves)
{
    POSITION;
    int at = y * width + x;
    uchar a = in[at], b = in[at + shift], c = y & 1 ? min(a, in[at + width]) : abs_diff(a, b);
    for (int i = 0; i < (shift & 3) + 1; i++)
        c = rhadd(c, in[at + i]);
    uchar old = out[at];
    out[at] = add_sat(c, (uchar)(a > b ? a : 7));
    out[width * height + at] = out[at] / 3 + old;
    OUT(ushort)[width * height + at] = a * b + c;
}

constant float weights[64] = {1, 2, 3, 5, 7, 11, 13, 17, [20] = 19, 23, 29, 31, [43] = 37, 41, 43, [61] = 47, 53, 59};

// A table that is reached by 64-bit addresses, and gathers of several channels.
KERNEL(tables)
{
    POSITION;
    int from = in[y * width + x] + shift;
    float sum = weights[from & 63];
    for (int i = 0; i < 8; i++)
        sum += (i + 1) * weights[get_local_id(0) % 8 * 8 + i] + weights[get_local_id(1) % 8 * 8 + i];
    uint4 four = IN(uint4)[from];
    uint3 three = vload3(from, IN(uint));
    uint2 two = IN(uint2)[from];
    OUT(uint)[y * width + x] = (uint)sum + four.x + 2 * four.y + 3 * four.w + 4 * three.x + 5 * three.y +
                               6 * three.z + 7 * two.x + 8 * two.y;
}

// Gathers along lines that get steeper, so that a thread's lanes lie in one row, two, or many.
KERNEL(warped)
{
    POSITION;
    int from = (int)(x * y * y * 0.0003f) * width + (int)(x * (y & 1 ? 0.9f : -0.7f) + 130) + shift;
    OUT(int)[y * width + x] = IN(int)[from] + IN(ushort)[from + 1] - in[from + width];
}

// Rows of an image, at whole coordinates inside and outside it.
kernel void image_rows(read_only image2d_t in, write_only image2d_t out, int width, int height, int shift)
{
    const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = read_imagef(in, edge, at + (int2)(shift, -1)) + read_imagef(in, border, at + (int2)(-1, shift & 1)) +
                 read_imagef(in, edge, convert_float2(at + 1)) + read_imagef(in, min(at, (int2)(width, height) - 1));
    write_imagef(out, at - (int2)(shift & 8, 0), sum / 4);
}
