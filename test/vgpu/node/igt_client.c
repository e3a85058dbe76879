/* Runs the media and GPGPU fills of IGT GPU Tools, whose library writes its batches and kernels by hand, and
 * waits for them through sync files. Debian has no headers for that library. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct buf_ops;
struct intel_buf;
typedef void fill_function(int fd, struct intel_buf *buffer, unsigned x, unsigned y, unsigned width,
                           unsigned height, uint8_t color);

struct buf_ops *buf_ops_create(int fd);
struct intel_buf *intel_buf_create(struct buf_ops *ops, int width, int height, int bits_per_pixel,
                                   int alignment, uint32_t tiling, uint32_t compression);
void *intel_buf_cpu_map(struct intel_buf *buffer, bool write);
uint32_t intel_get_drm_devid(int fd);
fill_function *igt_get_media_fillfunc(int device_id);
fill_function *igt_get_gpgpu_fillfunc(int device_id);

enum { SIDE = 64, FILLED_WIDTH = 32, FILLED_HEIGHT = 48, COLOR = 0x4c };

static bool fills(int fd, struct buf_ops *ops, fill_function *fill)
{
    struct intel_buf *buffer = intel_buf_create(ops, SIDE / 4, SIDE, 32, 0, 0, 0);
    fill(fd, buffer, 0, 0, FILLED_WIDTH, FILLED_HEIGHT, COLOR);
    const uint8_t *bytes = intel_buf_cpu_map(buffer, false);
    for (int i = 0; i < SIDE * SIDE; i++)
        if (bytes[i] != (i % SIDE < FILLED_WIDTH && i / SIDE < FILLED_HEIGHT ? COLOR : 0))
            return false;
    return true;
}

int main(void)
{
    int fd = open("/dev/dri/renderD128", O_RDWR | O_CLOEXEC);
    int device_id = (int)intel_get_drm_devid(fd);
    struct buf_ops *ops = buf_ops_create(fd);
    printf("media %s\n", fills(fd, ops, igt_get_media_fillfunc(device_id)) ? "right" : "wrong");
    printf("gpgpu %s\n", fills(fd, ops, igt_get_gpgpu_fillfunc(device_id)) ? "right" : "wrong");
    return 0;
}
