/* Chooses and opens a device, and routes ioctls and mappings to it. This is the one place where the two kinds
 * part: a render node gets system calls, and a virtual GPU gets the same requests as calls into
 * libcmrt-vgpu.so, which is loaded only when it is needed. */
#include "drm/private.h"

#include "build_config.h"
#include "util/companion.h"
#include "util/variable.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

#define VIRTUAL "virtual"
#define DEFAULT_PLATFORM "skl"

int gem_ioctl_quiet(struct gem_device *device, unsigned long request, void *argument)
{
    /* drmIoctl() repeats the call after the same two errors. */
    if (!device->file)
        return drmIoctl(device->fd, request, argument) ? -errno : 0;
    int result;
    do
        result = device->ops->ioctl(device->file, request, argument);
    while (result == -EINTR || result == -EAGAIN);
    return result;
}

int gem_ioctl(struct gem_device *device, unsigned long request, void *argument, const char *what,
              struct error *error)
{
    int result = gem_ioctl_quiet(device, request, argument);
    if (result == -ETIME)
        return error_code(error, result, "timeout: the GPU is still at work");
    if (result) {
        /* A virtual GPU can name the cause more exactly than the errno does. */
        bool has_cause = device->info.is_virtual &&
                         gem_ioctl_quiet(device, VGPU_IOCTL_LAST_ERROR, error) == 0 && error->text[0];
        if (!has_cause)
            error_set(error, "%s", strerror(-result));
        error_wrap(error, "cannot %s", what);
    }
    return result;
}

int gem_map(struct gem_device *device, void **address, size_t size, uint64_t offset)
{
    if (device->file)
        return device->ops->mmap(device->file, address, size, offset);
    *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, device->fd, (off_t)offset);
    return *address == MAP_FAILED ? -errno : 0;
}

void gem_unmap(struct gem_device *device, void *address, size_t size)
{
    if (device->file)
        device->ops->munmap(device->file, address, size);
    else
        munmap(address, size);
}

static bool find_virtual_gpu(char path[static PATH_MAX], struct error *error)
{
    if (!HAVE_VGPU)
        return error_set(error, "this libcmrt was built without the virtual GPU: build it with -Dvgpu=true");
    return companion_find(VGPU_MODULE, path, error) ||
           error_wrap(error, "the virtual GPU (on Debian, the package libcmrt2-vgpu) is not installed");
}

bool gem_has_virtual_gpu(void)
{
    return find_virtual_gpu((char[PATH_MAX]){0}, &(struct error){0});
}

static int open_virtual(struct gem_device *device, const char *platform, struct error *error)
{
    const struct gen_info *gen = gen_find(platform);
    if (!gen)
        return error_code(error, -ENODEV, "there is no virtual platform \"%s\": choose one of %s", platform,
                          gen_list_names((char[GEN_NAMES_BYTES]){0}));
    snprintf(device->info.name, sizeof device->info.name, VIRTUAL ":%s", gen->name);

    char path[PATH_MAX];
    if (!find_virtual_gpu(path, error))
        return -ENOENT;
    device->module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (device->module)
        device->ops = dlsym(device->module, VGPU_OPS_SYMBOL);
    if (!device->ops)
        return error_code(error, -ENODEV, "cannot load the virtual GPU: %s", dlerror());
    if (device->ops->version != VGPU_VERSION)
        return error_code(error, -ENODEV, "%s belongs to another version of libcmrt", path);
    device->file = device->ops->open(gen->name, error);
    return device->file ? 0 : -ENOMEM;
}

static int open_node(struct gem_device *device, const char *path, struct error *error)
{
    snprintf(device->info.name, sizeof device->info.name, "%.*s", GEM_NAME_BYTES - 1, path);
    return gem_node_open(path, &device->fd, error);
}

/* Only the virtual GPU knows this ioctl. The name cannot tell, since under `cmrt node` it is a render node.
 */
static bool is_virtual(struct gem_device *device)
{
    return gem_ioctl_quiet(device, VGPU_IOCTL_COUNTERS, &(struct vgpu_counters){0}) == 0;
}

uint64_t gem_compile_time_ns(struct gem_device *device)
{
    struct vgpu_counters counters = {0};
    if (device->info.is_virtual)
        (void)gem_ioctl_quiet(device, VGPU_IOCTL_COUNTERS, &counters);
    return counters.compile_ns;
}

static const char *chosen_name(const struct gem_options *options)
{
    return options->name ? options->name : variable_text("CM_DEVICE", NULL);
}

bool gem_is_default_choice(const struct gem_options *options)
{
    return !chosen_name(options);
}

static bool needs_virtual_gpu(const struct gem_options *options)
{
    return options->engine || options->check || variable_text("CM_ENGINE", NULL) ||
           variable_is_on("CM_CHECK") || variable_is_on("CM_PROFILE") || variable_text("CM_WATCH", NULL);
}

/* Opens the first supported render node that can do what the options ask, or else a virtual GPU. */
static int open_default(struct gem_device *device, const struct gem_options *options, struct error *error)
{
    char nodes[GEM_MAX_NODES][GEM_NAME_BYTES];
    unsigned count = gem_list_nodes(nodes);
    for (unsigned i = 0; i < count; i++) {
        int result = open_node(device, nodes[i], error);
        if (result || !needs_virtual_gpu(options) || is_virtual(device))
            return result;
        close(device->fd);
        device->fd = -1;
    }

    int result = open_virtual(
        device, options->fallback_platform ? options->fallback_platform : DEFAULT_PLATFORM, error);
    struct gem_unusable_node unusable;
    if (result == -ENOENT && !count)
        error_wrap(error, "%s",
                   gem_find_unusable_node(0, &unusable) ? unusable.reason.text
                                                        : "no supported Intel GPU was found");
    return result;
}

