/* Lays a second stream over the first, with its alpha if it has any. `corner` counts pixels of luma.
 *
 *     cmrt filter overlay.cl --input logo=logo.y4m --set corner=16,16 */

__kernel void overlay(read_only image2d_t src, write_only image2d_t dst, read_only image2d_t luma,
                      read_only image2d_t logo, read_only image2d_t logo_alpha, int2 corner, int field)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (any(at >= get_image_dim(dst)))
        return;
    if (field) /* each image then has only every other row */
        corner.y /= 2;

    /* The two streams may subsample their chroma differently. */
    int2 subsampling = (get_image_dim(luma) + get_image_dim(src) - 1) / get_image_dim(src);
    int2 in_logo = at * subsampling - corner, logo_size = get_image_dim(logo_alpha);
    float4 pixel = read_imagef(src, at);
    if (all(in_logo >= 0 && in_logo < logo_size))
        pixel = mix(pixel, read_imagef(logo, in_logo * get_image_dim(logo) / logo_size), read_imagef(logo_alpha, in_logo).x);
    write_imagef(dst, at, pixel);
}
