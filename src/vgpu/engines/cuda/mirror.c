#include "vgpu/engines/cuda/mirror.h"

#include "vgpu/engines/cuda/residency.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGE_BYTES = 128 << 10, /* a transfer that is worth pinning the object, and starting early */
    BOUNCE_BYTES = 1 << 20,
};

struct mirror {
    struct cs_mirror base;
    struct cs_mirror_params host;
    const cuda_stream *streams;

    pthread_mutex_t lock;
    struct residency residency;
    uint8_t *gpu_memory; /* NULL until a kernel needs it */
    enum { PIN_UNTRIED, PIN_HELD, PIN_REFUSED } pin;
    cuda_event early_upload;
    bool is_uploading; /* and the kernels' stream has not been told to wait for it */
    /* The last page of user memory may hold other data. Only what the host has asked for is written. */
    uint64_t own_bytes;
    /* Without announcements, what the host's memory held when it was last looked at. The difference is what
     * either side has written, so neither undoes the other's work on neighbouring bytes. */
    uint8_t *twin;
};

static uint64_t bytes_of(uint64_t pages)
{
    return pages * RESIDENCY_PAGE_BYTES;
}

static bool pin(struct mirror *mirror, uint64_t transfer_bytes)
{
    if (mirror->pin == PIN_UNTRIED && mirror->host.is_announced && transfer_bytes >= LARGE_BYTES)
        mirror->pin = cuda.cuMemHostRegister(mirror->host.memory, mirror->host.size_bytes, 0) == CUDA_SUCCESS
                          ? PIN_HELD
                          : PIN_REFUSED;
    return mirror->pin == PIN_HELD;
}

static void merge_changes(uint8_t *host, uint8_t *twin, const uint8_t *fresh, size_t size)
{
    for (size_t page = 0; page < size; page += RESIDENCY_PAGE_BYTES) {
        if (!memcmp(twin + page, fresh + page, RESIDENCY_PAGE_BYTES))
            continue;
        for (size_t i = page; i < page + RESIDENCY_PAGE_BYTES; i++)
            if (twin[i] != fresh[i])
                host[i] = twin[i] = fresh[i];
    }
}

static bool copy_down(const struct mirror *mirror, uint8_t *to, uint64_t offset, uint64_t size,
                      cuda_stream stream, struct error *error)
{
    return CUDA_CALL(error, cuMemcpyDtoHAsync, to, mirror->gpu_memory + offset, size, stream) &&
           CUDA_CALL(error, cuStreamSynchronize, stream);
}

static bool bounce_piece(struct mirror *mirror, enum residency_side to, uint8_t *buffer, uint64_t offset,
                         uint64_t size, cuda_stream stream, struct error *error)
{
    uint8_t *host = mirror->host.memory + offset;
    if (to == RESIDENCY_GPU)
        return CUDA_CALL(error, cuMemcpyHtoDAsync, mirror->gpu_memory + offset,
                         mirror->twin ? mirror->twin + offset : memcpy(buffer, host, size), size, stream);
    if (!copy_down(mirror, buffer, offset, size, stream, error))
        return false;
    if (mirror->twin)
        merge_changes(host, mirror->twin + offset, buffer, size);
    else
        memcpy(host, buffer, size);
    return true;
}

/* The driver refuses memory of which someone else has pinned a part, so it never sees the object's own. It is
 * done with a buffer that is not pinned when the call returns. */
static bool bounce(struct mirror *mirror, enum residency_side to, uint64_t offset, uint64_t size,
                   cuda_stream stream, struct error *error)
{
    uint8_t *buffer = malloc(MIN(size, BOUNCE_BYTES));
    if (!buffer)
        return error_set(error, "out of memory for a transfer");
    bool ok = true;
    for (uint64_t done = 0; ok && done < size; done += BOUNCE_BYTES)
        ok = bounce_piece(mirror, to, buffer, offset + done, MIN(size - done, BOUNCE_BYTES), stream, error);
    free(buffer);
    return ok;
}

/* A download has arrived when this returns; an upload is on its way. */
static bool copy(struct mirror *mirror, enum residency_side to, uint64_t offset, uint64_t size,
                 cuda_stream stream, struct error *error)
{
    uint8_t *host = mirror->host.memory + offset;
    if (!pin(mirror, size))
        return bounce(mirror, to, offset, size, stream, error);
    return to == RESIDENCY_GPU
               ? CUDA_CALL(error, cuMemcpyHtoDAsync, mirror->gpu_memory + offset, host, size, stream)
               : copy_down(mirror, host, offset, size, stream, error);
}

