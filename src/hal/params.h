/* What a task tells the HAL: plain values, which it reads only while it builds the batch. Zero is the default
 * throughout. Offsets into a payload count register-file bytes, so 32 is r1.0 and 0 means "none". */
#pragma once

#include "drm/bo.h"
#include "gen/commands.h"
#include "gen/format.h"
#include "gen/state.h"
#include "gen/tiling.h"

enum {
    HAL_REG_BYTES = 32,
    HAL_MAX_KERNELS = 16,
    HAL_MAX_SAMPLERS = 16,
    HAL_MAX_VECTORS = 8,
    HAL_MAX_PARTS = 8,
    HAL_MAX_BINDINGS = 256,
    HAL_MAX_OBJECTS = 262144, /* threads of a task that are started one by one */
    HAL_MAX_LOCAL_BYTES = 64 << 10,
    HAL_MAX_SCRATCH_BYTES = 2 << 20,
    HAL_WALKER_DWORDS = 12,
    HAL_ROW_THREADS = 511, /* the width that threads without a space fill */
};

enum hal_surface_type {
    HAL_SURFACE_NULL,
    HAL_SURFACE_BUFFER,   /* raw; `width` counts bytes */
    HAL_SURFACE_BLOCKS,   /* a 2D plane for media block messages; `width` counts bytes */
    HAL_SURFACE_IMAGE_1D, /* for the sampler and typed messages; `width` counts pixels */
    HAL_SURFACE_IMAGE_2D,
    HAL_SURFACE_IMAGE_3D,
};

/* One binding table entry. Entries that a kernel does not list are null surfaces. */
struct hal_binding {
    struct gem_bo *bo;
    uint64_t offset;
    uint32_t width, height, depth; /* a depth makes a 2D image an array, a height a 1D one */
    uint32_t pitch_bytes;
    uint32_t slice_rows; /* from one slice to the next: a multiple of 4 */
    uint32_t chroma_row; /* of GEN_FORMAT_PLANAR_420_8 */
    uint16_t format;     /* enum gen_format */
    uint8_t index;
    uint8_t type;   /* enum hal_surface_type */
    uint8_t tiling; /* enum gen_tiling */
    uint8_t field;  /* 0 for every row, 1 for the even rows alone, 2 for the odd ones */
    bool uncached;
    bool write;
};

/* Memory that a kernel reaches by its address. */
struct hal_buffer {
    struct gem_bo *bo;
    bool write;
};

struct hal_sampler {
    uint8_t min_filter, mag_filter; /* enum gen_filter */
    uint8_t address[3];             /* enum gen_address_mode */
    bool unnormalized;
    uint32_t border_color[4]; /* the bits of floats, or integers */
};

/* These three have the values of Intel's enumerations. */
enum hal_dependency {
    HAL_DEPENDENCY_NONE,
    HAL_DEPENDENCY_WAVEFRONT,
    HAL_DEPENDENCY_WAVEFRONT26,
    HAL_DEPENDENCY_VERTICAL,
    HAL_DEPENDENCY_HORIZONTAL,
    HAL_DEPENDENCY_26Z,
    HAL_DEPENDENCY_26X,
    HAL_DEPENDENCY_26ZIG,
    HAL_DEPENDENCY_26ZI,
    HAL_DEPENDENCY_COUNT,
};

enum hal_walk {
    HAL_WALK_DEFAULT,
    HAL_WALK_WAVEFRONT,
    HAL_WALK_WAVEFRONT26,
    HAL_WALK_VERTICAL,
    HAL_WALK_HORIZONTAL,
    HAL_WALK_26X,
    HAL_WALK_26ZIG,
    HAL_WALK_45D,
    HAL_WALK_45XD_2,
    HAL_WALK_COUNT,
};

enum hal_26zi_order {
    HAL_26ZI_COLUMNS,
    HAL_26ZI_COLUMNS_THEN_ROWS,
    HAL_26ZI_BLOCKS_TOGETHER,
    HAL_26ZI_LINES_TOGETHER,
    HAL_26ZI_ORDER_COUNT,
};

struct hal_vectors {
    uint32_t count;
    struct hal_vector {
        int8_t x, y; /* -8 to 7 */
    } at[HAL_MAX_VECTORS];
};

