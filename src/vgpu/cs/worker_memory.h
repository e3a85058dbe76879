/* The memory in which a worker runs one group: the group's local memory, and the engine's own. It is mapped,
 * so it is aligned and zero, and costs nothing until it is used. */
#pragma once

#include "vgpu/engine.h"

#include <sys/mman.h>

/* Sets the worker's two pointers, or returns false when memory is out. */
static inline bool cs_worker_memory_allocate(struct vgpu_worker *worker, size_t engine_bytes)
{
    uint8_t *memory = mmap(NULL, VGPU_MAX_LOCAL_BYTES + engine_bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    worker->local_memory = memory;
    worker->engine_memory = memory + VGPU_MAX_LOCAL_BYTES;
    return true;
}

static inline void cs_worker_memory_free(const struct vgpu_worker *worker, size_t engine_bytes)
{
    munmap(worker->local_memory, VGPU_MAX_LOCAL_BYTES + engine_bytes);
}
