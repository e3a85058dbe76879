/* The description of a task that hal_batch_build() takes: its kernels, with their arguments, surfaces and
 * thread spaces. The caller owns all of it, and the HAL reads it only during that call. A member that is left
 * zero takes its default.
 *
 * An offset into a thread's payload counts bytes from the start of the register file (GRF), so 32 is r1.0.
 * The hardware fills r0 with the thread's header, which leaves offset 0 free to mean "none". */
#pragma once

#include "drm/bo.h"
#include "gen/commands.h"
#include "gen/format.h"
#include "gen/state.h"
#include "gen/tiling.h"

enum {
    HAL_REG_BYTES = 32,
    HAL_MAX_KERNELS = 16,  /* in a task: CM_MAX_KERNELS_PER_TASK of media-driver's cm_common.h */
    HAL_MAX_SAMPLERS = 16, /* of a kernel */
    HAL_MAX_VECTORS = 8,   /* the dependency vectors that MEDIA_VFE_STATE holds */
    HAL_MAX_PARTS = 8,     /* see hal_hints.parts */
    HAL_MAX_BINDINGS = 256,
    HAL_MAX_OBJECTS = 262144,        /* MEDIA_OBJECT commands in a task: CM_MAX_USER_THREADS of cm_common.h */
    HAL_MAX_LOCAL_BYTES = 64 << 10,  /* shared local memory (SLM) of a thread group */
    HAL_MAX_SCRATCH_BYTES = 2 << 20, /* of a thread */
    HAL_WALKER_DWORDS = 12,          /* see hal_space.walker_dwords */
    /* A kernel with only a thread count runs in rows of this width, the most that Gen8's walker takes. */
    HAL_ROW_THREADS = 511,
};

enum hal_surface_type {
    HAL_SURFACE_BUFFER,   /* raw; `width` counts bytes */
    HAL_SURFACE_BLOCKS,   /* a 2D plane for media block messages; `width` counts bytes */
    HAL_SURFACE_IMAGE_1D, /* the images are for the sampler and typed messages; `width` counts pixels */
    HAL_SURFACE_IMAGE_2D,
    HAL_SURFACE_IMAGE_3D,
    HAL_SURFACE_MEDIA, /* for Sampler8x8 and VME; `width` counts pixels */
};

/* One binding table entry, from which the HAL writes a RENDER_SURFACE_STATE or a MEDIA_SURFACE_STATE. Entries
 * that a kernel does not list are null surfaces. */
struct hal_binding {
    struct gem_bo *bo;
    uint64_t offset;               /* of the surface in `bo`, in bytes */
    uint32_t width, height, depth; /* a 2D image with a depth is an array, and so is a 1D one with a height */
    uint32_t pitch_bytes;
    uint32_t slice_rows; /* from one array layer or depth slice to the next (QPitch): a multiple of 4 */
    uint32_t chroma_row; /* where the UV plane of GEN_FORMAT_PLANAR_420_8 starts */
    uint16_t format;     /* enum gen_format; for HAL_SURFACE_MEDIA, enum gen_media_format */
    uint8_t index;       /* in the binding table */
    uint8_t type;        /* enum hal_surface_type */
    uint8_t tiling;      /* enum gen_tiling */
    uint8_t field;       /* of interlaced video: 0 for every row, 1 for the even rows alone, 2 for the odd */
    bool uncached;       /* chooses the platform's uncached MOCS */
    bool write;          /* the kernel may write to it */
    uint8_t rotation;    /* enum gen_rotation */
    /* For HAL_SURFACE_MEDIA: where a chroma sample lies from its first pixel, in half pixels across and
     * quarter pixels down, and whether the picture is reflected at its edges. */
    uint8_t chroma_halves_x, chroma_quarters_y;
    bool mirrored;
};

/* Memory that a kernel reaches by its address (stateless), and that must therefore be resident too. */
struct hal_buffer {
    struct gem_bo *bo;
    bool write;
};

struct hal_sampler {
    uint8_t min_filter, mag_filter; /* enum gen_filter */
    uint8_t address[3];             /* enum gen_address_mode, for x, y and z */
    bool unnormalized;              /* coordinates count pixels, instead of running from 0 to 1 */
    uint32_t border_color[4];       /* RGBA: the bits of floats, or integers */
};

/* The state of a Sampler8x8, already packed. These lie in the same table as the ordinary samplers. */
struct hal_sampler8x8 {
    const void *state;
    uint32_t offset, bytes; /* in that table */
};

/* The next three enumerations have the values of their counterparts in Intel's CM API.
 *
 * A dependency pattern says which neighbours a thread waits for, and implies an order of starting in which it
 * can. pattern.c defines each. "26" is the wavefront's angle in degrees: two columns for each row. */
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

/* A walking pattern is only an order of starting, with no waiting. The default is row by row. */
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

/* 26ZI divides the space into blocks, whose even columns start before their odd ones. This chooses the order
 * among the blocks of one wave. */
enum hal_26zi_order {
    HAL_26ZI_COLUMNS,           /* block by block; the even columns, then the odd columns */
    HAL_26ZI_COLUMNS_THEN_ROWS, /* the same, but the threads of the odd columns go row by row */
    HAL_26ZI_BLOCKS_TOGETHER,   /* the even columns of all blocks, then the rest of all blocks row by row */
    HAL_26ZI_LINES_TOGETHER,    /* the same, but the blocks take turns after each column or row */
    HAL_26ZI_ORDER_COUNT,
};

