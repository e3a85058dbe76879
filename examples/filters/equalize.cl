/* Histogram equalisation of luma, in three passes that share two tables.
 *
 *     cmrt filter equalize.cl --kernel count --kernel accumulate,range=1x1 --kernel apply \
 *         --set counts=buffer:4096 --set curve=buffer:4096 */

#define BINS 1024

static int bin_at(read_only image2d_t image, int2 at)
{
    return convert_int_rte(read_imagef(image, at).x * (BINS - 1));
}

/* It writes no image, so the frame goes on to the next pass as it is. */
__kernel void count(read_only image2d_t src, int plane, __global uint *counts)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (plane == 0 && all(at < get_image_dim(src)))
        atomic_inc(&counts[bin_at(src, at)]);
}

/* It takes no image, so it runs once for a frame. It leaves the counts at zero for the next. */
__kernel void accumulate(__global uint *counts, __global float *curve, int full_range)
{
    uint total = 0, sum = 0;
    for (int i = 0; i < BINS; i++)
        total += counts[i];
    float black = full_range ? 0 : 16.0f / 255, white = full_range ? 1 : 235.0f / 255;
    for (int i = 0; i < BINS; i++) {
        sum += counts[i];
        counts[i] = 0;
        curve[i] = mix(black, white, (float)sum / total);
    }
}

__kernel void apply(read_only image2d_t src, write_only image2d_t dst, int plane, __global const float *curve)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (all(at < get_image_dim(dst)))
        write_imagef(dst, at, plane == 0 ? curve[bin_at(src, at)] : read_imagef(src, at));
}