/* The thread at one position of a space. */
struct hal_cell {
    uint64_t owner;  /* as in the hal_kernel that runs it */
    uint32_t thread; /* chooses the per-thread arguments */
    uint8_t mask;    /* bit i enables vector i */
};

struct hal_position {
    uint16_t x, y;
    uint8_t color;
};

struct hal_space {
    uint32_t width, height, colors;
    enum hal_dependency dependency;
    enum hal_walk walk;
    enum hal_26zi_order order_26zi;
    uint32_t block_width_26zi, block_height_26zi; /* 16 x 8 by default */
    uint32_t group_select;                        /* the walker's loop that forms a thread group */

    /* Each of these that is set overrides the patterns. */
    const struct hal_vectors *vectors;
    const uint32_t *walker_dwords;    /* HAL_WALKER_DWORDS of MEDIA_OBJECT_WALKER, from its dword 5 on */
    const struct hal_position *order; /* width x height of them, each inside the space */
    /* By rows; without it thread y x width + x runs at (x, y). Neighbouring kernels of a task that point to
     * the same space with cells run as one. */
    const struct hal_cell *cells;
};

struct hal_groups {
    uint32_t count[3]; /* none is 0 */
    uint32_t size[3];  /* in work items, which for a CM kernel are threads */
};

struct hal_thread_arg {
    uint32_t offset, size;
    const void *values; /* `size` bytes for each thread */
};

/* The task goes on only if `memory COMPARE value` holds; else it ends, and counts as finished. */
struct hal_condition {
    struct gem_bo *bo;
    uint64_t offset; /* a multiple of 8 */
    uint32_t value;
    enum gen_compare compare; /* only "greater" before Gen12 */
    bool masked;              /* memory holds a mask and then the data; not on Gen8 */
};

struct hal_code;

struct hal_kernel {
    struct hal_code *code;
    uint64_t owner; /* any number that tells kernels apart in a space's cells */

    /* What all threads get, from r1 on; for an OpenCL kernel, from the register after its local ids. */
    const void *payload;
    uint32_t payload_bytes;

    const struct hal_binding *bindings;
    const struct hal_buffer *buffers;
    const struct hal_sampler *samplers; /* by sampler index */
    const struct hal_thread_arg *thread_args;
    uint32_t binding_count, buffer_count, sampler_count, thread_arg_count;

    /* Groups, or else a space, or else a count. The kernels of a task all have groups, or none has. */
    const struct hal_groups *groups;
    const struct hal_space *space;
    uint32_t thread_count;

    uint32_t simd_size;       /* OpenCL: 8, 16 or 32. CM: 0 or 1 */
    bool has_local_ids;       /* OpenCL: per-lane ids from r1 on; without them r1 is unused */
    uint32_t local_id_offset; /* CM: where the thread's place in its group goes */
    uint32_t local_bytes;
    uint32_t scratch_bytes; /* per thread */
    bool barrier;

    /* The inputs of a kernel that polls a software scoreboard. The HAL fills them, and binds the surface. */
    uint32_t scoreboard_index_offset, vectors_offset, vector_count_offset;

    bool sync_before;                      /* wait for the earlier kernels, and see their writes */
    const struct hal_condition *condition; /* tested before this kernel, after such a wait */
};

/* Mixes the threads of the kernels, which all have a space. Syncs are then ignored. */
struct hal_hints {
    bool interleave;
    uint32_t group_starts; /* bit k: kernel k starts a new group */
    uint32_t parts;        /* submissions that the threads are shared out over */
};

struct hal_power {
    uint32_t slices, subslices, eus; /* subslices in a slice, EUs in a subslice */
};

enum hal_preemption {
    HAL_PREEMPTION_DEFAULT,
    HAL_PREEMPTION_NONE,
    HAL_PREEMPTION_COMMAND,
    HAL_PREEMPTION_THREAD_GROUP,
    HAL_PREEMPTION_MID_THREAD,
};

struct hal_task {
    const struct hal_kernel *kernels;
    uint32_t kernel_count;
    struct hal_hints hints;
    struct hal_power power;
    enum hal_preemption preemption;
    uint32_t max_threads; /* that run at once */
    uint32_t l3_config;   /* the value of the register that shares out the L3 cache */
};
