/* The virtual methods of Intel's classes, in the order of their vtables and with Intel's parameter types.
 *
 * The library makes its vtables from these lists, and test/igfxcmrt/slots.cpp compiles the same lists against
 * Intel's header, which checks each row. So this file includes no cm_rt.h of its own.
 *
 * A row is S(method, parameter types...). A row with H has a hand-written function in vtables.cpp. */
#pragma once

namespace igfxcmrt
{

/* Intel passes an `Object *&` for three purposes. Written plainly, it receives a new object. */
template <class Object> struct destroyed;
template <class Object> struct unchanged;

template <class Parameter> struct passed {
    using type = Parameter;
};
template <class Object> struct passed<destroyed<Object>> {
    using type = Object *&;
};
template <class Object> struct passed<unchanged<Object>> {
    using type = Object *&;
};

/* The type that Intel's header declares for a parameter of these lists. */
template <class Parameter> using passed_as = typename passed<Parameter>::type;

} // namespace igfxcmrt

/* clang-format off */

#define CLASSES(C) \
    C(CmDevice) C(CmQueue) C(CmEvent) C(CmProgram) C(CmKernel) C(CmTask) C(CmThreadSpace) \
    C(CmThreadGroupSpace) C(CmBuffer) C(CmBufferUP) C(CmBufferSVM) C(CmBufferStateless) C(CmSurface2D) \
    C(CmSurface2DUP) C(CmSurface2DStateless) C(CmSurface3D) C(CmSampler) C(CmSampler8x8) C(CmVebox)

