/* A Gaussian blur in two passes of one kernel, with floats between them.
 *
 *     cmrt filter gaussian.cl --kernel gaussian,direction=1,0,format=f32 --kernel gaussian,direction=0,1 --set sigma=2 */

__kernel void gaussian(read_only image2d_t src, write_only image2d_t dst, int2 direction, float sigma)
{
    const sampler_t clamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (any(at >= get_image_dim(dst)))
        return;

    int reach = ceil(3 * sigma);
    float4 sum = 0;
    float total = 0;
    for (int i = -reach; i <= reach; i++) {
        float weight = exp(-i * i / (2 * sigma * sigma));
        sum += weight * read_imagef(src, clamped, at + i * direction);
        total += weight;
    }
    write_imagef(dst, at, sum / total);
}
