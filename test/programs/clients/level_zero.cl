/* The kernel of level_zero.c. Each work-group reverses its part through local memory, and all add to one total. */
kernel void reverse(global uint *values, global uint *total, local uint *part)
{
    part[get_local_id(0)] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = 3 * part[get_local_size(0) - 1 - get_local_id(0)];
    atomic_add(total, part[get_local_id(0)]);
}
