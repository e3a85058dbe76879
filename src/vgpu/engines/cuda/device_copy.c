/* Software coherence between a buffer object and its copy on the GPU, page by page. residency.h records which
 * side has the current version of each page, and a page is transferred only when the other side needs it.
 *
 * If the object is announced, the host reports each access, which is when pages are downloaded or marked as
 * changed. Otherwise the host may write at any time, and a snapshot of its memory stands in for the reports:
 * before a kernel, the pages that differ from it are uploaded, and after the kernel, the bytes that differ
 * from it are written back.
 *
 * Pinned (page-locked) memory is transferred directly, and asynchronously. All other memory goes through a
 * bounce buffer. */
#include "vgpu/engines/cuda/device_copy.h"

#include "vgpu/engines/cuda/residency.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGE_BYTES = 128 << 10, /* a transfer that is worth pinning the object, and starting early */
    BOUNCE_BYTES = 1 << 20,
};

struct device_copy {
    struct cs_device_copy base;
    struct cs_device_copy_params host;
    const cuda_stream *streams;

    pthread_mutex_t lock;
    struct residency residency;
    uint8_t *gpu_memory; /* NULL until a kernel needs it */
    enum { PIN_UNTRIED, PIN_HELD, PIN_REFUSED } pin;
    cuda_event early_upload; /* the end of the last upload on the uploads' stream */
    bool is_uploading;       /* the kernels' stream has yet to be told to wait for `early_upload` */
    /* Downloads stop here. The last page of user memory may also hold other data of the application, so only
     * as much of it is written as the host has ever asked for. */
    uint64_t own_bytes;
    /* For an unannounced object, its contents when the two sides were last compared; otherwise NULL. */
    uint8_t *snapshot;
};

static uint64_t bytes_of(uint64_t pages)
{
    return pages * RESIDENCY_PAGE_BYTES;
}

/* Returns whether the host's memory is pinned. Pinning is slow, so it waits for the first large transfer. It
 * is tried only once. */
static bool pin(struct device_copy *copy, uint64_t transfer_bytes)
{
    if (copy->pin == PIN_UNTRIED && copy->host.is_announced && transfer_bytes >= LARGE_BYTES)
        copy->pin = cuda.cuMemHostRegister(copy->host.memory, copy->host.size_bytes, 0) == CUDA_SUCCESS
                        ? PIN_HELD
                        : PIN_REFUSED;
    return copy->pin == PIN_HELD;
}

/* A three-way merge: writes to the host only the bytes that the GPU has changed, and so keeps what the host
 * has meanwhile written beside them. */
static void merge_changes(uint8_t *host, uint8_t *snapshot, const uint8_t *fresh, size_t size)
{
    for (size_t page = 0; page < size; page += RESIDENCY_PAGE_BYTES) {
        if (!memcmp(snapshot + page, fresh + page, RESIDENCY_PAGE_BYTES))
            continue;
        for (size_t i = page; i < page + RESIDENCY_PAGE_BYTES; i++)
            if (snapshot[i] != fresh[i])
                host[i] = snapshot[i] = fresh[i];
    }
}

static bool copy_to_host(const struct device_copy *copy, uint8_t *to, uint64_t offset, uint64_t size,
                         cuda_stream stream, struct error *error)
{
    return CUDA_CALL(error, cuMemcpyDtoHAsync, to, copy->gpu_memory + offset, size, stream) &&
           CUDA_CALL(error, cuStreamSynchronize, stream);
}

static bool bounce_piece(struct device_copy *copy, enum residency_side to, uint8_t *buffer, uint64_t offset,
                         uint64_t size, cuda_stream stream, struct error *error)
{
    uint8_t *host = copy->host.memory + offset;
    if (to == RESIDENCY_GPU)
        return CUDA_CALL(error, cuMemcpyHtoDAsync, copy->gpu_memory + offset,
                         copy->snapshot ? copy->snapshot + offset : memcpy(buffer, host, size), size, stream);
    if (!copy_to_host(copy, buffer, offset, size, stream, error))
        return false;
    if (copy->snapshot)
        merge_changes(host, copy->snapshot + offset, buffer, size);
    else
        memcpy(host, buffer, size);
    return true;
}

