/* Choosing and refusing render nodes. The linker puts this file's /dev/dri in the place of the system's. */
#include "drm/bo.h"
#include "drm/exec.h"
#include "support/folder.h"
#include "support/test.h"
#include "vgpu/vgpu.h"

#include <cm_rt.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <va/va_backend.h>
#include <va/va_drmcommon.h>

struct node {
    const char *path, *driver;
    int pci_id;
    bool lacks_shared_cache, denied, is_old;
    const char *vendor; /* in sysfs */
};

static struct node nodes[8];
static const struct node *opened;
static struct vgpu_file *gpu; /* answers as the kernel driver would */
static unsigned caching_calls;

static const struct node *find(const char *path)
{
    for (const struct node *node = nodes; node->path; node++)
        if (!strcmp(node->path, path))
            return node;
    return NULL;
}

/* Our nodes are /dev/null, and no other is there. */
static const char *stand_in(const char *path)
{
    return find(path)                                        ? "/dev/null"
           : strncmp(path, "/dev/dri/", strlen("/dev/dri/")) ? path
                                                             : "/dev/null missing";
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __real_open64(const char *path, int flags, ...), __wrap_open64(const char *path, int flags, int mode);
int __real_stat64(const char *path, struct stat *status),
    __wrap_stat64(const char *path, struct stat *status);
int __real_access(const char *path, int mode), __wrap_access(const char *path, int mode);
FILE *__real_fopen64(const char *path, const char *mode), *__wrap_fopen64(const char *path, const char *mode);
int __wrap_drmIoctl(int fd, unsigned long request, void *argument);
char *__wrap_drmGetRenderDeviceNameFromFd(int fd);

int __wrap_open64(const char *path, int flags, int mode)
{
    opened = find(path);
    errno = EACCES;
    return opened && opened->denied ? -1 : __real_open64(stand_in(path), flags, mode);
}

int __wrap_stat64(const char *path, struct stat *status)
{
    return __real_stat64(stand_in(path), status);
}

int __wrap_access(const char *path, int mode)
{
    return __real_access(stand_in(path), mode);
}

/* The runtime reads a node's vendor right after it failed to open the node. */
FILE *__wrap_fopen64(const char *path, const char *mode)
{
    if (opened && opened->vendor && strstr(path, "/device/vendor"))
        return fmemopen((char *)opened->vendor, strlen(opened->vendor), "r");
    return __real_fopen64(path, mode);
}

static int answer(unsigned long request, void *argument)
{
    const drm_i915_getparam_t *ask = argument;
    if (!opened)
        return -ENOTTY;
    if (request == DRM_IOCTL_VERSION) {
        struct drm_version *version = argument;
        memcpy(version->name, opened->driver, MIN(version->name_len, strlen(opened->driver)));
    } else if (request == DRM_IOCTL_I915_GETPARAM && ask->param == I915_PARAM_CHIPSET_ID) {
        *ask->value = opened->pci_id;
    } else if (request == DRM_IOCTL_I915_GETPARAM && ask->param == I915_PARAM_HAS_LLC) {
        *ask->value = !opened->lacks_shared_cache;
    } else if (request == DRM_IOCTL_I915_GETPARAM && ask->param == I915_PARAM_MMAP_GTT_VERSION &&
               opened->is_old) {
        *ask->value = 3;
    } else if (request == DRM_IOCTL_I915_GEM_SET_CACHING) {
        caching_calls++;
    } else {
        return _IOC_NR(request) >= _IOC_NR(VGPU_IOCTL_SETUP) ? -EINVAL
                                                             : cmrt_vgpu_ops.ioctl(gpu, request, argument);
    }
    return 0;
}

int __wrap_drmIoctl(int fd, unsigned long request, void *argument)
{
    errno = -answer(request, argument);
    return errno ? -1 : 0;
}

/* A display's descriptor is its node's place in `nodes`. */
char *__wrap_drmGetRenderDeviceNameFromFd(int fd)
{
    return nodes[fd].path ? strdup(nodes[fd].path) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#define NODES(...) memcpy(nodes, (const struct node[ARRAY_SIZE(nodes)]){__VA_ARGS__}, sizeof nodes)

static int lowest_free_descriptor(void)
{
    int fd = dup(STDERR_FILENO);
    close(fd);
    return fd;
}

static struct gem_info info_of(struct gem_options options)
{
    struct error error;
    struct gem_device *device;
    int free_before = lowest_free_descriptor();
    if (gem_device_open(&options, &device, &error))
        fail_msg("%s", error.text);
    struct gem_info info = *gem_device_info(device);
    gem_device_close(device);
    assert_int_equal(lowest_free_descriptor(), free_before);
    return info;
}

static void assert_refused(const char *name, const char *words)
{
    struct error error;
    struct gem_device *device = NULL;
    int free_before = lowest_free_descriptor();
    setenv("CM_DEVICE", name, 1);
    int result = gem_device_open(&(struct gem_options){0}, &device, &error);
    unsetenv("CM_DEVICE");
    assert_true(result == -ENODEV || result == -ENOENT);
    assert_null(device);
    assert_contains(error.text, words);
    assert_int_equal(lowest_free_descriptor(), free_before);
}

static void the_default_is_the_first_supported_node(void **state)
{
    NODES({"/dev/dri/renderD129", "i915", 0x5916});
    struct gem_info info = info_of((struct gem_options){0});
    assert_string_equal(info.name, "/dev/dri/renderD129");
    assert_string_equal(info.codename, "Kaby Lake");
    assert_false(info.is_virtual);
    assert_true(info.gen->ver == 9 && info.slices == 1 && info.subslices == 3 && info.eus == 24);

    NODES({"/dev/dri/renderD128", "amdgpu"}, {"/dev/dri/renderD129", "i915", 0x0412},
          {"/dev/dri/renderD130", "i915", 0x1912, .denied = true}, {"/dev/dri/renderD140", "i915", 0x1912},
          {"/dev/dri/renderD141", "i915", 0x1912});
    char paths[GEM_MAX_NODES][GEM_NAME_BYTES];
    assert_int_equal(gem_list_nodes(paths), 2);
    assert_string_equal(info_of((struct gem_options){0}).name, "/dev/dri/renderD140");
}

static void without_a_supported_node_the_default_is_virtual(void **state)
{
    NODES({"/dev/dri/renderD128", "nouveau"});
    assert_string_equal(info_of((struct gem_options){0}).name, "virtual:skl");
    assert_string_equal(info_of((struct gem_options){.fallback_platform = "tgl"}).name, "virtual:tgl");
    assert_string_equal(info_of((struct gem_options){.name = "virtual", .fallback_platform = "tgl"}).name,
                        "virtual:skl");
    struct gem_info info = info_of((struct gem_options){.name = "Virtual:ICL"});
    assert_true(info.is_virtual && info.gen->ver == 11 && info.eus == 64);
}

static void a_named_device_that_cannot_serve_is_an_error_that_says_what_it_is(void **state)
{
    NODES({"/dev/dri/renderD128", "amdgpu"}, {"/dev/dri/renderD129", "i915", 0x0412},
          {"/dev/dri/renderD130", "i915", 0xfedc}, {"/dev/dri/renderD131", "i915", 0x1912, .denied = true});
    assert_int_equal(close(creat("plain", 0600)) | mkfifo("pipe", 0600), 0);
    assert_refused("/dev/dri/renderD128", "amdgpu");
    assert_refused("/dev/dri/renderD129", "Haswell");
    assert_refused("/dev/dri/renderD129", "\"virtual\"");
    assert_refused("/dev/dri/renderD130", "0xfedc");
    assert_refused("/dev/dri/renderD131", "group");
    assert_refused("/dev/dri/renderD132", "No such file");
    assert_refused("/dev/zero", "not a GPU");
    assert_refused("plain", "an ordinary file");
    assert_refused("pipe", "a special file");
    assert_refused(".", "a directory");
    assert_refused("virtual:dg2", "bdw, skl, icl, tgl");
}

static void a_real_gpu_has_no_engines(void **state)
{
    struct error error;
    struct gem_device *device;
    NODES({"/dev/dri/renderD128", "i915", 0x1912});
    struct gem_options named = {.name = "/dev/dri/renderD128", .engine = "interp"};
    assert_int_equal(gem_device_open(&named, &device, &error), -EINVAL);
    assert_contains(error.text, "real GPU");

    /* Else a kernel would seem to have passed the checker. */
    named.engine = NULL;
    setenv("CM_CHECK", "1", 1);
    assert_int_equal(gem_device_open(&named, &device, &error), -EINVAL);
    assert_contains(error.text, "no checker");
    setenv("CM_CHECK", "0", 1);
    assert_false(info_of(named).check);
    unsetenv("CM_CHECK");
}

static void an_engine_or_the_checker_makes_the_default_virtual(void **state)
{
    NODES({"/dev/dri/renderD128", "i915", 0x1912});
    assert_string_equal(info_of((struct gem_options){.engine = "interp"}).name, "virtual:skl");
    struct gem_info checked = info_of((struct gem_options){.check = true, .fallback_platform = "icl"});
    assert_true(checked.check && !strcmp(checked.name, "virtual:icl"));
    setenv("CM_ENGINE", "interp", 1);
    assert_true(info_of((struct gem_options){0}).is_virtual);
    unsetenv("CM_ENGINE");
    assert_false(info_of((struct gem_options){0}).is_virtual);
}

static void count_warning(void *count, enum cm_log_level level, const char *message)
{
    *(unsigned *)count += level == CM_LOG_WARNING && strstr(message, "/dev/dri/renderD");
}

static unsigned warnings_on_opening(const char *name)
{
    unsigned count = 0;
    cm_device *device;
    assert_int_equal(
        cm_device_create(cm_device_params(.name = name, .log = count_warning, .log_context = &count),
                         &device),
        CM_SUCCESS);
    cm_device_destroy(&device);
    return count;
}

static void an_intel_gpu_that_cannot_be_used_is_listed_and_logged(void **state)
{
    NODES({"/dev/dri/renderD128", "amdgpu"}, {"/dev/dri/renderD129", .denied = true, .vendor = "0x1002\n"},
          {"/dev/dri/renderD130", .denied = true, .vendor = "0x8086\n"}, {"/dev/dri/renderD131", "xe"},
          {"/dev/dri/renderD132", "i915", 0x56a0}, {"/dev/dri/renderD133", "i915", 0x1912, .is_old = true});
    static const char *const reasons[] = {"\"render\"", "the xe driver", "Arc Alchemist", "Linux 5.6"};
    struct cm_unusable_gpu listed = {.struct_size = sizeof listed};
    for (uint32_t i = 0; i < ARRAY_SIZE(reasons); i++) {
        assert_int_equal(cm_device_enumerate_unusable(i, &listed), CM_SUCCESS);
        assert_string_equal(listed.name, nodes[2 + i].path);
        assert_contains(listed.reason, listed.name);
        assert_contains(listed.reason, reasons[i]);
    }
    assert_int_equal(cm_device_enumerate_unusable(ARRAY_SIZE(reasons), &listed), CM_INVALID_ARG_INDEX);
    assert_int_equal(warnings_on_opening(NULL), ARRAY_SIZE(reasons));
    assert_int_equal(warnings_on_opening("virtual"), 0);
}

static void real_gpus_are_listed_first_whatever_engine_is_chosen(void **state)
{
    NODES({"/dev/dri/renderD128", "nouveau"}, {"/dev/dri/renderD129", "i915", 0x5916});
    struct cm_device_info first = {.struct_size = sizeof first}, second = first;
    setenv("CM_ENGINE", "cuda", 1);
    cm_status status = cm_device_enumerate(0, &first);
    unsetenv("CM_ENGINE");
    assert_int_equal(status, CM_SUCCESS);
    assert_string_equal(first.name, "/dev/dri/renderD129");
    assert_string_equal(first.description, "Intel Kaby Lake (Gen9), 24 EUs");
    assert_false(first.is_virtual);
    assert_int_equal(cm_device_enumerate(1, &second), CM_SUCCESS);
    assert_string_equal(second.name, "virtual:bdw");
}

static int is_valid_display(VADisplayContextP display)
{
    return true;
}

/* Opens a device with what vaInitialize() leaves behind for one of `nodes`, and describes it. */
static cm_status describe_display_on(int node, struct cm_device_info *info)
{
    struct VADriverContext driver = {.vtable = &(struct VADriverVTable){0},
                                     .drm_state = &(struct drm_state){.fd = node}};
    struct VADisplayContext display = {
        .vadpy_magic = VA_DISPLAY_MAGIC, .pDriverContext = &driver, .vaIsValid = is_valid_display};
    cm_device *device = NULL;
    cm_status status = cm_device_create(cm_device_params(.va_display = &display), &device);
    if (!status)
        status = cm_device_get_info(device, info);
    cm_device_destroy(&device);
    return status;
}

static void a_display_chooses_its_own_gpu(void **state)
{
    NODES({"/dev/dri/renderD128", "i915", 0x1912}, {"/dev/dri/renderD129", "i915", 0x5916},
          {"/dev/dri/renderD130", "amdgpu"});
    struct cm_device_info info = {.struct_size = sizeof info};
    setenv("CM_DEVICE", "virtual", 1);
    for (int node = 0; node < 2; node++) {
        assert_int_equal(describe_display_on(node, &info), CM_SUCCESS);
        assert_string_equal(info.name, nodes[node].path);
        assert_int_equal(info.pci_id, nodes[node].pci_id);
    }
    unsetenv("CM_DEVICE");
    assert_int_equal(describe_display_on(2, &info), CM_OPEN_VIDEO_DEVICE_FAILURE);
    assert_contains(cm_last_error(), "amdgpu");
    assert_int_equal(describe_display_on(3, &info), CM_INVALID_LIBVA_INITIALIZE);
    assert_contains(cm_last_error(), "render node");
}

static void a_context_gets_half_of_the_subslices_or_all(void **state)
{
    struct error error;
    struct gem_device *device;
    struct drm_i915_gem_context_param_sseu sseu = {0};
    struct drm_i915_gem_context_param param = {
        .param = I915_CONTEXT_PARAM_SSEU, .size = sizeof sseu, .value = (uintptr_t)&sseu};
    assert_int_equal(gem_device_open(&(struct gem_options){.name = "virtual:icl"}, &device, &error), 0);
    assert_int_equal(gem_context_create(device, &param.ctx_id, &error), 0);
    static const uint8_t asked_and_given[][2] = {{3, 0x0f}, {6, 0xff}, {4, 0x0f}, {0, 0xff}};
    for (size_t i = 0; i < ARRAY_SIZE(asked_and_given); i++) {
        gem_context_set_sseu(device, param.ctx_id, 1, asked_and_given[i][0]);
        assert_int_equal(gem_ioctl(device, DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM, &param, "ask", &error), 0);
        assert_int_equal(sseu.subslice_mask, asked_and_given[i][1]);
    }
    sseu.subslice_mask = 0x07;
    assert_int_equal(gem_ioctl(device, DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM, &param, "set", &error), -EINVAL);
    gem_context_destroy(device, param.ctx_id);
    gem_device_close(device);
}

static void memory_is_snooped_where_no_cache_is_shared(void **state)
{
    NODES({"/dev/dri/renderD128", "i915", 0x1912},
          {"/dev/dri/renderD129", "i915", 0x5a85, .lacks_shared_cache = true});
    for (unsigned i = 0; i < 2; i++) {
        struct error error;
        struct gem_device *device;
        struct gem_bo *bo;
        assert_int_equal(gem_device_open(&(struct gem_options){.name = nodes[i].path}, &device, &error), 0);
        assert_int_equal(gem_bo_create(device, 1, GEM_ZONE_DATA, &bo, &error), 0);
        assert_int_equal(caching_calls, i);
        gem_bo_unref(bo);
        gem_device_close(device);
    }
}

static int start(void **state)
{
    struct error error;
    unsetenv("CM_DEVICE");
    unsetenv("CM_ENGINE");
    unsetenv("CM_CHECK");
    return !(gpu = cmrt_vgpu_ops.open("skl", &error)) || folder_enter(state);
}

static int finish(void **state)
{
    cmrt_vgpu_ops.close(gpu);
    return folder_leave(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_the_first_supported_node),
        cmocka_unit_test(without_a_supported_node_the_default_is_virtual),
        cmocka_unit_test(a_named_device_that_cannot_serve_is_an_error_that_says_what_it_is),
        cmocka_unit_test(a_real_gpu_has_no_engines),
        cmocka_unit_test(an_engine_or_the_checker_makes_the_default_virtual),
        cmocka_unit_test(an_intel_gpu_that_cannot_be_used_is_listed_and_logged),
        cmocka_unit_test(real_gpus_are_listed_first_whatever_engine_is_chosen),
        cmocka_unit_test(a_display_chooses_its_own_gpu),
        cmocka_unit_test(a_context_gets_half_of_the_subslices_or_all),
        cmocka_unit_test(memory_is_snooped_where_no_cache_is_shared),
    };
    return cmocka_run_group_tests(tests, start, finish);
}
