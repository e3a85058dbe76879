/* CmQueue: enqueueing tasks, and copies between surfaces and host memory. */
#ifndef CM_CXX_QUEUE_H
#define CM_CXX_QUEUE_H

#include "task.h"

namespace cm_cxx
{

/* The event of one enqueue. The caller's pointer is also an input, where CM_NO_EVENT asks for none; it is
 * written only when the enqueue has succeeded. */
class outcome
{
public:
    explicit outcome(CmEvent *&pointer, UINT copy_option = 0)
        : caller(pointer), event(NULL), wanted(is_wanted(pointer)),
          blocking(copy_option & CM_FASTCOPY_OPTION_BLOCKING)
    {
    }

    cm_event **slot()
    {
        return wanted || blocking ? &event : NULL;
    }

    cm_status deliver(cm_status status)
    {
        if (!status && blocking)
            status = cm_event_wait(event, CM_FOREVER);
        if (event && (status || !wanted))
            cm_event_destroy(&event);
        if (!status)
            caller = reinterpret_cast<CmEvent *>(event);
        return status;
    }

private:
    /* Callers often leave the pointer uninitialized, which the optimiser must not see. */
    __attribute__((noinline)) static bool is_wanted(CmEvent *&pointer)
    {
        return pointer != CM_NO_EVENT;
    }

    CmEvent *&caller;
    cm_event *event;
    bool wanted, blocking;
};

} // namespace cm_cxx

class CmQueue : public cm_cxx::object<cm_queue>
{
public:
    INT Enqueue(CmTask *task, CmEvent *&event, const CmThreadSpace *space = NULL)
    {
        return enqueue(CM_TASK_GENERAL, task, event, cm_handle(space), 0);
    }

    INT EnqueueWithGroup(CmTask *task, CmEvent *&event, const CmThreadGroupSpace *space = NULL)
    {
        return enqueue(CM_TASK_GROUP, task, event, cm_handle(space), 0);
    }

    INT EnqueueWithHints(CmTask *task, CmEvent *&event, UINT hints = 0)
    {
        return enqueue(CM_TASK_HINTS, task, event, NULL, hints & CM_HINT_ALL);
    }

    INT DestroyEvent(CmEvent *&event)
    {
        return cm_cxx::destroy(this, event, cm_event_destroy);
    }

    INT EnqueueFast(CmTask *task, CmEvent *&event, const CmThreadSpace *space = NULL)
    {
        return Enqueue(task, event, space);
    }

    INT EnqueueWithGroupFast(CmTask *task, CmEvent *&event, const CmThreadGroupSpace *space = NULL)
    {
        return EnqueueWithGroup(task, event, space);
    }

    INT DestroyEventFast(CmEvent *&event)
    {
        return DestroyEvent(event);
    }

    INT EnqueueVebox(CmVebox *, CmEvent *&)
    {
        return cm_cxx::no_vebox();
    }

    /* A hint for schedulers that none of these GPUs has. */
    INT SetResidentGroupAndParallelThreadNum(uint32_t, uint32_t)
    {
        return cm_cxx::check_alive(this);
    }

    /* ---- Copies ---- */

    INT EnqueueCopyCPUToGPUFullStride(CmSurface2D *surface, const unsigned char *memory, UINT stride,
                                      UINT rows, UINT option, CmEvent *&event)
    {
        cm_cxx::outcome done(event, option);
        return done.deliver(cm_queue_write(cm_handle(this), cm_handle(surface), memory, CM_WHOLE_SIZE,
                                           cm_cxx::transfer(NULL, stride, rows), done.slot()));
    }

    INT EnqueueCopyGPUToCPUFullStride(CmSurface2D *surface, unsigned char *memory, UINT stride, UINT rows,
                                      UINT option, CmEvent *&event)
    {
        cm_cxx::outcome done(event, option);
        return done.deliver(cm_queue_read(cm_handle(this), cm_handle(surface), memory, CM_WHOLE_SIZE,
                                          cm_cxx::transfer(NULL, stride, rows), done.slot()));
    }

