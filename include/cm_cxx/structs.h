/* The structs that the classes take and give, in Intel's layouts. */
#ifndef CM_CXX_STRUCTS_H
#define CM_CXX_STRUCTS_H

#include "constants.h"
#include "formats.h"
#include "os.h"

/* ---- Devices and queues ---- */

typedef struct _CmDriverContext_ {
    int deviceid, device_rev, userptr_enabled, shared_bufmgr;
    struct _drm_intel_bufmgr *bufmgr;
} CmDriverContext;

typedef struct _CM_DLL_FILE_VERSION {
    WORD wMANVERSION, wMANREVISION, wSUBREVISION, wBUILD_NUMBER;
} CM_DLL_FILE_VERSION, *PCM_DLL_FILE_VERSION;

typedef struct _CM_PLATFORM_INFO {
    UINT numSlices, numSubSlices, numEUsPerSubSlice, numHWThreadsPerEU, numMaxEUsPerPool;
} CM_PLATFORM_INFO, *PCM_PLATFORM_INFO;

typedef struct _CM_QUEUE_CREATE_OPTION {
    CM_QUEUE_TYPE QueueType : 3;
    bool RAMode : 1;
    UINT Reserved0 : 3;
    bool UserGPUContext : 1;
    UINT GPUContext : 8;
    CM_QUEUE_SSEU_USAGE_HINT_TYPE SseuUsageHint : 3;
    UINT Reserved1 : 1, Reserved2 : 12;
} CM_QUEUE_CREATE_OPTION;

const CM_QUEUE_CREATE_OPTION CM_DEFAULT_QUEUE_CREATE_OPTION = {
    CM_QUEUE_TYPE_RENDER, false, 0, false, 0, CM_QUEUE_SSEU_USAGE_HINT_DEFAULT, 0, 0};

/* ---- Surfaces ---- */

#define DRM_BO_FLINK 1
#define DRM_BO_HANDLE 2

/* Memory that another user of i915 allocated. */
typedef struct _CmOsResource_ {
    VA_CM_FORMAT format;
    union {
        int aligned_width, buf_bytes;
    };
    int aligned_height;
    int bo_flags; /* DRM_BO_HANDLE for `bo`, or DRM_BO_FLINK for `bo_flink` */
    int bo_size;
    union {
        struct _drm_intel_bo *bo;
        UINT bo_flink;
    };
    int pitch;
    int tile_type; /* I915_TILING_* */
    int orig_width, orig_height;
} CmOsResource;

typedef struct _CM_SURFACE_MEM_OBJ_CTRL {
    MEMORY_OBJECT_CONTROL mem_ctrl;
    MEMORY_TYPE mem_type;
    INT age;
} CM_SURFACE_MEM_OBJ_CTRL;

typedef struct _CM_BUFFER_STATE_PARAM {
    UINT uiSize, uiBaseAddressOffset;
    CM_SURFACE_MEM_OBJ_CTRL mocs;
} CM_BUFFER_STATE_PARAM;

typedef struct _CM_SURFACE2D_STATE_PARAM {
    UINT format, width, height, depth, pitch;
    WORD memory_object_control; /* a MEMORY_OBJECT_CONTROL in the upper byte */
    UINT surface_x_offset, surface_y_offset;
    UINT reserved[4];
} CM_SURFACE2D_STATE_PARAM;

typedef struct _CM_SURFACE_DETAILS {
    UINT width, height, depth;
    CM_SURFACE_FORMAT format;
    UINT planeIndex, pitch, slicePitch, SurfaceBaseAddress;
    UINT8 TiledSurface, TileWalk;
    UINT XOffset, YOffset;
} CM_SURFACE_DETAILS;

/* ---- Samplers ---- */

typedef struct _CM_SAMPLER_STATE {
    CM_TEXTURE_FILTER_TYPE minFilterType, magFilterType;
    CM_TEXTURE_ADDRESS_TYPE addressU, addressV, addressW;
} CM_SAMPLER_STATE;

#define CM_CXX_CHANNEL(name) \
    union {                  \
        DWORD name##U;       \
        INT name##S;         \
        FLOAT name##F;       \
    }

typedef struct _CM_SAMPLER_STATE_EX {
    CM_TEXTURE_FILTER_TYPE minFilterType, magFilterType;
    CM_TEXTURE_ADDRESS_TYPE addressU, addressV, addressW;
    CM_PIXEL_TYPE SurfaceFormat;
    CM_CXX_CHANNEL(BorderColorRed);
    CM_CXX_CHANNEL(BorderColorGreen);
    CM_CXX_CHANNEL(BorderColorBlue);
    CM_CXX_CHANNEL(BorderColorAlpha);
} CM_SAMPLER_STATE_EX;

#undef CM_CXX_CHANNEL

struct CM_FLAG {
    CM_FLAG() : rotationFlag(CM_ROTATION_IDENTITY), chromaSiting(CM_CHROMA_SITING_NONE)
    {
    }
    CM_ROTATION rotationFlag;
    INT chromaSiting;
};

/* ---- Spaces ---- */

typedef struct _CM_DEPENDENCY {
    UINT count;
    INT deltaX[CM_MAX_DEPENDENCY_COUNT], deltaY[CM_MAX_DEPENDENCY_COUNT];
} CM_DEPENDENCY;

typedef struct _CM_WALKING_PARAMETERS {
    DWORD Value[CM_NUM_DWORD_FOR_MW_PARAM];
} CM_WALKING_PARAMETERS, *PCM_WALKING_PARAMETERS;

typedef struct _CM_COORDINATE {
    INT x, y;
} CM_COORDINATE, *PCM_COORDINATE;

/* The same bytes as a struct cm_thread_position. */
typedef struct _CM_THREAD_PARAM {
    CM_COORDINATE scoreboardCoordinates;
    BYTE scoreboardColor, sliceDestinationSelect, subSliceDestinationSelect;
} CM_THREAD_PARAM, *PCM_THREAD_PARAM;

/* ---- Tasks ---- */

typedef struct _CM_POWER_OPTION {
    USHORT nSlice, nSubSlice, nEU;
} CM_POWER_OPTION, *PCM_POWER_OPTION;

typedef struct _CM_TASK_CONFIG {
    bool turboBoostFlag : 1, fusedEuDispatchFlag : 1;
    uint32_t reserved_bits : 30;
    uint32_t reserved0, reserved1, reserved2;
} CM_TASK_CONFIG;

struct CM_EXECUTION_CONFIG {
    CM_EXECUTION_CONFIG(CM_KERNEL_EXEC_MODE mode = CM_KERNEL_EXECUTION_MODE_MONOPOLIZED, int policy = 0)
        : kernelExecutionMode(mode), concurrentPolicy(policy)
    {
    }
    CM_KERNEL_EXEC_MODE kernelExecutionMode;
    int concurrentPolicy;
};

struct CM_KERNEL_SYNC_CONFIG {
    bool dataCacheFlush : 1;
    uint32_t reserved : 31;
};

struct CM_CONDITIONAL_END_PARAM {
    DWORD opValue;
    CM_CONDITIONAL_END_OPERATOR_CODE opCode;
    bool opMask, opLevel;
};

#endif
