/* A buffer, an image, a sampler, local memory, a barrier and private memory. */
__kernel void mixed(__global float *out, __read_only image2d_t image, sampler_t sampler,
                    __local float *shared, int turns)
{
    float table[200];
    for (int i = 0; i < 200; i++)
        table[i] = read_imagef(image, sampler, (float2)(i, get_global_id(1))).x;
    shared[get_local_id(0)] = table[(get_global_id(0) + turns) % 200];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = shared[get_local_id(1)];
}

/* More values are live than a thread has registers, so the compiler spills to scratch memory. */
__attribute__((intel_reqd_sub_group_size(16))) __kernel void spills(volatile __global int *data)
{
    int values[80];
#pragma unroll
    for (int i = 0; i < 80; i++)
        values[i] = data[get_global_id(0) + i];
#pragma unroll
    for (int i = 0; i < 80; i++)
        data[get_global_id(0) + i] = values[79 - i];
}
