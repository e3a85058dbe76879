/* Any bytes as a batch with its state and code, on the interpreter. */
#include "fuzz/fuzz.h"
#include "vgpu/batch.h"
#include "vgpu/vgpu.h"

#include <stdlib.h>

enum { PLATFORMS = 4, TIMEOUT_MS = 5 };

struct input {
    uint8_t platform, flags, jobs, unused;
    uint8_t descriptor[GEN_INTERFACE_DESCRIPTOR_BYTES], curbe[64], code[48];
    uint32_t commands[128];
};

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void run(struct vgpu_file *file, uint32_t handle, unsigned long request)
{
    struct drm_i915_gem_exec_object2 entry = {handle, .offset = BATCH_ADDRESS, .flags = EXEC_OBJECT_PINNED};
    int result = cmrt_vgpu_ops.ioctl(file, request, &(struct drm_i915_gem_execbuffer2){(uintptr_t)&entry, 1});
    require(!result || request == VGPU_IOCTL_PRECOMPILE);
    require(!cmrt_vgpu_ops.ioctl(file, DRM_IOCTL_I915_GEM_WAIT,
                                 &(struct drm_i915_gem_wait){handle, .timeout_ns = -1}));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct vgpu_file *gpus[PLATFORMS];
    static _Alignas(4096) uint8_t memory[BATCH_BYTES];
    struct input input = {0};
    struct error error;
    memcpy(&input, data, MIN(size, sizeof input));
    const struct gen_info *gen = gen_at(input.platform % PLATFORMS);
    struct vgpu_file **gpu = &gpus[input.platform % PLATFORMS];
    if (!*gpu)
        *gpu = cmrt_vgpu_ops.open(gen->name, &error);

    batch_begin(gen, memory);
    memcpy(memory, input.commands, sizeof input.commands);
    memcpy(memory + BATCH_DESCRIPTOR, input.descriptor, sizeof input.descriptor);
    memcpy(memory + BATCH_CURBE, input.curbe, sizeof input.curbe);
    memcpy(memory + BATCH_CODE, input.code, sizeof input.code);

    /* Memory of ours has ASan's guards around it. */
    struct vgpu_file *file = cmrt_vgpu_ops.reopen(*gpu, &error);
    struct drm_i915_gem_userptr wrap = {(uintptr_t)memory, sizeof memory};
    struct vgpu_setup setup = {"interp", 1 + input.jobs % 3, TIMEOUT_MS,
                               input.flags & (VGPU_SETUP_STRICT | VGPU_SETUP_CHECK)};
    require(!cmrt_vgpu_ops.ioctl(file, VGPU_IOCTL_SETUP, &setup) &&
            !cmrt_vgpu_ops.ioctl(file, DRM_IOCTL_I915_GEM_USERPTR, &wrap));
    run(file, wrap.handle, input.flags & 0x80 ? VGPU_IOCTL_PRECOMPILE : DRM_IOCTL_I915_GEM_EXECBUFFER2);

    struct vgpu_last_fault fault = {0};
    require(!cmrt_vgpu_ops.ioctl(file, VGPU_IOCTL_LAST_FAULT, &fault) &&
            (fault.kind == VGPU_RESET_NONE) == !fault.message.text[0]);
    cmrt_vgpu_ops.close(file);
    return 0;
}

static void write_dispatch(struct batch *batch, bool groups)
{
    struct gen_media_walker walker = batch_rows(5, 4);
    walker.use_scoreboard = 1;
    walker.scoreboard_mask = 3;
    batch_set_state(
        batch, groups ? GEN_PIPELINE_GPGPU : GEN_PIPELINE_MEDIA,
        (struct gen_vfe_state){.scoreboard_enable = 1, .scoreboard_mask = 3, .scoreboard_deltas = 0xf00f},
        (struct gen_descriptor){.per_thread_regs = 1, .group_threads = 2, .barrier = 1, .local_memory = 1});
    if (groups) {
        EMIT(batch, gpgpu_walker, .threads_x_minus_1 = 1, .end_x = 3, .end_y = 2, .end_z = 1,
             .right_mask = 0xff, .bottom_mask = 0xff);
        return;
    }
    batch_walk(batch, walker);
    for (uint32_t x = 0; x < 2; x++) {
        EMIT(batch, media_object, .x = x, .use_scoreboard = 1, .scoreboard_mask = 1, .extra_dwords = 1);
        batch->next++;
    }
}

void fuzz_seeds(void (*add)(const void *data, size_t size))
{
    /* send (8) null r127 {EOT}, to the thread spawner: before Gen12, and on it. */
    static const uint32_t end_of_thread[2][4] = {{0x07600031, 0x20000204, 0x06000fe0, 0x82000010},
                                                 {0x80030031, 0x00000004, 0x70207f0c, 0x00000000}};
    static uint32_t memory[BATCH_BYTES / 4];
    for (int platform = 0; platform < PLATFORMS; platform++) {
        struct batch batch = batch_begin(gen_at(platform), memory);
        struct input input = {platform, .jobs = platform};
        write_dispatch(&batch, platform == 0 || platform == 3);
        EMIT(&batch, load_register_imm, .reg = GEN_REG_L3_CONTROL);
        EMIT(&batch, store_register_mem, .reg = GEN_REG_TIMESTAMP, .address = BATCH_ADDRESS + BATCH_DATA);
        EMIT(&batch, pipe_control, .stall = 1, .post_sync = GEN_POST_SYNC_DATA,
             .address = BATCH_ADDRESS + BATCH_DATA);
        EMIT(&batch, conditional_end, .compare_enable = 1, .address = BATCH_ADDRESS);
        EMIT(&batch, batch_start, .ppgtt = 1,
             .address = BATCH_ADDRESS + (uint64_t)(batch.next + 3 - memory) * 4);
        EMIT(&batch, batch_end, 0);
        memcpy(input.commands, memory, sizeof input.commands);
        memcpy(input.descriptor, batch.memory + BATCH_DESCRIPTOR, sizeof input.descriptor);
        memcpy(input.code, end_of_thread[batch.gen->ver >= 12], sizeof *end_of_thread);
        add(&input, offsetof(struct input, commands) + (size_t)(batch.next - memory) * 4);
    }
}
