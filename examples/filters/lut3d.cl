/* A 3D colour look-up table, with trilinear interpolation, for planar YUV of recommendation 709 or another.
 *
 *     cmrt filter lut3d.cl --set table=3d:33x33x33:rgba32f,in=look.raw --set matrix_coefficients=709
 *
 * Red varies fastest in the file, as in a .cube file. */

static float3 look_up(read_only image3d_t table, float3 rgb)
{
    int last = get_image_width(table) - 1;
    float3 place = clamp(rgb, 0.0f, 1.0f) * last;
    int3 corner = min(convert_int3(place), last - 1);
    float3 fraction = place - convert_float3(corner), sum = 0;
    for (int i = 0; i < 8; i++) {
        int3 step = (int3)(i, i >> 1, i >> 2) & 1;
        float3 weight = select(1 - fraction, fraction, step == 1);
        sum += weight.x * weight.y * weight.z * read_imagef(table, (int4)(corner + step, 0)).xyz;
    }
    return sum;
}

/* The sample of any plane that lies at this place of the one that is being written. */
static float sample_at(read_only image2d_t plane, int2 at, int2 size)
{
    return read_imagef(plane, at * get_image_dim(plane) / size).x;
}

__kernel void lut3d(read_only image2d_t luma, read_only image2d_t cb, read_only image2d_t cr, write_only image2d_t dst,
                    read_only image3d_t table, int plane, int bits, int full_range, int matrix_coefficients)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1)), size = get_image_dim(dst);
    if (any(at >= size))
        return;

    /* What red and blue add to luma, and where black, gray and the ends of the range lie. */
    float2 k = matrix_coefficients == 601   ? (float2)(0.299f, 0.114f)
               : matrix_coefficients == 709 ? (float2)(0.2126f, 0.0722f)
                                            : (float2)(0.2627f, 0.0593f);
    float3 weights = (float3)(k.x, 1 - k.x - k.y, k.y);
    float step = (float)(1 << (bits - 8)) / ((1 << bits) - 1);
    float3 zero = (float3)(full_range ? 0 : 16, 128, 128) * step, span = full_range ? 1 : (float3)(219, 224, 224) * step;

    float3 yuv = ((float3)(sample_at(luma, at, size), sample_at(cb, at, size), sample_at(cr, at, size)) - zero) / span;
    float red = 2 * (1 - k.x) * yuv.z, blue = 2 * (1 - k.y) * yuv.y;
    float3 rgb = look_up(table, yuv.x + (float3)(red, -(k.x * red + k.y * blue) / weights.y, blue));
    float y = dot(rgb, weights);
    yuv = (float3)(y, (rgb.z - y) / (2 * (1 - k.y)), (rgb.x - y) / (2 * (1 - k.x))) * span + zero;
    write_imagef(dst, at, plane == 0 ? yuv.x : plane == 1 ? yuv.y : yuv.z);
}
