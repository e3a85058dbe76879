// The built-in filters of `cmrt filter` and the plugins. Each follows the convention of docs/filters.md, and
// may serve as the start of your own.
//
// No work item multiplies two 32-bit integers of its own, so that the code for bdw also suits Cherryview.

__constant sampler_t clamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

#define HERE ((int2)(get_global_id(0), get_global_id(1)))
#define AT(image, dx, dy) read_imagef(image, clamped, HERE + (int2)(dx, dy))
#define PUT(image, value) \
    if (all(HERE < get_image_dim(image))) \
    write_imagef(image, HERE, value)

// The chroma of gray: 128 of 255, or 32768 of 65535.
static float neutral(read_only image2d_t plane)
{
    return get_image_channel_data_type(plane) == CLK_UNORM_INT8 ? 128.0f / 255 : 32768.0f / 65535;
}

// U and V are planes of their own, or two channels of one.
static float2 chroma_at(read_only image2d_t cb, read_only image2d_t cr, int2 at)
{
    float4 u = read_imagef(cb, clamped, at), v = read_imagef(cr, clamped, at);
    return (float2)(u.x, get_image_channel_order(cr) == CLK_RG ? v.y : v.x) - neutral(cb);
}

// A triangular window, which widens when the picture shrinks.
__kernel void scale(read_only image2d_t src, write_only image2d_t dst)
{
    float2 ratio = convert_float2(get_image_dim(src)) / convert_float2(get_image_dim(dst));
    float2 center = (convert_float2(HERE) + 0.5f) * ratio - 0.5f;
    float2 reach = fmax(ratio, 1.0f), slope = 1.0f / reach;
    int2 first = convert_int2(floor(center - reach)) + 1, taps = convert_int2(ceil(2 * reach));

    float4 sum = 0;
    float total = 0;
    for (int j = 0; j < taps.y; j++)
        for (int i = 0; i < taps.x; i++) {
            int2 at = first + (int2)(i, j);
            float2 weight = fmax(1 - fabs(convert_float2(at) - center) * slope, 0.0f);
            sum += weight.x * weight.y * read_imagef(src, clamped, at);
            total += weight.x * weight.y;
        }
    PUT(dst, sum / total);
}

static float4 triangle_blur(read_only image2d_t src, int radius)
{
    float4 sum = 0;
    int side = radius + 1;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += (float)(side - abs(dx)) * (float)(side - abs(dy)) * AT(src, dx, dy);
    return sum / (float)(side * side * side * side);
}

__kernel void blur(read_only image2d_t src, write_only image2d_t dst, int radius)
{
    PUT(dst, triangle_blur(src, radius));
}

__kernel void sharpen(read_only image2d_t src, write_only image2d_t dst, int plane, float amount)
{
    float4 pixel = AT(src, 0, 0);
    if (plane == 0)
        pixel.xyz += amount * (pixel - triangle_blur(src, 1)).xyz;
    PUT(dst, pixel);
}

__kernel void edges(read_only image2d_t src, write_only image2d_t dst, int plane)
{
    float4 pixel = AT(src, 0, 0);
    if (plane == 0) {
        float4 falling = AT(src, 1, 1) - AT(src, -1, -1), rising = AT(src, 1, -1) - AT(src, -1, 1);
        float4 across = falling + rising + 2 * (AT(src, 1, 0) - AT(src, -1, 0));
        float4 down = falling - rising + 2 * (AT(src, 0, 1) - AT(src, 0, -1));
        pixel.xyz = (fabs(across) + fabs(down)).xyz;
    } else if (plane < 3) {
        pixel = neutral(src);
    }
    PUT(dst, pixel);
}

static float4 middle(float4 a, float4 b, float4 c)
{
    return max(min(a, b), min(max(a, b), c));
}

__kernel void median(read_only image2d_t src, write_only image2d_t dst)
{
    float4 lows = 0, highs = 1, middles[3];
    for (int row = 0; row < 3; row++) {
        float4 a = AT(src, -1, row - 1), b = AT(src, 0, row - 1), c = AT(src, 1, row - 1);
        lows = max(lows, min(min(a, b), c));
        highs = min(highs, max(max(a, b), c));
        middles[row] = middle(a, b, c);
    }
    PUT(dst, middle(lows, middle(middles[0], middles[1], middles[2]), highs));
}

// What red, green and blue add to luma, by the number of an ITU-R recommendation.
static float3 luma_weights(int matrix)
{
    float2 k = matrix == 601 ? (float2)(0.299f, 0.114f)
             : matrix == 709 ? (float2)(0.2126f, 0.0722f) : (float2)(0.2627f, 0.0593f);
    return (float3)(k.x, 1 - k.x - k.y, k.y);
}

static float3 decode(float3 yuv, float3 k)
{
    float red = 2 * (1 - k.x) * yuv.z, blue = 2 * (1 - k.z) * yuv.y;
    return yuv.x + (float3)(red, -(k.x * red + k.z * blue) / k.y, blue);
}

static float3 encode(float3 rgb, float3 k)
{
    float y = dot(rgb, k);
    return (float3)(y, (rgb.z - y) / (2 * (1 - k.z)), (rgb.x - y) / (2 * (1 - k.x)));
}

// Gray stays gray, so the new chroma, and the change in luma, depend on the old chroma alone.
__kernel void color(read_only image2d_t src, write_only image2d_t dst, read_only image2d_t cb,
                    read_only image2d_t cr, int plane, int full_range, int from, int to)
{
    float2 chroma = chroma_at(cb, cr, (HERE & 0xffff) * get_image_dim(cb) / get_image_dim(dst));
    float3 yuv = encode(decode((float3)(0, chroma), luma_weights(from)), luma_weights(to));
    float4 pixel = AT(src, 0, 0);
    if (plane == 0)
        pixel.x += yuv.x * (full_range ? 1 : 219.0f / 224);
    else if (plane < 3)
        pixel.xy = (plane == 1 ? yuv.yz : yuv.zz) + neutral(cb);
    PUT(dst, pixel);
}

// These two take RGB frames to full-range NV12 and back, for filters that need YUV.

__kernel void rgb_to_yuv(read_only image2d_t src, write_only image2d_t dst, int plane)
{
    float4 rgb = 0;
    for (int i = 0; i < 4; i++)
        rgb += read_imagef(src, clamped, plane == 0 ? HERE : 2 * HERE + (int2)(i & 1, i >> 1));
    float3 yuv = encode(rgb.xyz / 4, luma_weights(601));
    PUT(dst, plane == 0 ? yuv.xxxx : yuv.yzzz + neutral(src));
}

__kernel void yuv_to_rgb(read_only image2d_t luma, read_only image2d_t cb, write_only image2d_t dst)
{
    float3 yuv = (float3)(AT(luma, 0, 0).x, chroma_at(cb, cb, HERE / 2));
    PUT(dst, (float4)(decode(yuv, luma_weights(601)), 1));
}
