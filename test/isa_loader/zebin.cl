/* One of everything that a zebin can describe. */
typedef struct {
    char tag;
    int values[3];
    float scale;
} record;

constant int table[4] = {11, 22, 33, 44};
constant int *constant cursors[2] = {table + 1, table + 3};
constant sampler_t mirrored = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR;

kernel void arguments(global int *out, record r, char unused, local int *first, local float4 *second,
                      global const int *in)
{
    local int own[100];
    own[get_local_id(0)] = first[get_local_id(0)] = r.values[1];
    second[get_local_id(0)] = r.scale;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = own[in[0]] + first[3] + second[1].x + *cursors[in[1]];
}

kernel __attribute__((reqd_work_group_size(8, 2, 1), intel_reqd_sub_group_size(16)))
void images(read_only image2d_t in, write_only image2d_t out, sampler_t sampler)
{
    write_imagef(out, 0, read_imagef(in, sampler, (float2)0.5f) + read_imagef(in, mirrored, (float2)0.3f) +
                         get_image_width(in));
}

int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

kernel void stack(int n)
{
    printf("f = %d\n", fibonacci(n));
}
