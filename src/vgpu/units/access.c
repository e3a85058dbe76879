/* Finds the memory that a message may reach: the surface at its binding table index, shared local memory, or
 * for a stateless address the buffer object that holds it. A wrong kind of surface, a write to read-only
 * memory and an unmapped address become faults here. */
#include "vgpu/units/access.h"

const struct unit_range *unit_search_ranges(const struct unit_range *ranges, uint32_t count, uint64_t address)
{
    for (uint32_t low = 0, high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const struct unit_range *range = &ranges[middle];
        if (address < range->address)
            high = middle;
        else if (address - range->address >= range->size_bytes)
            low = middle + 1;
        else
            return range;
    }
    return NULL;
}

const struct unit_range *unit_find_range(const struct unit_bindings *bindings, uint64_t address)
{
    return unit_search_ranges(bindings->ranges, bindings->range_count, address);
}

static enum unit_fault_kind surface_problem(const struct unit_surface *surface, unsigned kinds, bool writes)
{
    if (surface->kind == UNIT_SURFACE_INVALID)
        return surface->problem ? surface->problem : UNIT_FAULT_UNBOUND;
    if (surface->kind == UNIT_SURFACE_NULL)
        return UNIT_FAULT_NONE;
    if (!(kinds >> surface->kind & 1))
        return UNIT_FAULT_SURFACE_KIND;
    return writes && !surface->writable ? UNIT_FAULT_SURFACE_READ_ONLY : UNIT_FAULT_NONE;
}

const struct unit_surface *unit_open_binding(const struct unit_access *a, unsigned binding, unsigned kinds)
{
    const struct unit_surface *surface = &a->bindings->surfaces[binding];
    enum unit_fault_kind problem = surface_problem(surface, kinds, a->request->writes);
    if (!problem)
        return surface;
    unit_refuse(a->fault, problem, binding, surface->refusal);
    return NULL;
}

const struct unit_surface *unit_open_surface(const struct unit_access *a, unsigned kinds)
{
    return unit_open_binding(a, a->request->binding, kinds);
}

bool unit_open_window(const struct unit_access *a, struct unit_window *window)
{
    if (a->request->space == UNIT_SPACE_LOCAL) {
        *window =
            (struct unit_window){.memory = a->message->local_memory, .size_bytes = a->bindings->local_bytes};
    } else if (a->request->space == UNIT_SPACE_SURFACE) {
        const struct unit_surface *surface = unit_open_surface(a, 1 << UNIT_SURFACE_BUFFER);
        if (!surface)
            return false;
        *window = (struct unit_window){.memory = surface->base, .size_bytes = surface->size_bytes};
    } else {
        *window = (struct unit_window){.stateless = true};
    }
    return true;
}

bool unit_move_window(const struct unit_access *a, struct unit_window *window, uint64_t address,
                      unsigned bytes)
{
    const struct unit_range *range = unit_find_range(a->bindings, address);
    if (!range)
        return unit_fail(a->fault, UNIT_FAULT_UNMAPPED, address);
    if (a->request->writes && !range->writable)
        return unit_fail(a->fault, UNIT_FAULT_READ_ONLY, address);
    *window = (struct unit_window){range->memory, range->address, range->size_bytes, true};
    /* A read may go on into objects that follow both in the GPU's address space and in the host's. */
    while (!a->request->writes && !unit_window_holds(window, address, bytes) && range->adjacent_pages &&
           range[1].memory == range->memory + range->size_bytes) {
        range++;
        window->size_bytes += range->size_bytes;
    }
    return unit_window_holds(window, address, bytes) ||
           unit_fail(a->fault, UNIT_FAULT_UNMAPPED, range->address + range->size_bytes);
}
