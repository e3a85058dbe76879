kernel void triple(global int *values)
{
    values[get_global_id(0)] *= 3;
}

/* The built-ins come from the walker's registers when the dispatch is indirect. */
kernel void add_size(global int *values)
{
    values[get_global_id(0)] += get_global_size(0) + get_num_groups(0);
}