/* Dependency vectors, the scoreboard's deltas: the thread at (x, y) waits for the one at (x, y) + at[i]. */
struct hal_vectors {
    uint32_t count;
    struct hal_vector {
        int8_t x, y; /* -8 to 7 */
    } at[HAL_MAX_VECTORS];
};

/* The thread that the application has placed at one position of a space. */
struct hal_cell {
    uint64_t owner;  /* equal to hal_kernel.owner of the kernel that runs it */
    uint32_t thread; /* the index of its per-thread arguments */
    uint8_t mask;    /* bit i enables dependency vector i */
};

struct hal_position {
    uint16_t x, y;
    uint8_t color;
};

/* A thread space: a grid with a hardware thread at each position. */
struct hal_space {
    uint32_t width, height;
    uint32_t colors; /* how often each position runs; a thread waits only for those of its own colour */
    enum hal_dependency dependency;
    enum hal_walk walk; /* ignored when there is a dependency pattern */
    enum hal_26zi_order order_26zi;
    uint32_t block_width_26zi, block_height_26zi; /* 16 x 8 by default */
    uint32_t group_select; /* the walker's Group ID Loop Select: which loop forms a thread group */

    /* Each of these that is set overrides the patterns. */
    const struct hal_vectors *vectors;
    const uint32_t *walker_dwords;    /* HAL_WALKER_DWORDS of MEDIA_OBJECT_WALKER, from its dword 5 on */
    const struct hal_position *order; /* of starting: width x height positions, each inside the space */
    /* width x height cells, row by row. Without them, the thread at (x, y) has the index y * width + x.
     * Consecutive kernels of a task that point to the same space with cells are merged: their threads start
     * together, in the order of that space. */
    const struct hal_cell *cells;
};

/* A group space: a grid of thread groups, in x, y and z. */
struct hal_groups {
    uint32_t count[3]; /* of groups; each at least 1 */
    uint32_t size[3];  /* of a group, in work items; a CM kernel's work item is a whole thread */
};

/* An argument whose value differs from thread to thread. */
struct hal_thread_arg {
    uint32_t offset, size; /* in the payload, in bytes */
    const void *values;    /* `size` bytes for each thread */
};

/* For MI_CONDITIONAL_BATCH_BUFFER_END. The task goes on only if `memory COMPARE value` holds for the dword at
 * `offset` in `bo`. Otherwise it ends there, and counts as finished. */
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

    /* The arguments that all threads get, from r1 on; for an OpenCL kernel, from the register after its local
     * ids. `payload_bytes` also covers the places of the per-thread arguments and of the inputs below. */
    const void *payload;
    uint32_t payload_bytes;

    const struct hal_binding *bindings;
    const struct hal_buffer *buffers;
    const struct hal_sampler *samplers; /* by sampler index */
    const struct hal_sampler8x8 *samplers8x8;
    const struct hal_thread_arg *thread_args;
    uint32_t binding_count, buffer_count, sampler_count, sampler8x8_count, thread_arg_count;
    uint32_t last_null_binding; /* the binding table reaches at least this index, even if it is not listed */

    /* The threads to run: the first of these three that is set. Either all kernels of a task have groups, or
     * none has. */
    const struct hal_groups *groups;
    const struct hal_space *space;
    uint32_t thread_count;

    uint32_t simd_size;       /* work items in a thread. OpenCL: 8, 16 or 32. CM: 0 or 1 */
    bool has_local_ids;       /* OpenCL: each lane's local id comes from r1 on; without them r1 is unused */
    uint32_t local_id_offset; /* CM: the payload offset of the thread's x, y and z in its group */
    uint32_t local_bytes;     /* shared local memory (SLM) of each group */
    uint32_t scratch_bytes;   /* of each thread */
    bool barrier;             /* the kernel uses its group's barrier */

    /* OpenCL: a block that the HAL copies into the batch's memory, and the place in `payload` that gets its
     * 64-bit address. */
    const void *implicit_args;
    uint32_t implicit_args_bytes, implicit_args_address_at;

    /* The payload offsets of the inputs of a kernel that polls a software scoreboard: that surface's binding
     * table index, the dependency vectors, and their count. The HAL fills them, and binds the surface. */
    uint32_t scoreboard_index_offset, vectors_offset, vector_count_offset;

    bool sync_before;                      /* wait for the task's earlier kernels, and see their writes */
    const struct hal_condition *condition; /* tested before this kernel, after such a wait */
};

/* What Intel's API calls EnqueueWithHints; see interleave.c. */
struct hal_hints {
    bool interleave;       /* the kernels' threads start in turns. None may have groups; syncs are ignored */
    uint32_t group_starts; /* bit k: kernel k is the first of a new kernel group */
    uint32_t parts;        /* the number of submissions that the task is split into */
};

/* How much of the GPU a task may use; 0 means all. */
struct hal_power {
    uint32_t slices, subslices, eus; /* slices, subslices in a slice, EUs in a subslice */
};

/* The finest point at which the GPU may switch to another context. */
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
    struct hal_power power;         /* ignored in a task with groups */
    enum hal_preemption preemption; /* heeded only in a task with groups */
    uint32_t max_threads;           /* the most hardware threads that run at once */
    struct gen_l3_config l3_config; /* how the L3 cache is partitioned */
};