static int open_node_or_virtual(struct gem_device *device, const struct gem_options *options,
                                struct error *error)
{
    const char *name = chosen_name(options);
    if (!name)
        return open_default(device, options, error);
    if (!strcasecmp(name, VIRTUAL))
        return open_virtual(device, DEFAULT_PLATFORM, error);
    size_t prefix_length = strlen(VIRTUAL ":");
    if (!strncasecmp(name, VIRTUAL ":", prefix_length))
        return open_virtual(device, name + prefix_length, error);
    return open_node(device, name, error);
}

/* Passes the options to the virtual GPU, which answers with the settings that it really uses. */
static int set_up_virtual(struct gem_device *device, const struct gem_options *options, struct error *error)
{
    struct vgpu_setup setup = {.jobs = options->jobs,
                               .timeout_ms = options->timeout_ms,
                               .flags = VGPU_SETUP_STRICT | VGPU_SETUP_HOST_ACCESS |
                                        (options->check ? VGPU_SETUP_CHECK : 0) |
                                        (options->optimize_first ? VGPU_SETUP_OPTIMIZE_FIRST : 0),
                               .listener = options->listener};
    if (options->engine)
        snprintf(setup.engine, sizeof setup.engine, "%s", options->engine);
    int result = gem_ioctl(device, VGPU_IOCTL_SETUP, &setup, "set up the virtual GPU", error);
    if (result)
        return result;

    struct gem_info *info = &device->info;
    snprintf(info->engine, sizeof info->engine, "%s", setup.engine);
    snprintf(info->processor, sizeof info->processor, "%s", setup.processor);
    info->jobs = setup.jobs;
    info->timeout_ms = setup.timeout_ms;
    info->check = setup.flags & VGPU_SETUP_CHECK;
    info->optimize_first = options->optimize_first;
    info->listener = options->listener;
    info->wants_lines = setup.flags & (VGPU_SETUP_CHECK | VGPU_SETUP_OBSERVED);
    device->reports_host_access = setup.flags & VGPU_SETUP_HOST_ACCESS;
    return 0;
}

static int open_and_probe(struct gem_device *device, const struct gem_options *options, struct error *error)
{
    int result = open_node_or_virtual(device, options, error);
    if (result)
        return result;
    device->info.is_virtual = is_virtual(device);
    result = gem_probe(device, error);
    if (result)
        error_wrap(error, "%s", device->info.name);
    return result;
}

static int init_device(struct gem_device *device, const struct gem_options *options, struct error *error)
{
    int result = open_and_probe(device, options, error);
    if (result || options->only_identify)
        return result;
    if (device->info.is_virtual)
        return set_up_virtual(device, options, error);
    if (needs_virtual_gpu(options))
        return error_code(error, -EINVAL,
                          "%s is a real GPU, which has no engines and no checker, and cannot be watched or "
                          "profiled; " GEM_VIRTUAL_ADVICE,
                          device->info.name);
    return 0;
}

int gem_device_open(const struct gem_options *options, struct gem_device **out, struct error *error)
{
    struct gem_device *device = malloc(sizeof *device);
    if (!device)
        return error_code(error, -ENOMEM, "out of memory");
    *device = (struct gem_device){.fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
    int result = init_device(device, options, error);
    if (result)
        gem_device_close(device);
    else
        *out = device;
    return result;
}

static int open_same_gpu(struct gem_device *file, const struct gem_device *device, struct error *error)
{
    if (device->file) {
        file->file = device->ops->reopen(device->file, error);
        return file->file ? 0 : -ENOMEM;
    }
    char path[GEM_NAME_BYTES];
    int result = gem_node_of(device->fd, path, error);
    return result ? result : gem_node_open(path, &file->fd, error);
}

/* The host's accesses are announced only in the first file, so this one does not offer that. */
static int repeat_setup(struct gem_device *file, struct error *error)
{
    const struct gem_info *info = &file->info;
    struct vgpu_setup setup = {.jobs = info->jobs,
                               .timeout_ms = info->timeout_ms,
                               .flags = VGPU_SETUP_STRICT | (info->check ? VGPU_SETUP_CHECK : 0) |
                                        (info->optimize_first ? VGPU_SETUP_OPTIMIZE_FIRST : 0),
                               .listener = info->listener};
    snprintf(setup.engine, sizeof setup.engine, "%s", info->engine);
    return gem_ioctl(file, VGPU_IOCTL_SETUP, &setup, "set up the virtual GPU", error);
}

int gem_device_reopen(const struct gem_device *device, struct gem_device **out, struct error *error)
{
    struct gem_device *file = malloc(sizeof *file);
    if (!file)
        return error_code(error, -ENOMEM, "out of memory");
    *file = (struct gem_device){
        .info = device->info, .fd = -1, .ops = device->ops, .lock = PTHREAD_MUTEX_INITIALIZER};
    int result = open_same_gpu(file, device, error);
    if (!result && file->info.is_virtual)
        result = repeat_setup(file, error);
    if (result)
        gem_device_close(file);
    else
        *out = file;
    return result;
}

static void close_file(struct gem_device *device)
{
    if (!device)
        return;
    if (device->file)
        device->ops->close(device->file);
    if (device->module)
        dlclose(device->module);
    if (device->fd >= 0)
        close(device->fd);
    gem_address_finish(device);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

void gem_device_close(struct gem_device *device)
{
    if (device)
        close_file(device->context_file);
    close_file(device);
}

const struct gem_info *gem_device_info(const struct gem_device *device)
{
    return &device->info;
}