/* Transfers memory that is not pinned. The driver refuses a range of which someone else has pinned a part, as
 * can happen to user memory, so it is given a buffer of ours. That can be reused as soon as the call returns,
 * since the driver stages pageable memory (CUDA Driver API, "API synchronization behavior"). */
static bool bounce(struct device_copy *copy, enum residency_side to, uint64_t offset, uint64_t size,
                   cuda_stream stream, struct error *error)
{
    uint8_t *buffer = malloc(MIN(size, BOUNCE_BYTES));
    if (!buffer)
        return error_set(error, "out of memory for a transfer");
    bool ok = true;
    for (uint64_t done = 0; ok && done < size; done += BOUNCE_BYTES)
        ok = bounce_piece(copy, to, buffer, offset + done, MIN(size - done, BOUNCE_BYTES), stream, error);
    free(buffer);
    return ok;
}

/* When this returns, a download is complete, but an upload may only have been queued. */
static bool transfer(struct device_copy *copy, enum residency_side to, uint64_t offset, uint64_t size,
                     cuda_stream stream, struct error *error)
{
    uint8_t *host = copy->host.memory + offset;
    if (!pin(copy, size))
        return bounce(copy, to, offset, size, stream, error);
    return to == RESIDENCY_GPU
               ? CUDA_CALL(error, cuMemcpyHtoDAsync, copy->gpu_memory + offset, host, size, stream)
               : copy_to_host(copy, host, offset, size, stream, error);
}

/* Brings one side up to date for the wanted pages. */
static bool synchronise(struct device_copy *copy, enum residency_side to, struct residency_pages wanted,
                        cuda_stream stream, struct error *error)
{
    struct cs_traffic *traffic = copy->host.traffic;
    uint64_t limit = to == RESIDENCY_HOST ? copy->own_bytes : copy->host.size_bytes;
    for (struct residency_pages pages; residency_next_transfer(&copy->residency, to, &wanted, &pages);) {
        uint64_t offset = bytes_of(pages.first), size = MIN(bytes_of(pages.end), limit) - offset;
        if (!transfer(copy, to, offset, size, stream, error))
            return error_wrap(error, "cannot copy %" PRIu64 " bytes %s the %s", size,
                              to == RESIDENCY_GPU ? "to" : "from", cuda.gpu_name);
        /* A kernel in flight may still write what was downloaded, so those pages stay stale on the host. */
        if (to == RESIDENCY_GPU || !copy->base.writers)
            residency_note_transfer(&copy->residency, pages);
        *(to == RESIDENCY_GPU ? &traffic->uploaded_bytes : &traffic->downloaded_bytes) += size;
    }
    return true;
}

static bool download(struct device_copy *copy, struct residency_pages pages, struct error *error)
{
    return synchronise(copy, RESIDENCY_HOST, pages, copy->streams[CUDA_DOWNLOADS], error);
}

/* Starts an upload as soon as the host has written, so that it overlaps with the kernels of the previous
 * frame. Errors are ignored: the pages then stay stale, and are uploaded when a kernel needs them. */
static void upload_early(struct device_copy *copy, struct residency_pages pages)
{
    cuda_stream stream = copy->streams[CUDA_UPLOADS];
    if (!copy->early_upload && cuda.cuEventCreate(&copy->early_upload, CU_EVENT_DISABLE_TIMING))
        return;
    synchronise(copy, RESIDENCY_GPU, pages, stream, &(struct error){0});
    copy->is_uploading = cuda.cuEventRecord(copy->early_upload, stream) == CUDA_SUCCESS;
    if (!copy->is_uploading)
        cuda.cuStreamSynchronize(stream);
}

/* A read needs all the pages that it touches. A write needs only those that it fills in part. */
static bool begin_access(struct device_copy *copy, uint64_t offset, uint64_t size, unsigned flags,
                         struct error *error)
{
    struct residency_pages touched = residency_touched(offset, size), filled = residency_filled(offset, size);
    copy->own_bytes = MAX(copy->own_bytes, offset + size);
    if (flags & VGPU_ACCESS_READ || filled.first == filled.end)
        return download(copy, touched, error);
    return download(copy, (struct residency_pages){touched.first, filled.first}, error) &&
           download(copy, (struct residency_pages){filled.end, touched.end}, error);
}

