/* Each matrix follows from what red and blue add to luma. */
#include "filter/matrix.h"

struct luma_weights {
    double red, green, blue;
};

static struct luma_weights luma_weights(uint32_t recommendation)
{
    struct luma_weights k = {.red = 0.299, .blue = 0.114};
    if (recommendation == 709)
        k = (struct luma_weights){.red = 0.2126, .blue = 0.0722};
    else if (recommendation == 2020)
        k = (struct luma_weights){.red = 0.2627, .blue = 0.0593};
    k.green = 1 - k.red - k.blue;
    return k;
}

struct matrix matrix_to_yuv(uint32_t recommendation)
{
    struct luma_weights k = luma_weights(recommendation);
    double u = 0.5 / (1 - k.blue), v = 0.5 / (1 - k.red);
    return (struct matrix){{
        {k.red, k.green, k.blue},
        {-u * k.red, -u * k.green, 0.5},
        {0.5, -v * k.green, -v * k.blue},
    }};
}

struct matrix matrix_to_rgb(uint32_t recommendation)
{
    struct luma_weights k = luma_weights(recommendation);
    double u = 2 * (1 - k.blue), v = 2 * (1 - k.red);
    return (struct matrix){{
        {1, 0, v},
        {1, -u * k.blue / k.green, -v * k.red / k.green},
        {1, u, 0},
    }};
}

struct matrix matrix_between(uint32_t from, uint32_t to)
{
    struct matrix first = matrix_to_rgb(from), second = matrix_to_yuv(to), product = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            for (int i = 0; i < 3; i++)
                product.m[row][column] += second.m[row][i] * first.m[i][column];
    return product;
}