#define SLOTS_CmDevice(S, H) \
    S(CreateBuffer, UINT, CmBuffer *&) \
    S(CreateSurface2D, UINT, UINT, CM_SURFACE_FORMAT, CmSurface2D *&) \
    S(CreateSurface3D, UINT, UINT, UINT, CM_SURFACE_FORMAT, CmSurface3D *&) \
    S(CreateSurface2D, VASurfaceID, CmSurface2D *&) \
    H(CreateSurface2D, VASurfaceID *, UINT, CmSurface2D **) \
    S(DestroySurface, destroyed<CmBuffer>) \
    S(DestroySurface, destroyed<CmSurface2D>) \
    S(DestroySurface, destroyed<CmSurface3D>) \
    S(CreateQueue, CmQueue *&) \
    S(LoadProgram, void *, UINT, CmProgram *&, const char *) \
    S(CreateKernel, CmProgram *, const char *, CmKernel *&, const char *) \
    S(CreateKernel, CmProgram *, const char *, const void *, CmKernel *&, const char *) \
    S(CreateSampler, const CM_SAMPLER_STATE &, CmSampler *&) \
    S(DestroyKernel, destroyed<CmKernel>) \
    S(DestroySampler, destroyed<CmSampler>) \
    S(DestroyProgram, destroyed<CmProgram>) \
    S(DestroyThreadSpace, destroyed<CmThreadSpace>) \
    S(CreateTask, CmTask *&) \
    S(DestroyTask, destroyed<CmTask>) \
    S(GetCaps, CM_DEVICE_CAP_NAME, size_t &, void *) \
    S(CreateThreadSpace, UINT, UINT, CmThreadSpace *&) \
    S(CreateBufferUP, UINT, void *, CmBufferUP *&) \
    S(DestroyBufferUP, destroyed<CmBufferUP>) \
    S(GetSurface2DInfo, UINT, UINT, CM_SURFACE_FORMAT, UINT &, UINT &) \
    S(CreateSurface2DUP, UINT, UINT, CM_SURFACE_FORMAT, void *, CmSurface2DUP *&) \
    S(DestroySurface2DUP, destroyed<CmSurface2DUP>) \
    H(CreateVmeSurfaceG7_5, CmSurface2D *, CmSurface2D **, CmSurface2D **, UINT, UINT, SurfaceIndex *&) \
    S(DestroyVmeSurfaceG7_5, SurfaceIndex *&) \
    S(CreateSampler8x8, const CM_SAMPLER_8X8_DESCR &, CmSampler8x8 *&) \
    S(DestroySampler8x8, destroyed<CmSampler8x8>) \
    S(CreateSampler8x8Surface, CmSurface2D *, SurfaceIndex *&, CM_SAMPLER8x8_SURFACE, \
      CM_SURFACE_ADDRESS_CONTROL_MODE) \
    S(DestroySampler8x8Surface, SurfaceIndex *&) \
    S(CreateThreadGroupSpace, UINT, UINT, UINT, UINT, CmThreadGroupSpace *&) \
    S(DestroyThreadGroupSpace, destroyed<CmThreadGroupSpace>) \
    S(SetL3Config, const L3ConfigRegisterValues *) \
    S(SetSuggestedL3Config, L3_SUGGEST_CONFIG) \
    S(SetCaps, CM_DEVICE_CAP_NAME, size_t, void *) \
    S(CreateSamplerSurface2D, CmSurface2D *, SurfaceIndex *&) \
    S(CreateSamplerSurface3D, CmSurface3D *, SurfaceIndex *&) \
    S(DestroySamplerSurface, SurfaceIndex *&) \
    S(InitPrintBuffer, size_t) \
    S(FlushPrintBuffer) \
    S(CreateVebox, CmVebox *&) \
    S(DestroyVebox, destroyed<CmVebox>) \
    S(GetVaDpy, VADisplay *&) \
    S(CreateVaSurface2D, UINT, UINT, CM_SURFACE_FORMAT, VASurfaceID &, CmSurface2D *&) \
    S(CreateBufferSVM, UINT, void *&, uint32_t, CmBufferSVM *&) \
    S(DestroyBufferSVM, destroyed<CmBufferSVM>) \
    S(CreateSamplerSurface2DUP, CmSurface2DUP *, SurfaceIndex *&) \
    S(CloneKernel, CmKernel *&, CmKernel *) \
    S(CreateSurface2DAlias, CmSurface2D *, SurfaceIndex *&) \
    H(CreateHevcVmeSurfaceG10, CmSurface2D *, CmSurface2D **, CmSurface2D **, UINT, UINT, SurfaceIndex *&) \
    S(DestroyHevcVmeSurfaceG10, SurfaceIndex *&) \
    S(CreateSamplerEx, const CM_SAMPLER_STATE_EX &, CmSampler *&) \
    S(FlushPrintBufferIntoFile, const char *) \
    S(CreateThreadGroupSpaceEx, UINT, UINT, UINT, UINT, UINT, UINT, CmThreadGroupSpace *&) \
    S(CreateSampler8x8SurfaceEx, CmSurface2D *, SurfaceIndex *&, CM_SAMPLER8x8_SURFACE, \
      CM_SURFACE_ADDRESS_CONTROL_MODE, CM_FLAG *) \
    S(CreateSamplerSurface2DEx, CmSurface2D *, SurfaceIndex *&, CM_FLAG *) \
    S(CreateBufferAlias, CmBuffer *, SurfaceIndex *&) \
    S(SetVmeSurfaceStateParam, SurfaceIndex *, CM_VME_SURFACE_STATE_PARAM *) \
    S(GetVISAVersion, uint32_t &, uint32_t &) \
    S(CreateQueueEx, CmQueue *&, CM_QUEUE_CREATE_OPTION) \
    S(CreateBufferStateless, size_t, uint32_t, void *, CmBufferStateless *&) \
    S(DestroyBufferStateless, destroyed<CmBufferStateless>) \
    S(DispatchTask) \
    S(CreateSurface2DStateless, uint32_t, uint32_t, uint32_t &, CmSurface2DStateless *&) \
    S(DestroySurface2DStateless, destroyed<CmSurface2DStateless>)

#define SLOTS_CmQueue(S, H) \
    S(Enqueue, CmTask *, CmEvent *&, const CmThreadSpace *) \
    S(DestroyEvent, destroyed<CmEvent>) \
    S(EnqueueWithGroup, CmTask *, CmEvent *&, const CmThreadGroupSpace *) \
    S(EnqueueCopyCPUToGPU, CmSurface2D *, const BYTE *, CmEvent *&) \
    S(EnqueueCopyGPUToCPU, CmSurface2D *, BYTE *, CmEvent *&) \
    S(EnqueueInitSurface2D, CmSurface2D *, DWORD, CmEvent *&) \
    S(EnqueueCopyGPUToGPU, CmSurface2D *, CmSurface2D *, UINT, CmEvent *&) \
    S(EnqueueCopyCPUToCPU, BYTE *, BYTE *, UINT, UINT, CmEvent *&) \
    S(EnqueueCopyCPUToGPUFullStride, CmSurface2D *, const BYTE *, UINT, UINT, UINT, CmEvent *&) \
    S(EnqueueCopyGPUToCPUFullStride, CmSurface2D *, BYTE *, UINT, UINT, UINT, CmEvent *&) \
    S(EnqueueCopyCPUToGPUFullStrideDup, CmSurface2D *, const BYTE *, UINT, UINT, UINT, CmEvent *&) \
    S(EnqueueCopyGPUToCPUFullStrideDup, CmSurface2D *, BYTE *, UINT, UINT, UINT, CmEvent *&) \
    S(EnqueueWithHints, CmTask *, CmEvent *&, UINT) \
    S(EnqueueVebox, CmVebox *, CmEvent *&) \
    S(EnqueueFast, CmTask *, CmEvent *&, const CmThreadSpace *) \
    S(DestroyEventFast, destroyed<CmEvent>) \
    S(EnqueueWithGroupFast, CmTask *, CmEvent *&, const CmThreadGroupSpace *) \
    S(EnqueueReadBuffer, CmBuffer *, size_t, const BYTE *, uint64_t, CmEvent *, CmEvent *&, UINT) \
    S(EnqueueWriteBuffer, CmBuffer *, size_t, const BYTE *, uint64_t, CmEvent *, CmEvent *&, UINT) \
    S(SetResidentGroupAndParallelThreadNum, uint32_t, uint32_t)

