// The sum of each 32 neighbouring numbers, by a sub-group reduction. bench/cuda.c has the same for CUDA.
__attribute__((intel_reqd_sub_group_size(32))) __kernel void sum_of_32(__global const int *numbers, __global int *sums,
                                                                       int count)
{
    int i = get_global_id(0);
    int sum = sub_group_reduce_add(i < count ? numbers[i] : 0);
    if (get_sub_group_local_id() == 0)
        sums[i / 32] = sum;
}
