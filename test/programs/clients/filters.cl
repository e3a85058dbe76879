/* Kernels for FFmpeg's program_opencl and openclsrc, which pass the target, the frame's number, and any sources. */

kernel void negate(write_only image2d_t target, uint frame, read_only image2d_t source)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 pixel = read_imagef(source, at);
    write_imagef(target, at, (float4)(1 - pixel.xyz, pixel.w));
}

kernel void zoom(write_only image2d_t target, uint frame, read_only image2d_t source)
{
    const sampler_t linear = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 position = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(target));
    write_imagef(target, at, read_imagef(source, linear, 1.4f * position - 0.2f));
}

kernel void rings(write_only image2d_t target, uint frame)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float radius = length(convert_float2(at - get_image_dim(target) / 2));
    write_imagef(target, at, (float4)(0.5f + 0.5f * sin(radius * (float3)(0.3f, 0.5f, 0.7f) + (float)frame), 1));
}