static void end_write(struct device_copy *copy, uint64_t offset, uint64_t size)
{
    residency_note_write(&copy->residency, RESIDENCY_HOST, residency_touched(offset, size));
    if (copy->gpu_memory && size >= LARGE_BYTES && pin(copy, size))
        upload_early(copy, residency_touched(offset, size));
}

bool device_copy_access(struct cs_device_copy *base, uint64_t offset, uint64_t size, unsigned flags,
                        struct error *error)
{
    struct device_copy *copy = (struct device_copy *)base;
    CUDA_ENTER();
    pthread_mutex_lock(&copy->lock);
    bool ok = true;
    if (copy->host.is_announced && !(flags & VGPU_ACCESS_END))
        ok = begin_access(copy, offset, size, flags, error);
    else if (copy->host.is_announced && flags & VGPU_ACCESS_WRITE)
        end_write(copy, offset, size);
    pthread_mutex_unlock(&copy->lock);
    return ok;
}

/* The device memory and the snapshot start as zeros, as a new buffer object does, so pages that the host has
 * never written need no upload. */
static bool allocate(struct device_copy *copy, struct error *error)
{
    cuda_stream stream = copy->streams[CUDA_KERNELS];
    uint64_t size = copy->host.size_bytes;
    uint8_t *memory;
    if (!copy->host.is_announced && !copy->snapshot && !(copy->snapshot = calloc(1, size)))
        return error_set(error, "out of memory for a copy of a buffer object of %" PRIu64 " bytes", size);
    if (!CUDA_CALL(error, cuMemAllocAsync, &memory, size, stream))
        return error_wrap(error, "cannot allocate %" PRIu64 " bytes on the %s", size, cuda.gpu_name);
    if (!CUDA_CALL(error, cuMemsetD8Async, memory, 0, size, stream) ||
        !CUDA_CALL(error, cuStreamSynchronize, stream)) {
        cuda.cuMemFreeAsync(memory, stream);
        return false;
    }
    copy->gpu_memory = memory;
    return true;
}

/* For an unannounced object: notes the pages that the host has written, and updates the snapshot. */
static void find_changes(struct device_copy *copy, struct residency_pages pages)
{
    for (uint64_t page = pages.first; page < pages.end; page++) {
        uint8_t *snapshot = copy->snapshot + bytes_of(page), *host = copy->host.memory + bytes_of(page);
        if (memcmp(snapshot, host, RESIDENCY_PAGE_BYTES) != 0) {
            memcpy(snapshot, host, RESIDENCY_PAGE_BYTES);
            residency_note_write(&copy->residency, RESIDENCY_HOST, (struct residency_pages){page, page + 1});
        }
    }
}

static bool make_resident(struct device_copy *copy, struct residency_pages pages, struct error *error)
{
    cuda_stream stream = copy->streams[CUDA_KERNELS];
    if (!copy->gpu_memory && !allocate(copy, error))
        return false;
    if (copy->is_uploading && !CUDA_CALL(error, cuStreamWaitEvent, stream, copy->early_upload, 0))
        return false;
    copy->is_uploading = false;
    if (copy->snapshot)
        find_changes(copy, pages);
    return synchronise(copy, RESIDENCY_GPU, pages, stream, error);
}

uint64_t device_copy_offset(const struct cs_device_copy *base, const uint8_t *host)
{
    return (uint64_t)(host - ((const struct device_copy *)base)->host.memory);
}

bool device_copy_is_ready(struct cs_device_copy *base, uint64_t offset, uint64_t size)
{
    struct device_copy *copy = (struct device_copy *)base;
    struct residency_pages wanted = residency_touched(offset, size), missing;
    uint64_t pages = 0;
    pthread_mutex_lock(&copy->lock);
    while (copy->pin != PIN_HELD &&
           residency_next_transfer(&copy->residency, RESIDENCY_GPU, &wanted, &missing))
        pages += missing.end - missing.first;
    bool is_ready = copy->gpu_memory && bytes_of(pages) <= CUDA_NONBLOCKING_COPY_BYTES;
    pthread_mutex_unlock(&copy->lock);
    return is_ready;
}

