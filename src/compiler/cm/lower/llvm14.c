/* Loads LLVM 14 and finds the functions that llvm14.h lists. */
#include "compiler/cm/lower/llvm14.h"

#include <dlfcn.h>

#define DEFINE(result, name, ...) result (*name)(__VA_ARGS__);
LLVM14_FUNCTIONS(DEFINE)

bool llvm14_load(const char *library, struct error *error)
{
    static const struct {
        const char *name;
        void **pointer;
    } functions[] = {
#define ROW(result, name, ...) {#name, (void **)&(name)},
        LLVM14_FUNCTIONS(ROW)
#undef ROW
    };
    void *handle = dlopen(library, RTLD_LAZY);
    if (!handle)
        return error_set(error, "%s", dlerror());
    for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
        if (!(*functions[i].pointer = dlsym(handle, functions[i].name)))
            return error_set(error, "%s does not export %s", library, functions[i].name);
    return true;
}