#define SLOTS_CmEvent(S, H) \
    S(GetStatus, CM_STATUS &) \
    S(GetExecutionTime, UINT64 &) \
    H(WaitForTaskFinished, DWORD) \
    S(GetSurfaceDetails, UINT, UINT, CM_SURFACE_DETAILS &) \
    S(GetProfilingInfo, CM_EVENT_PROFILING_INFO, size_t, PVOID, PVOID) \
    S(GetExecutionTickTime, UINT64 &)

/* Intel's header only names these two classes. */
#define SLOTS_CmProgram(S, H)
#define SLOTS_CmThreadGroupSpace(S, H)

#define SLOTS_CmKernel(S, H) \
    S(SetThreadCount, UINT) \
    S(SetKernelArg, UINT, size_t, const void *) \
    S(SetThreadArg, UINT, UINT, size_t, const void *) \
    S(SetStaticBuffer, UINT, const void *) \
    S(SetSurfaceBTI, SurfaceIndex *, UINT) \
    S(AssociateThreadSpace, unchanged<CmThreadSpace>) \
    S(AssociateThreadGroupSpace, unchanged<CmThreadGroupSpace>) \
    S(SetSamplerBTI, SamplerIndex *, UINT) \
    S(DeAssociateThreadSpace, unchanged<CmThreadSpace>) \
    S(DeAssociateThreadGroupSpace, unchanged<CmThreadGroupSpace>) \
    S(QuerySpillSize, UINT &) \
    S(SetKernelArgPointer, UINT, size_t, const void *)

#define SLOTS_CmTask(S, H) \
    S(AddKernel, CmKernel *) \
    S(Reset) \
    S(AddSync) \
    S(SetPowerOption, CM_POWER_OPTION *) \
    S(AddConditionalEnd, SurfaceIndex *, UINT, CM_CONDITIONAL_END_PARAM *) \
    S(SetProperty, const CM_TASK_CONFIG &) \
    S(AddKernelWithConfig, CmKernel *, const CM_EXECUTION_CONFIG *) \
    S(GetProperty, CM_TASK_CONFIG &) \
    S(AddSyncEx, const CM_KERNEL_SYNC_CONFIG *)

#define SLOTS_CmThreadSpace(S, H) \
    S(AssociateThread, UINT, UINT, CmKernel *, UINT) \
    S(SelectThreadDependencyPattern, CM_DEPENDENCY_PATTERN) \
    S(AssociateThreadWithMask, UINT, UINT, CmKernel *, UINT, BYTE) \
    S(SetThreadSpaceColorCount, UINT) \
    S(SelectMediaWalkingPattern, CM_WALKING_PATTERN) \
    S(Set26ZIDispatchPattern, CM_26ZI_DISPATCH_PATTERN) \
    S(Set26ZIMacroBlockSize, UINT, UINT) \
    S(SetMediaWalkerGroupSelect, CM_MW_GROUP_SELECT) \
    S(SelectMediaWalkingParameters, CM_WALKING_PARAMETERS) \
    S(SelectThreadDependencyVectors, CM_DEPENDENCY) \
    S(SetThreadSpaceOrder, UINT, CM_THREAD_PARAM *)

#define SLOTS_CmBuffer(S, H) \
    S(GetIndex, SurfaceIndex *&) \
    S(ReadSurface, BYTE *, CmEvent *, UINT64) \
    S(WriteSurface, const BYTE *, CmEvent *, UINT64) \
    S(InitSurface, DWORD, CmEvent *) \
    S(SelectMemoryObjectControlSetting, MEMORY_OBJECT_CONTROL) \
    S(SetSurfaceStateParam, SurfaceIndex *, const CM_BUFFER_STATE_PARAM *)

