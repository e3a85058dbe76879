/* VME's functions against an exhaustive search in plain C, and the names of its fields against the layouts
 * that the virtual GPU reads. */
#include "compiler/cm/harness.h"
#include "gen/vme_message.h"

#include <stdlib.h>

enum { WIDTH = 80, HEIGHT = 48, BLOCK_X = 32, BLOCK_Y = 16 };
enum { SOURCE, FORWARD, SECOND_FORWARD, BACKWARD, PICTURES };

static uint8_t pictures[PICTURES][HEIGHT * 3 / 2][WIDTH];

/* The source's block is the second forward reference's, 2.5 pixels to the right and 4 up. */
static void make_pictures(void)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof pictures; i++)
        ((uint8_t *)pictures)[i] = (uint8_t)(96 + random_below(&seed, 64));
    for (int y = BLOCK_Y; y < BLOCK_Y + 16; y++) {
        for (int x = BLOCK_X; x < BLOCK_X + 16; x++) {
            const uint8_t *left = &pictures[SECOND_FORWARD][y - 4][x + 2];
            pictures[SOURCE][y][x] = (uint8_t)((5 * (left[0] + left[1]) - left[-1] - left[2]) / 8);
        }
    }
}

/* Without a reference, from the middle grey. */
static int16_t distortion(int reference, int dx, int dy)
{
    int sum = 0;
    for (int y = BLOCK_Y; y < BLOCK_Y + 16; y++)
        for (int x = BLOCK_X; x < BLOCK_X + 16; x++)
            sum += abs(pictures[SOURCE][y][x] - (reference ? pictures[reference][y + dy][x + dx] : 128));
    return (int16_t)sum;
}

/* x and y in quarter pixels, and the distortion. */
static void search(int reference, int16_t best[3])
{
    best[2] = INT16_MAX;
    for (int dy = -8; dy < 8; dy++)
        for (int dx = -8; dx < 8; dx++)
            if (distortion(reference, dx, dy) < best[2])
                memcpy(best, (int16_t[]){(int16_t)(4 * dx), (int16_t)(4 * dy), distortion(reference, dx, dy)},
                       6);
}

static void estimate(cm_device *device, cm_kernel *kernel)
{
    int16_t got[24],
        want[24] = {[9] = 10, -16, 0, 400, -40, 3, distortion(BACKWARD, -2, 3), distortion(0, 0, 0)};
    search(FORWARD, &want[0]);
    search(BACKWARD, &want[3]);
    search(SECOND_FORWARD, &want[6]);

    cm_surface *surfaces[PICTURES], *vme, *out;
    for (size_t i = 0; i < PICTURES; i++) {
        assert_ok(
            cm_surface_create(device,
                              cm_surface_params(.width = WIDTH, .height = HEIGHT, .format = CM_FORMAT_NV12,
                                                .tiling = i % 2 ? CM_TILING_Y : CM_TILING_LINEAR),
                              &surfaces[i]));
        assert_ok(cm_surface_write(surfaces[i], pictures[i], sizeof pictures[i], NULL));
    }
    const struct cm_vme_params references = {sizeof references, 2, 1, &surfaces[FORWARD],
                                             &surfaces[BACKWARD]};
    assert_ok(cm_surface_create_vme(surfaces[SOURCE], &references, &vme));
    assert_ok(cm_buffer_create(device, sizeof got, &out));
    assert_ok(cm_kernel_put_surface(kernel, vme));
    assert_ok(cm_kernel_put_surface(kernel, out));
    launch_and_wait(device, kernel, cm_space_params(.width = 1, .height = 1));
    assert_ok(cm_surface_read(out, got, sizeof got, NULL));
    for (size_t i = 0; i < ARRAY_SIZE(got); i++)
        if (got[i] != want[i])
            fail_msg("result %zu is %d, but C gives %d", i, got[i], want[i]);
    for (size_t i = 0; i < PICTURES; i++)
        cm_surface_destroy(&surfaces[i]);
    cm_surface_destroy(&out);
}

static void fields(const union block *in, union block *out)
{
    const unsigned ver = 9;
    const uint8_t *v = in->u8;
    gen_pack_vme_controls(ver, &out->u8[0],
                          &(struct gen_vme_controls){.window1_y = -v[0],
                                                     .reference_is_field = 1,
                                                     .separate_paths = 1,
                                                     .subpixel_mode = v[1] % 4,
                                                     .skip_has_four_vectors = 1,
                                                     .forward_transform = 1,
                                                     .adaptive = 1,
                                                     .stops_early = 1,
                                                     .transform_8x8 = 1,
                                                     .early_stop_threshold = v[2],
                                                     .reference_polarities = v[3] % 16 << 4,
                                                     .start1_x = v[4] % 16,
                                                     .start1_y = v[5] % 16,
                                                     .block_weights = v[6] << 16,
                                                     .reference_ids = 0x53 << 16,
                                                     .cost_distance_shift = 2,
                                                     .bilinear = 1,
                                                     .haar_omits_dc = 1});
    gen_pack_vme_costs(ver, &out->u8[64],
                       &(struct gen_vme_costs){.inter_16x16 = v[7],
                                               .reference = 7,
                                               .vector_costs = (uint64_t)v[2] << 56,
                                               .minor_shapes = 9,
                                               .dc_threshold = 1000,
                                               .ac_thresholds = 11u << 24,
                                               .centres3 = UINT64_C(0x00020001) << 32});
    gen_pack_vme_neighbours(ver, &out->u8[160],
                            &(struct gen_vme_neighbours){.corner = 1,
                                                         .upper_right = UINT64_C(2) << 56,
                                                         .left8 = UINT64_C(3) << 48,
                                                         .upper_modes = 4 << 4,
                                                         .chroma_corner = 0x506,
                                                         .non_dc_cost_4x4 = 7});
    gen_pack_vme_path(ver, &out->u8[256],
                      &(struct gen_vme_path){.steps0 = 6 << 16, .steps48 = UINT64_C(1) << 56});
    gen_pack_vme_record(ver, &out->u8[320],
                        &(struct gen_vme_record){.half_distortions = UINT64_C(2) << 48,
                                                 .whole_reference = 3,
                                                 .quadrant_references = 4 << 4,
                                                 .lower_vectors_8x8 = 5 << 16});
}

int main(void)
{
    static const struct kernel_case cases[] = {{"estimate", .run = estimate}, {"fields", fields}};
    make_pictures();
    return run_kernel_cases("motion_estimation.cm", cases, ARRAY_SIZE(cases));
}
