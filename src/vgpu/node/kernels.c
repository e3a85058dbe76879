/* Passes the binaries of CM and Level Zero programs to libcmrt-names.so (names/names.h), so that reports can
 * name their kernels. That library is loaded only when there is one. OpenCL has a layer for this. */
#include "names/names.h"
#include "util/companion.h"
#include "vgpu/node/node.h"

#include <stdlib.h>
#include <string.h>
#include <va/va.h>

static void announce(const struct names_program *program)
{
    char path[PATH_MAX];
    struct error ignored;
    void *module = companion_find(NAMES_MODULE, path, &ignored) ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    __typeof__(&cmrt_names_announce) function = module ? dlsym(module, NAMES_ANNOUNCE_SYMBOL) : NULL;
    if (function)
        function(program);
}

/* Intel's libigfxcmrt sends each call to the media driver through one function, which it gets from libva. The
 * numbers and the request are in media-driver's cmrtlib: cm_def_os.h, cm_device_def.h and cm_def_hw.h. */
#define CM_REQUEST_FUNCTION "vaCmExtSendReqMsg"
enum { CM_LOAD_PROGRAM = 0x110C };

struct cm_load_program {
    const void *cisa;
    uint32_t size;
};

typedef VAStatus cm_request(VADisplay display, void *module, uint32_t *function, void *input,
                            uint32_t *input_bytes, uint32_t *output_function, void *output,
                            uint32_t *output_bytes);

static cm_request *_Atomic drivers_cm_request;

static VAStatus send_cm_request(VADisplay display, void *module, uint32_t *function, void *input,
                                uint32_t *input_bytes, uint32_t *output_function, void *output,
                                uint32_t *output_bytes)
{
    const struct cm_load_program *load = input;
    if (function && *function == CM_LOAD_PROGRAM && load && input_bytes && *input_bytes >= sizeof *load)
        announce(&(struct names_program){load->cisa, load->size});
    return atomic_load(&drivers_cm_request)(display, module, function, input, input_bytes, output_function,
                                            output, output_bytes);
}

EXPORT VAPrivFunc vaGetLibFunc(VADisplay dpy, const char *func)
{
    __typeof__(&vaGetLibFunc) get = LIBRARY_FUNCTION("libva.so.2", vaGetLibFunc);
    VAPrivFunc found = get ? get(dpy, func) : NULL;
    if (!found || strcmp(func, CM_REQUEST_FUNCTION) != 0)
        return found;
    drivers_cm_request = (cm_request *)(void (*)(void))found;
    return (VAPrivFunc)(void (*)(void))send_cm_request;
}

/* From Level Zero's ze_api.h and zet_api.h, in which results and formats are enums and handles are pointers.
 */
#define LEVEL_ZERO(name) LIBRARY_FUNCTION("libze_loader.so.1", name)
enum { ZE_SUCCESS = 0, ZE_UNINITIALIZED = 0x78000001, ZE_DEBUG_INFO_ELF_DWARF = 0 };

EXPORT int zeModuleCreate(void *context, void *device, const void *description, void **module, void **log);
int zeModuleGetNativeBinary(void *module, size_t *size, uint8_t *binary);
int zetModuleGetDebugInfo(void *module, int format, size_t *size, uint8_t *data);

static void announce_module(void *module)
{
    __typeof__(&zeModuleGetNativeBinary) get_binary = LEVEL_ZERO(zeModuleGetNativeBinary);
    __typeof__(&zetModuleGetDebugInfo) get_debug = LEVEL_ZERO(zetModuleGetDebugInfo);
    struct names_program program = {0};
    uint8_t *binary = NULL, *debug = NULL;
    if (get_binary && !get_binary(module, &program.size, NULL) && program.size &&
        (binary = malloc(program.size)) && !get_binary(module, &program.size, binary))
        program.binary = binary;
    if (get_debug && !get_debug(module, ZE_DEBUG_INFO_ELF_DWARF, &program.debug_size, NULL) &&
        program.debug_size && (debug = malloc(program.debug_size)) &&
        !get_debug(module, ZE_DEBUG_INFO_ELF_DWARF, &program.debug_size, debug))
        program.debug_data = debug;
    announce(&program);
    free(debug);
    free(binary);
}

EXPORT int zeModuleCreate(void *context, void *device, const void *description, void **module, void **log)
{
    __typeof__(&zeModuleCreate) create = LEVEL_ZERO(zeModuleCreate);
    int result = create ? create(context, device, description, module, log) : ZE_UNINITIALIZED;
    if (result == ZE_SUCCESS)
        announce_module(*module);
    return result;
}
