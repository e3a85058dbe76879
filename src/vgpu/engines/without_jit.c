/* The engines "jit" and "cuda" in a build without LLVM (-Djit=false). Both keep their names, so that a
 * request for one is answered with the reason and the cure rather than with "no such engine". */
#include "vgpu/engine.h"

static struct vgpu_engine *report_not_built(const char *name, struct error *error)
{
    error_set(error,
              "this libcmrt was built without the engine \"%s\": choose interp, or build it for x86-64 with "
              "LLVM and -Djit=true",
              name);
    return NULL;
}

struct vgpu_engine *jit_engine_create(struct error *error)
{
    return report_not_built("jit", error);
}

struct vgpu_engine *cuda_engine_create(struct error *error)
{
    return report_not_built("cuda", error);
}