static bool supply(struct mirror *mirror, enum residency_side to, struct residency_pages wanted,
                   cuda_stream stream, struct error *error)
{
    struct cs_traffic *traffic = mirror->host.traffic;
    uint64_t limit = to == RESIDENCY_HOST ? mirror->own_bytes : mirror->host.size_bytes;
    for (struct residency_pages pages; residency_next_transfer(&mirror->residency, to, &wanted, &pages);) {
        uint64_t offset = bytes_of(pages.first), size = MIN(bytes_of(pages.end), limit) - offset;
        if (!copy(mirror, to, offset, size, stream, error))
            return error_wrap(error, "cannot copy %" PRIu64 " bytes %s the %s", size,
                              to == RESIDENCY_GPU ? "to" : "from", cuda.gpu_name);
        /* A kernel that is under way may outdate what has come down. */
        if (to == RESIDENCY_GPU || !mirror->base.writers)
            residency_note_transfer(&mirror->residency, pages);
        *(to == RESIDENCY_GPU ? &traffic->uploaded_bytes : &traffic->downloaded_bytes) += size;
    }
    return true;
}

static bool download(struct mirror *mirror, struct residency_pages pages, struct error *error)
{
    return supply(mirror, RESIDENCY_HOST, pages, mirror->streams[CUDA_DOWNLOADS], error);
}

/* The next frame travels while the kernels work on this one. What fails here is tried again for the kernel.
 */
static void upload_early(struct mirror *mirror, struct residency_pages pages)
{
    cuda_stream stream = mirror->streams[CUDA_UPLOADS];
    if (!mirror->early_upload && cuda.cuEventCreate(&mirror->early_upload, CU_EVENT_DISABLE_TIMING))
        return;
    supply(mirror, RESIDENCY_GPU, pages, stream, &(struct error){0});
    mirror->is_uploading = cuda.cuEventRecord(mirror->early_upload, stream) == CUDA_SUCCESS;
    if (!mirror->is_uploading)
        cuda.cuStreamSynchronize(stream);
}

static bool begin_access(struct mirror *mirror, uint64_t offset, uint64_t size, unsigned flags,
                         struct error *error)
{
    struct residency_pages touched = residency_touched(offset, size), filled = residency_filled(offset, size);
    mirror->own_bytes = MAX(mirror->own_bytes, offset + size);
    if (flags & VGPU_ACCESS_READ || filled.first == filled.end)
        return download(mirror, touched, error);
    return download(mirror, (struct residency_pages){touched.first, filled.first}, error) &&
           download(mirror, (struct residency_pages){filled.end, touched.end}, error);
}

static void end_write(struct mirror *mirror, uint64_t offset, uint64_t size)
{
    residency_note_write(&mirror->residency, RESIDENCY_HOST, residency_touched(offset, size));
    if (mirror->gpu_memory && size >= LARGE_BYTES && pin(mirror, size))
        upload_early(mirror, residency_touched(offset, size));
}

bool cuda_mirror_access(struct cs_mirror *base, uint64_t offset, uint64_t size, unsigned flags,
                        struct error *error)
{
    struct mirror *mirror = (struct mirror *)base;
    CUDA_ENTER();
    pthread_mutex_lock(&mirror->lock);
    bool ok = true;
    if (mirror->host.is_announced && !(flags & VGPU_ACCESS_END))
        ok = begin_access(mirror, offset, size, flags, error);
    else if (mirror->host.is_announced && flags & VGPU_ACCESS_WRITE)
        end_write(mirror, offset, size);
    pthread_mutex_unlock(&mirror->lock);
    return ok;
}

/* Both the GPU's memory and the twin start as zeros, as a new object does, so a new object moves nothing. */
static bool allocate(struct mirror *mirror, struct error *error)
{
    cuda_stream stream = mirror->streams[CUDA_KERNELS];
    uint64_t size = mirror->host.size_bytes;
    uint8_t *memory;
    if (!mirror->host.is_announced && !mirror->twin && !(mirror->twin = calloc(1, size)))
        return error_set(error, "out of memory for a copy of a buffer object of %" PRIu64 " bytes", size);
    if (!CUDA_CALL(error, cuMemAllocAsync, &memory, size, stream))
        return error_wrap(error, "cannot allocate %" PRIu64 " bytes on the %s", size, cuda.gpu_name);
    if (!CUDA_CALL(error, cuMemsetD8Async, memory, 0, size, stream) ||
        !CUDA_CALL(error, cuStreamSynchronize, stream)) {
        cuda.cuMemFreeAsync(memory, stream);
        return false;
    }
    mirror->gpu_memory = memory;
    return true;
}

static void find_changes(struct mirror *mirror, struct residency_pages pages)
{
    for (uint64_t page = pages.first; page < pages.end; page++) {
        uint8_t *twin = mirror->twin + bytes_of(page), *host = mirror->host.memory + bytes_of(page);
        if (memcmp(twin, host, RESIDENCY_PAGE_BYTES) != 0) {
            memcpy(twin, host, RESIDENCY_PAGE_BYTES);
            residency_note_write(&mirror->residency, RESIDENCY_HOST,
                                 (struct residency_pages){page, page + 1});
        }
    }
}

