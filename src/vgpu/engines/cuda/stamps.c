/* The stamps of stamps.h. */
#include "vgpu/engines/cuda/stamps.h"

#include "vgpu/engines/jit_abi/cuda_launch.h"

/* Asking the driver takes about a microsecond, in which the stamp would go unseen. */
enum { POLLS_BETWEEN_QUERIES = 128 };

/*     *duration = (*started ? now - *started : 0) + 1;
 *     *started = 0; */
static const char stamp_ptx[] = ".version 7.0\n"
                                ".target sm_70\n"
                                ".address_size 64\n"
                                ".visible .entry stamp(.param .u64 started, .param .u64 duration) {\n"
                                "    .reg .b64 from, to, start, ns;\n"
                                "    .reg .pred has_run;\n"
                                "    mov.u64 ns, %globaltimer;\n"
                                "    ld.param.u64 from, [started];\n"
                                "    ld.param.u64 to, [duration];\n"
                                "    ld.global.u64 start, [from];\n"
                                "    setp.ne.u64 has_run, start, 0;\n"
                                "    sub.u64 ns, ns, start;\n"
                                "    selp.b64 ns, ns, 0, has_run;\n"
                                "    max.s64 ns, ns, 0;\n"
                                "    add.u64 ns, ns, 1;\n"
                                "    st.volatile.global.u64 [to], ns;\n"
                                "    st.global.u64 [from], 0;\n"
                                "}\n";

bool cuda_stamps_init(struct cuda_stamps *stamps, struct error *error)
{
    for (unsigned slot = 0; slot < CS_MAX_IN_FLIGHT; slot++)
        if (!CUDA_CALL(error, cuEventCreate, &stamps->ended[slot], CU_EVENT_DISABLE_TIMING))
            return false;
    return CUDA_CALL(error, cuModuleLoadDataEx, &stamps->module, stamp_ptx, 0, NULL, NULL) &&
           CUDA_CALL(error, cuModuleGetFunction, &stamps->function, stamps->module, "stamp") &&
           CUDA_CALL(error, cuMemHostAlloc, (void **)&stamps->durations,
                     CS_MAX_IN_FLIGHT * sizeof *stamps->durations, CU_MEMHOSTALLOC_DEVICEMAP) &&
           CUDA_CALL(error, cuMemHostGetDevicePointer, (void **)&stamps->durations_on_gpu, stamps->durations,
                     0);
}

void cuda_stamps_finish(struct cuda_stamps *stamps)
{
    for (unsigned slot = 0; slot < CS_MAX_IN_FLIGHT && stamps->ended[slot]; slot++)
        cuda.cuEventDestroy(stamps->ended[slot]);
    if (stamps->durations)
        cuda.cuMemFreeHost(stamps->durations);
    if (stamps->module)
        cuda.cuModuleUnload(stamps->module);
}

bool cuda_stamp(struct cuda_stamps *stamps, unsigned slot, cuda_stream stream, uint8_t *control,
                struct error *error)
{
    void *started = control + offsetof(struct cuda_control, started_ns),
         *duration = &stamps->durations_on_gpu[slot];
    stamps->durations[slot] = 0;
    return CUDA_CALL(error, cuLaunchKernel, stamps->function, 1, 1, 1, 1, 1, 1, 0, stream,
                     (void *[]){&started, &duration}, NULL) &&
           CUDA_CALL(error, cuEventRecord, stamps->ended[slot], stream);
}

static uint64_t read_stamp(const struct cuda_stamps *stamps, unsigned slot)
{
    return __atomic_load_n(&stamps->durations[slot], __ATOMIC_ACQUIRE);
}

bool cuda_stamp_has_come(struct cuda_stamps *stamps, unsigned slot)
{
    return read_stamp(stamps, slot) || (++stamps->polls % POLLS_BETWEEN_QUERIES == 0 &&
                                        cuda.cuEventQuery(stamps->ended[slot]) != CUDA_ERROR_NOT_READY);
}

bool cuda_stamp_wait(const struct cuda_stamps *stamps, unsigned slot, uint64_t *run_ns, struct error *error)
{
    bool ok = read_stamp(stamps, slot) || CUDA_CALL(error, cuEventSynchronize, stamps->ended[slot]);
    *run_ns = ok ? read_stamp(stamps, slot) - 1 : 0;
    return ok;
}