uint8_t *device_copy_make_resident(struct cs_device_copy *base, uint64_t offset, uint64_t size,
                                   struct error *error)
{
    struct device_copy *copy = (struct device_copy *)base;
    pthread_mutex_lock(&copy->lock);
    uint8_t *pointer =
        make_resident(copy, residency_touched(offset, size), error) ? copy->gpu_memory + offset : NULL;
    pthread_mutex_unlock(&copy->lock);
    return pointer;
}

void device_copy_begin_write(struct cs_device_copy *base, uint64_t offset, uint64_t size)
{
    struct device_copy *copy = (struct device_copy *)base;
    pthread_mutex_lock(&copy->lock);
    residency_note_write(&copy->residency, RESIDENCY_GPU, residency_touched(offset, size));
    copy->base.writers++;
    pthread_mutex_unlock(&copy->lock);
}

bool device_copy_end_write(struct cs_device_copy *base, uint64_t offset, uint64_t size, struct error *error)
{
    struct device_copy *copy = (struct device_copy *)base;
    pthread_mutex_lock(&copy->lock);
    copy->base.writers--;
    bool ok = copy->host.is_announced || download(copy, residency_touched(offset, size), error);
    pthread_mutex_unlock(&copy->lock);
    return ok;
}

static void release_device_memory(struct device_copy *copy)
{
    if (copy->early_upload) {
        cuda.cuEventSynchronize(copy->early_upload);
        cuda.cuEventDestroy(copy->early_upload);
    }
    if (copy->gpu_memory)
        cuda.cuMemFreeAsync(copy->gpu_memory, copy->streams[CUDA_KERNELS]);
    if (copy->pin == PIN_HELD)
        cuda.cuMemHostUnregister(copy->host.memory);
    copy->early_upload = NULL;
    copy->gpu_memory = NULL;
    copy->is_uploading = false;
    copy->pin = PIN_UNTRIED;
}

bool device_copy_stop_announcing(struct cs_device_copy *base, struct error *error)
{
    struct device_copy *copy = (struct device_copy *)base;
    struct residency_pages all = residency_touched(0, copy->host.size_bytes);
    CUDA_ENTER();
    pthread_mutex_lock(&copy->lock);
    bool ok = download(copy, all, error);
    if (ok && copy->host.is_announced) {
        /* Start again as a new object, whose snapshot of zeros will reveal the host's contents. */
        release_device_memory(copy);
        residency_note_transfer(&copy->residency, all);
        copy->host.is_announced = false;
        copy->own_bytes = copy->host.size_bytes; /* from now on, only changed bytes are written */
    }
    pthread_mutex_unlock(&copy->lock);
    return ok;
}

struct cs_device_copy *device_copy_create(const struct cs_offload_ops *ops,
                                          const cuda_stream streams[CUDA_STREAM_COUNT],
                                          const struct cs_device_copy_params *params)
{
    struct device_copy *copy = malloc(sizeof *copy);
    if (!copy)
        return NULL;
    *copy = (struct device_copy){
        {ops}, *params, streams, PTHREAD_MUTEX_INITIALIZER, .own_bytes = params->size_bytes};
    if (!residency_init(&copy->residency, params->size_bytes)) {
        free(copy);
        return NULL;
    }
    /* User memory already has contents, which nobody will announce. */
    if (params->is_user_memory && params->is_announced) {
        residency_note_write(&copy->residency, RESIDENCY_HOST, residency_touched(0, params->size_bytes));
        copy->own_bytes -= RESIDENCY_PAGE_BYTES;
    }
    return &copy->base;
}

void device_copy_destroy(struct cs_device_copy *base)
{
    struct device_copy *copy = (struct device_copy *)base;
    CUDA_ENTER();
    release_device_memory(copy);
    residency_finish(&copy->residency);
    free(copy->snapshot);
    free(copy);
}