static bool provide(struct mirror *mirror, struct residency_pages pages, struct error *error)
{
    cuda_stream stream = mirror->streams[CUDA_KERNELS];
    if ((!mirror->gpu_memory && !allocate(mirror, error)) ||
        (mirror->is_uploading && !CUDA_CALL(error, cuStreamWaitEvent, stream, mirror->early_upload, 0)))
        return false;
    mirror->is_uploading = false;
    if (mirror->twin)
        find_changes(mirror, pages);
    return supply(mirror, RESIDENCY_GPU, pages, stream, error);
}

bool cuda_mirror_is_at_hand(struct cs_mirror *base, uint64_t offset, uint64_t size)
{
    struct mirror *mirror = (struct mirror *)base;
    struct residency_pages wanted = residency_touched(offset, size), missing;
    uint64_t pages = 0;
    pthread_mutex_lock(&mirror->lock);
    while (mirror->pin != PIN_HELD &&
           residency_next_transfer(&mirror->residency, RESIDENCY_GPU, &wanted, &missing))
        pages += missing.end - missing.first;
    bool is_at_hand = mirror->gpu_memory && bytes_of(pages) <= CUDA_PROMPT_COPY_BYTES;
    pthread_mutex_unlock(&mirror->lock);
    return is_at_hand;
}

uint8_t *cuda_mirror_provide(struct cs_mirror *base, uint64_t offset, uint64_t size, struct error *error)
{
    struct mirror *mirror = (struct mirror *)base;
    pthread_mutex_lock(&mirror->lock);
    uint8_t *place =
        provide(mirror, residency_touched(offset, size), error) ? mirror->gpu_memory + offset : NULL;
    pthread_mutex_unlock(&mirror->lock);
    return place;
}

void cuda_mirror_begin_write(struct cs_mirror *base, uint64_t offset, uint64_t size)
{
    struct mirror *mirror = (struct mirror *)base;
    pthread_mutex_lock(&mirror->lock);
    residency_note_write(&mirror->residency, RESIDENCY_GPU, residency_touched(offset, size));
    mirror->base.writers++;
    pthread_mutex_unlock(&mirror->lock);
}

bool cuda_mirror_end_write(struct cs_mirror *base, uint64_t offset, uint64_t size, struct error *error)
{
    struct mirror *mirror = (struct mirror *)base;
    pthread_mutex_lock(&mirror->lock);
    mirror->base.writers--;
    bool ok = mirror->host.is_announced || download(mirror, residency_touched(offset, size), error);
    pthread_mutex_unlock(&mirror->lock);
    return ok;
}

static void leave_gpu(struct mirror *mirror)
{
    if (mirror->early_upload) {
        cuda.cuEventSynchronize(mirror->early_upload);
        cuda.cuEventDestroy(mirror->early_upload);
    }
    if (mirror->gpu_memory)
        cuda.cuMemFreeAsync(mirror->gpu_memory, mirror->streams[CUDA_KERNELS]);
    if (mirror->pin == PIN_HELD)
        cuda.cuMemHostUnregister(mirror->host.memory);
    mirror->early_upload = NULL;
    mirror->gpu_memory = NULL;
    mirror->is_uploading = false;
    mirror->pin = PIN_UNTRIED;
}

bool cuda_mirror_stop_announcing(struct cs_mirror *base, struct error *error)
{
    struct mirror *mirror = (struct mirror *)base;
    struct residency_pages all = residency_touched(0, mirror->host.size_bytes);
    CUDA_ENTER();
    pthread_mutex_lock(&mirror->lock);
    mirror->own_bytes = mirror->host.size_bytes;
    bool ok = download(mirror, all, error);
    if (ok && mirror->host.is_announced) {
        leave_gpu(mirror);
        residency_note_transfer(&mirror->residency, all);
        mirror->host.is_announced = false;
    }
    pthread_mutex_unlock(&mirror->lock);
    return ok;
}

struct cs_mirror *cuda_mirror_create(const struct cs_offload_ops *ops,
                                     const cuda_stream streams[CUDA_STREAM_COUNT],
                                     const struct cs_mirror_params *params)
{
    struct mirror *mirror = malloc(sizeof *mirror);
    if (!mirror)
        return NULL;
    *mirror =
        (struct mirror){{ops}, *params, streams, PTHREAD_MUTEX_INITIALIZER, .own_bytes = params->size_bytes};
    if (!residency_init(&mirror->residency, params->size_bytes)) {
        free(mirror);
        return NULL;
    }
    if (params->is_user_memory && params->is_announced) {
        residency_note_write(&mirror->residency, RESIDENCY_HOST, residency_touched(0, params->size_bytes));
        mirror->own_bytes -= RESIDENCY_PAGE_BYTES;
    }
    return &mirror->base;
}

void cuda_mirror_destroy(struct cs_mirror *base)
{
    struct mirror *mirror = (struct mirror *)base;
    CUDA_ENTER();
    leave_gpu(mirror);
    residency_finish(&mirror->residency);
    free(mirror->twin);
    free(mirror);
}