    INT EnqueueCopyCPUToGPUFullStrideDup(CmSurface2D *surface, const unsigned char *memory, UINT stride,
                                         UINT rows, UINT option, CmEvent *&event)
    {
        return EnqueueCopyCPUToGPUFullStride(surface, memory, stride, rows, option, event);
    }

    INT EnqueueCopyGPUToCPUFullStrideDup(CmSurface2D *surface, unsigned char *memory, UINT stride, UINT rows,
                                         UINT option, CmEvent *&event)
    {
        return EnqueueCopyGPUToCPUFullStride(surface, memory, stride, rows, option, event);
    }

    INT EnqueueCopyCPUToGPU(CmSurface2D *surface, const unsigned char *memory, CmEvent *&event)
    {
        return EnqueueCopyCPUToGPUFullStride(surface, memory, 0, 0, 0, event);
    }

    INT EnqueueCopyGPUToCPU(CmSurface2D *surface, unsigned char *memory, CmEvent *&event)
    {
        return EnqueueCopyGPUToCPUFullStride(surface, memory, 0, 0, 0, event);
    }

    INT EnqueueCopyGPUToGPU(CmSurface2D *to, CmSurface2D *from, UINT option, CmEvent *&event)
    {
        cm_cxx::outcome done(event, option);
        return done.deliver(
            cm_queue_copy(cm_handle(this), cm_handle(to), cm_handle(from), NULL, done.slot()));
    }

    INT EnqueueCopyCPUToCPU(unsigned char *to, const unsigned char *from, UINT size, UINT option,
                            CmEvent *&event)
    {
        cm_cxx::outcome done(event, option);
        return done.deliver(cm_queue_copy_memory(cm_handle(this), to, from, size, NULL, done.slot()));
    }

    INT EnqueueInitSurface2D(CmSurface2D *surface, DWORD pattern, CmEvent *&event)
    {
        cm_cxx::outcome done(event);
        return done.deliver(cm_queue_fill(cm_handle(this), cm_handle(surface), pattern, NULL, done.slot()));
    }

    /* This writes to `memory`, which is const only because Intel declares it so. Here and in the next method
     * `option` is ignored: it chooses between Intel's ways to copy, and never makes the call block. */
    INT EnqueueReadBuffer(CmBuffer *buffer, size_t offset, const unsigned char *memory, uint64_t size,
                          CmEvent *wait, CmEvent *&event, UINT /* option */)
    {
        cm_cxx::outcome done(event);
        return done.deliver(cm_queue_read(cm_handle(this), cm_handle(buffer),
                                          const_cast<unsigned char *>(memory), size,
                                          cm_cxx::transfer(wait, 0, 0, offset), done.slot()));
    }

    INT EnqueueWriteBuffer(CmBuffer *buffer, size_t offset, const unsigned char *memory, uint64_t size,
                           CmEvent *wait, CmEvent *&event, UINT /* option */)
    {
        cm_cxx::outcome done(event);
        return done.deliver(cm_queue_write(cm_handle(this), cm_handle(buffer), memory, size,
                                           cm_cxx::transfer(wait, 0, 0, offset), done.slot()));
    }

private:
    cm_status enqueue(cm_task_kind kind, CmTask *task, CmEvent *&event, cm_space *space, UINT hints)
    {
        cm_enqueue_params params = cm_cxx::sized<cm_enqueue_params>();
        params.kind = kind;
        params.space = space;
        params.hints = hints;
        cm_cxx::outcome done(event);
        return done.deliver(cm_queue_enqueue(cm_handle(this), cm_handle(task), &params, done.slot()));
    }
};

inline INT CMRT_Enqueue(CmQueue *queue, CmTask *task, CmEvent **event, const CmThreadSpace *space = NULL)
{
    CmEvent *none = CM_NO_EVENT;
    if (!queue)
        return cm_set_error(CM_INVALID_ARG_VALUE, "the queue is NULL");
    return queue->Enqueue(task, event ? *event : none, space);
}

#endif
