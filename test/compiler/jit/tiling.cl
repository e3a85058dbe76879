__kernel void shift(read_only image2d_t src, write_only image2d_t dst, int from, int to)
{
    int x = get_global_id(0), y = get_global_id(1);
    write_imageui(dst, (int2)(x + to, y), read_imageui(src, (int2)(x + from, y)));
}
