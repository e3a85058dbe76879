/* How the kernels of planted.cl and correct.cl are declared. Each runs as 4 groups of 64.
 *
 *   in              256 ints that count from 0
 *   out             256 zeros
 *   fresh           256 ints that nothing has written
 *   first, second   64 ints of local memory each
 *   floats, ints    images of 16 x 16: RGBA of 8 normalized bits, and of 32-bit integers
 *   target          one like `floats` */
#define BUFFERS global int *in, global int *out, global int *fresh, local int *first, local int *second
#define IMAGES read_only image2d_t floats, read_only image2d_t ints, write_only image2d_t target

/* `report` is a part of what the checker must say. */
#define BUG(name, report) kernel void name(BUFFERS)
#define IMAGE_BUG(name, report) kernel void name(BUFFERS, IMAGES)
#define CORRECT(name) kernel void name(BUFFERS)
#define IMAGE_CORRECT(name) kernel void name(BUFFERS, IMAGES)

#define GID ((int)get_global_id(0))
#define LID ((int)get_local_id(0))
#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

typedef struct {
    char tag;
    int values[3];
} record;
