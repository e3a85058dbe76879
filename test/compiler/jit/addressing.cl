// Ways of addressing that the JIT has special code for. Reads go by `stride`, which may be anything.
#define KERNEL(name) kernel void name(global const uchar *in, global uchar *out, int width, int height, int stride)
#define POSITION(type)                                    \
    type x = get_global_id(0), y = get_global_id(1); \
    if (x >= width || y >= height)                        \
        return

KERNEL(neighbours)
{
    POSITION(int);
    out[y * width + x] = in[max(y - 1, 0) * stride + x] - in[y * stride + min(x + 1, width - 1)] + in[(y + 2) * stride + 2 * x];
}

KERNEL(mirrored)
{
    POSITION(int);
    ((global uint *)out)[(height - 1 - y) * width + width - 1 - x] = ((global const uint *)in)[y * stride + ~x + width];
}

KERNEL(transposed)
{
    POSITION(int);
    out[x * height + y] = in[x * stride + y];
}

KERNEL(wide_indexes)
{
    POSITION(size_t);
    for (int channel = 0; channel < 3; channel++)
        out[(y * width + x) * 4 + channel] = ~in[(y * stride + x) * 2 + channel];
}

KERNEL(triples)
{
    POSITION(int);
    vstore3(vload3(y * stride + x, in).zxy, y * width + x, out);
}

KERNEL(some_lanes)
{
    POSITION(int);
    uchar pixel = in[y * stride + x];
    if (pixel & 1)
        ((global ushort *)out)[y * width + x] += pixel;
    else if (pixel & 2)
        ((global ushort *)out)[(height + y) * width + x] = x;
}

KERNEL(private_array)
{
    POSITION(int);
    uchar counts[4] = {0};
    for (int i = 0; i < 3; i++)
        counts[in[y * stride + x + i] % 4] += i + 1;
    ((global uchar4 *)out)[y * width + x] = vload4(0, counts);
}

KERNEL(tables)
{
    POSITION(int);
    uchar pixel = in[y * width + x];
    ((global uchar4 *)out)[y * width + x] =
        (uchar4)(in[6 * stride + pixel], in[256 + pixel], in[stride + (char)pixel / 2], in[4 * width * height - 70 + pixel % 100]);
}

// For one thread only: of two lanes with one address, the later wins.
KERNEL(overlapping)
{
    out[64 + get_global_id(1) * stride + get_global_id(0)] = get_global_id(1) * 16 + get_global_id(0);
}

// Two bytes in reverse order, from the lanes of two loads.
__attribute__((intel_reqd_sub_group_size(16))) KERNEL(reversed_bytes)
{
    global const uchar *own = in + get_local_id(0);
    uint low = own[2], high = own[0];
    ((global ushort *)out)[get_global_id(1) * 96 + get_global_id(0)] = sub_group_broadcast(low, 0) | sub_group_broadcast(high, 1) << 8;
}

KERNEL(unaligned)
{
    POSITION(int);
    global const uchar *place = in + y * stride + x;
    ((global uint *)out)[y * width + x] = as_uint(vload4(0, place)) ^ as_ushort(vload2(0, place + 5));
}

// The address is known while compiling.
KERNEL(unaligned_local)
{
    local ushort words[3];
    if (get_local_id(0) < 3 && get_local_id(1) == 0)
        words[get_local_id(0)] = in[get_global_id(0)] * 259;
    barrier(CLK_LOCAL_MEM_FENCE);
    POSITION(int);
    ((global ushort2 *)out)[y * width + x] = vload2(0, words + 1);
}

// Products are begun without the mask, and Gen12 guards all that is, by asking whether any lane runs.
KERNEL(divided)
{
    POSITION(int);
    int sum = in[y * stride + x];
    if (sum & 1)
        for (int turns = sum * 3; turns > stride % 7 * 9; turns -= 2)
            sum = sum * 5 + turns;
    else if (sum & 2)
        sum = sum * sum * (width / 3) / 49;
    ((global int *)out)[y * width + x] = sum / 7;
}

// Here the same question is the program's own.
__attribute__((intel_reqd_sub_group_size(16))) KERNEL(votes)
{
    int x = get_global_id(0), y = get_global_id(1), pixel = in[y * width + x], is_rare = 0;
    if (pixel < 12) {
        is_rare = 1;
        out[(32 + y) * 96 + x] = pixel;
    }
    out[y * 96 + x] = sub_group_any(is_rare) + 2 * sub_group_all(!is_rare) + 4 * is_rare;
}
