/* An open i915 device: a render node, or a virtual GPU in this process. src/drm is the runtime's only contact
 * with the i915 uAPI, and makes the same ioctls for both. Its prefix, gem_, is the name of i915's memory
 * manager. bo.h has the buffer objects, and exec.h the contexts and submission.
 *
 * Throughout src/drm, calls that return int give 0, or a negative errno with the cause in `error`, and any
 * thread may make them. */
#pragma once

#include "gen/platform.h"
#include "util/error.h"
#include "util/notice.h"

#include <stddef.h>

enum { GEM_PAGE_BYTES = 4096, GEM_NAME_BYTES = 64, GEM_MAX_NODES = 64 /* renderD128 to renderD191 */ };

struct gem_device;

/* Members left zero take their default, which the CM_* environment variables can set. */
struct gem_options {
    /* A render node's path, "virtual" or "virtual:PLATFORM". NULL: the first supported node, else virtual.
     * With an engine or the checker, which a real GPU does not have, it is always a virtual one. */
    const char *name;
    /* The platform of the virtual GPU that is opened when nothing is named and no node will do. */
    const char *fallback_platform;
    /* The device serves only gem_device_info(): the members below are ignored, and no engine starts. */
    bool only_identify;

    /* For a virtual GPU only. */
    const char *engine;  /* what runs the kernels, as in CM_ENGINE */
    unsigned jobs;       /* worker threads */
    unsigned timeout_ms; /* after which a batch counts as hung */
    bool check;          /* run the kernels under the checker */
    bool optimize_first;
    struct notice_listener listener;
};

/* What is known of an open GPU. It never changes. */
struct gem_info {
    char name[GEM_NAME_BYTES]; /* "/dev/dri/renderD129", "virtual:skl" */
    const struct gen_info *gen;
    const char *codename; /* "Kaby Lake" */
    uint16_t pci_id;
    uint8_t revision;
    uint32_t slices, subslices, eus; /* of the whole GPU, without those that are fused off */
    uint32_t threads_per_eu;
    uint32_t eus_per_subslice; /* in the subslice that has the fewest */
    uint32_t thread_ids;       /* a hardware thread's id (FFTID, in r0.5) is below this */
    bool has_dense_topology;   /* slices and subslices are numbered without gaps, the same in each slice */
    uint64_t timestamp_hz;     /* of the clock that PIPE_CONTROL's timestamps count */

    /* True also for a render node behind which the virtual GPU answers, as under `cmrt node`. */
    bool is_virtual;
    /* The virtual GPU's settings in force; see gem_options. */
    char engine[16];
    char processor[64]; /* what runs the kernels, if not the host */
    unsigned jobs, timeout_ms;
    bool check, optimize_first;
    struct notice_listener listener;
    bool wants_lines; /* source is to be built with line information, for reports */
};

/* -ENOENT or -ENODEV when `name` is no supported GPU or the engine cannot run, -EINVAL for a bad option. */
int gem_device_open(const struct gem_options *options, struct gem_device **device, struct error *error);
/* Every buffer object and context must be gone. Accepts NULL. */
void gem_device_close(struct gem_device *device);
const struct gem_info *gem_device_info(const struct gem_device *device);

/* How long a virtual GPU has kept batches waiting for its compiler, in all. 0 for a real one. */
uint64_t gem_compile_time_ns(struct gem_device *device);

/* Whether the virtual GPU is built and installed. */
bool gem_has_virtual_gpu(void);
/* Lists the render nodes of supported GPUs, lowest first, and returns their count. */
unsigned gem_list_nodes(char paths[static GEM_MAX_NODES][GEM_NAME_BYTES]);
/* The render node of an Intel GPU that cannot be used. */
struct gem_unusable_node {
    char path[GEM_NAME_BYTES];
    struct error reason; /* it includes the path */
};
/* Finds the one with this index, lowest first. False past the last. */
bool gem_find_unusable_node(unsigned index, struct gem_unusable_node *node);
/* Whether neither the options nor CM_DEVICE name a device. */
bool gem_is_default_choice(const struct gem_options *options);
/* Finds the path of the render node of a GPU that another library, such as libva, has open as `fd`. */
int gem_node_of(int fd, char path[static GEM_NAME_BYTES], struct error *error);
/* The frequency of a render node's GPU, where `which` is "min", "max" or "cur". 0 when it is unknown. */
uint32_t gem_node_mhz(const char *path, const char *which);

/* Makes an ioctl, and repeats it after EINTR or EAGAIN. On failure the message is "cannot WHAT: CAUSE". */
int gem_ioctl(struct gem_device *device, unsigned long request, void *argument, const char *what,
              struct error *error);
