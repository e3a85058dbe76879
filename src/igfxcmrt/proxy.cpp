/* Keeping a device's proxies, and reporting failed calls. */
#include "igfxcmrt/proxy.h"

#include "util/variable.h"

namespace igfxcmrt
{

proxy *registry::add(void *handle, const slot *methods)
{
    std::lock_guard lock(mutex);
    try {
        return &proxies.try_emplace(handle, proxy{methods, handle, this}).first->second;
    } catch (const std::bad_alloc &) {
        return nullptr;
    }
}

void registry::remove(const void *handle)
{
    std::lock_guard lock(mutex);
    proxies.erase(handle);
}

INT reported(const char *function, INT status)
{
    if (status && variable_is_on("CM_LOG"))
        fprintf(stderr, "libcmrt: error: %s: %s (%s)\n", function, cm_last_error(), GetCmErrorString(status));
    return status;
}

} // namespace igfxcmrt
