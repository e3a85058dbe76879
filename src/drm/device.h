/* An open i915 device: a render node or a virtual GPU.
 *
 * Throughout src/drm, calls that return int give 0, or a negative errno with the cause in `error`, and any
 * thread may make them. */
#pragma once

#include "gen/platform.h"
#include "util/error.h"

#include <stddef.h>

enum { GEM_PAGE_BYTES = 4096, GEM_NAME_BYTES = 64, GEM_MAX_NODES = 64 };

struct gem_device;

/* Members left zero take their default, which the CM_* variables can set. */
struct gem_options {
    /* A render node's path, "virtual" or "virtual:PLATFORM". NULL: the first supported node, else virtual. */
    const char *name;
    const char *fallback_platform; /* the virtual one, when nothing is named and no node is found */
    bool only_identify; /* for gem_device_info() alone: no setting is looked at, and no engine starts */
    /* For a virtual GPU only. */
    const char *engine;
    unsigned jobs, timeout_ms;
    bool check;
};

struct gem_info {
    char name[GEM_NAME_BYTES]; /* "/dev/dri/renderD129", "virtual:skl" */
    const struct gen_info *gen;
    const char *codename; /* "Kaby Lake" */
    uint16_t pci_id;
    uint8_t revision;
    uint32_t slices, subslices, eus, threads_per_eu;
    uint32_t eus_per_subslice; /* the fewest */
    uint32_t thread_ids;       /* a hardware thread's number (r0.5) is below this */
    bool has_dense_topology;   /* slices and subslices are numbered without gaps, the same in each slice */
    uint64_t timestamp_hz;

    /* True also for a render node behind which the virtual GPU answers. The rest are the values in force. */
    bool is_virtual;
    char engine[16];
    char processor[64]; /* what runs the kernels, if not the host */
    unsigned jobs, timeout_ms;
    bool check;
};

/* -ENOENT or -ENODEV when `name` is no supported GPU or the engine cannot run, -EINVAL for a bad option. */
int gem_device_open(const struct gem_options *options, struct gem_device **device, struct error *error);
/* Every object and context must be gone. */
void gem_device_close(struct gem_device *device);
const struct gem_info *gem_device_info(const struct gem_device *device);

/* Whether the virtual GPU is built and installed. */
bool gem_has_virtual_gpu(void);
/* Lists the render nodes of supported GPUs, lowest first, and returns their count. */
unsigned gem_list_nodes(char paths[static GEM_MAX_NODES][GEM_NAME_BYTES]);
/* The render node of the GPU that another library has open as `fd`, such as a VADisplay's. */
int gem_node_of(int fd, char path[static GEM_NAME_BYTES], struct error *error);
/* The "min", "max" or "cur" frequency of a render node's GPU; 0 when it is not told, or there is no node. */
uint32_t gem_node_mhz(const char *path, const char *which);

/* Repeats the call while it is interrupted. `what` completes "cannot ..." in the message. */
int gem_ioctl(struct gem_device *device, unsigned long request, void *argument, const char *what,
              struct error *error);
