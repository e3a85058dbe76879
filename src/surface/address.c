/* Gives out the GPU addresses of surfaces, and creates buffers in shared virtual memory (SVM). */
#include "surface/address.h"

#include "device/device.h"
#include "queue/surface_sync.h"

#include <inttypes.h>

static void give_out_address(struct surface *owner)
{
    struct surface_manager *manager = &owner->object.device->surfaces;
    if (owner->addressed_link)
        return;
    owner->addressed_link = &manager->addressed;
    owner->next_addressed = manager->addressed;
    if (owner->next_addressed)
        owner->next_addressed->addressed_link = &owner->next_addressed;
    manager->addressed = owner;
    manager->addressed_count++;
}

void surface_drop_address(struct surface *owner)
{
    if (!owner->addressed_link)
        return;
    *owner->addressed_link = owner->next_addressed;
    if (owner->next_addressed)
        owner->next_addressed->addressed_link = owner->addressed_link;
    owner->addressed_link = NULL;
    owner->object.device->surfaces.addressed_count--;
}

cm_status cm_surface_get_address(cm_surface *handle, uint64_t *address)
{
    LOCKED struct surface *surface = object_lock(handle, &surface_class);
    if (!surface || !given(address, "the place for the address"))
        return status_of(false);
    give_out_address(surface->owner);
    *address = surface->owner->bo->address + surface->view.planes[0].offset;
    return CM_SUCCESS;
}

cm_status cm_device_find_address(cm_device *handle, uint64_t address, cm_surface **found)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    if (!device || !given(found, "the place for the surface"))
        return status_of(false);
    for (const struct surface *surface = device->surfaces.addressed; surface;
         surface = surface->next_addressed) {
        uint64_t offset = address - surface->bo->address;
        if (offset >= surface->layout.planes[0].offset && offset < layout_end(&surface->layout)) {
            *found = surface->object.handle;
            return CM_SUCCESS;
        }
    }
    return status_of(fail_with(
        CM_INVALID_KERNEL_ARG_POINTER,
        "%#" PRIx64 " is not in an SVM buffer, or in a surface whose address was asked for", address));
}

cm_status cm_buffer_create_svm(cm_device *handle, size_t size, void **memory, cm_surface **created)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    struct layout layout;
    if (!device || !given(memory, "the place for the memory") ||
        !given(created, "the place for the surface") ||
        !layout_create(&layout, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = size)) ||
        !surface_check_page_aligned(*memory, CM_SYSTEM_MEMORY_NOT_4KPAGE_ALIGNED))
        return status_of(false);

    /* A destroyed buffer in the same memory keeps its address until its tasks are seen to have ended. */
    scheduler_poll(device);
    struct gem_bo *bo;
    struct error error;
    if (gem_bo_create_svm(device->gem, *memory, size, &bo, &error))
        return status_of(fail_with_cause(CM_FAILED_TO_ALLOCATE_SVM_BUFFER, &error));
    struct surface *surface = surface_adopt(device, &layout, bo, created);
    if (!surface)
        return status_of(false);
    give_out_address(surface);
    device->stats.surfaces_created++;
    *memory = bo->memory;
    return CM_SUCCESS;
}
