/* Runs matrix_product.cm. The elements are small integers, so the sums are exact in any order. */
#include "example.h"

enum { ROWS = 24, DEPTH = 40, COLUMNS = 32 };

#define FLOATS(columns, rows) \
    cm_surface_params(.width = (columns), .height = (rows), .format = CM_FORMAT_R32F)

int main(int argc, char **argv)
{
    static float a[ROWS][DEPTH], b[DEPTH][COLUMNS], expected[ROWS][COLUMNS];
    for (int i = 0; i < ROWS * DEPTH; i++)
        a[i / DEPTH][i % DEPTH] = noise(i);
    for (int i = 0; i < DEPTH * COLUMNS; i++)
        b[i / COLUMNS][i % COLUMNS] = (float)noise(i + 1000) - 128;
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            for (int k = 0; k < DEPTH; k++)
                expected[row][column] += a[row][k] * b[k][column];

    struct example example = start(argc, argv);
    cm_surface *product;
    check(cm_surface_create(example.device, FLOATS(COLUMNS, ROWS), &product));

    cm_kernel *kernel;
    int32_t depth = DEPTH;
    check(cm_kernel_create(example.program, "matrix_product", &kernel));
    check(cm_kernel_set_surface_by_name(kernel, "a", upload(&example, FLOATS(DEPTH, ROWS), a, sizeof a)));
    check(cm_kernel_set_surface_by_name(kernel, "b", upload(&example, FLOATS(COLUMNS, DEPTH), b, sizeof b)));
    check(cm_kernel_set_surface_by_name(kernel, "c", product));
    check(cm_kernel_set_arg_by_name(kernel, "depth", sizeof depth, &depth));
    check(cm_queue_launch(example.queue, kernel, cm_space_params(.width = COLUMNS / 8, .height = ROWS / 8),
                          NULL));
    return finish(&example, product, expected, sizeof expected);
}