#define SLOTS_CmBufferUP(S, H) \
    S(GetIndex, SurfaceIndex *&) \
    S(SelectMemoryObjectControlSetting, MEMORY_OBJECT_CONTROL)

#define SLOTS_CmBufferSVM(S, H) \
    S(GetIndex, SurfaceIndex *&) \
    S(GetAddress, void *&)

#define SLOTS_CmBufferStateless(S, H) \
    S(GetGfxAddress, uint64_t &) \
    S(GetSysAddress, void *&) \
    S(ReadSurface, BYTE *, CmEvent *, uint64_t) \
    S(WriteSurface, const BYTE *, CmEvent *, uint64_t)

#define SLOTS_CmSurface2D(S, H) \
    S(GetIndex, SurfaceIndex *&) \
    S(ReadSurface, BYTE *, CmEvent *, UINT64) \
    S(WriteSurface, const BYTE *, CmEvent *, UINT64) \
    S(ReadSurfaceStride, BYTE *, CmEvent *, UINT, UINT64) \
    S(WriteSurfaceStride, const BYTE *, CmEvent *, UINT, UINT64) \
    S(InitSurface, DWORD, CmEvent *, UINT) \
    S(GetVaSurfaceID, VASurfaceID &) \
    S(ReadSurfaceHybridStrides, BYTE *, CmEvent *, UINT, UINT, UINT64, UINT) \
    S(WriteSurfaceHybridStrides, const BYTE *, CmEvent *, UINT, UINT, UINT64, UINT) \
    S(SelectMemoryObjectControlSetting, MEMORY_OBJECT_CONTROL) \
    S(SetProperty, CM_FRAME_TYPE) \
    S(SetSurfaceStateParam, SurfaceIndex *, const CM_SURFACE2D_STATE_PARAM *)

#define SLOTS_CmSurface2DUP(S, H) \
    S(GetIndex, SurfaceIndex *&) \
    S(SelectMemoryObjectControlSetting, MEMORY_OBJECT_CONTROL) \
    S(SetProperty, CM_FRAME_TYPE)

#define SLOTS_CmSurface2DStateless(S, H) \
    S(GetGfxAddress, uint64_t &) \
    S(ReadSurface, BYTE *, CmEvent *, uint64_t) \
    S(WriteSurface, const BYTE *, CmEvent *, uint64_t)

#define SLOTS_CmSurface3D(S, H) \
    S(GetIndex, SurfaceIndex *&) \
    S(ReadSurface, BYTE *, CmEvent *, UINT64) \
    S(WriteSurface, const BYTE *, CmEvent *, UINT64) \
    S(InitSurface, DWORD, CmEvent *) \
    S(SelectMemoryObjectControlSetting, MEMORY_OBJECT_CONTROL)

#define SLOTS_CmSampler(S, H) \
    S(GetIndex, SamplerIndex *&)

#define SLOTS_CmSampler8x8(S, H) \
    S(GetIndex, SamplerIndex *&)

#define SLOTS_CmVebox(S, H) \
    S(SetState, CM_VEBOX_STATE &) \
    S(SetCurFrameInputSurface, CmSurface2D *) \
    S(SetCurFrameInputSurfaceControlBits, WORD) \
    S(SetPrevFrameInputSurface, CmSurface2D *) \
    S(SetPrevFrameInputSurfaceControlBits, WORD) \
    S(SetSTMMInputSurface, CmSurface2D *) \
    S(SetSTMMInputSurfaceControlBits, WORD) \
    S(SetSTMMOutputSurface, CmSurface2D *) \
    S(SetSTMMOutputSurfaceControlBits, WORD) \
    S(SetDenoisedCurFrameOutputSurface, CmSurface2D *) \
    S(SetDenoisedCurOutputSurfaceControlBits, WORD) \
    S(SetCurFrameOutputSurface, CmSurface2D *) \
    S(SetCurFrameOutputSurfaceControlBits, WORD) \
    S(SetPrevFrameOutputSurface, CmSurface2D *) \
    S(SetPrevFrameOutputSurfaceControlBits, WORD) \
    S(SetStatisticsOutputSurface, CmSurface2D *) \
    S(SetStatisticsOutputSurfaceControlBits, WORD) \
    S(SetParam, CmBufferUP *)

/* clang-format on */
