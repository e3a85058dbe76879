/* GPU addresses behave as through page tables. A batch and its data are laid out in one block, which is then
 * cut into an object for each page, so that commands, state, code and surfaces all lie across objects. */
#include "isa_loader/program.h"
#include "support/engines.h"
#include "support/kernels.h"
#include "support/random.h"
#include "util/file.h"
#include "vgpu/i915/client.h"
#include "vgpu/units/units.h"

enum {
    PAGE = 4096,
    PAGES = BATCH_BYTES / PAGE,
    NO_PAGE = -1,
    THREAD_BYTES = 32,

    /* Each of these runs over the end of a page. */
    WALKER = PAGE - 16,
    ARGUMENTS = 3 * PAGE - 32,
    CODE = 6 * PAGE - 64,
    /* The page between these two holds the end of one and the start of the other. */
    SOURCE = BATCH_DATA + PAGE / 2,
    DESTINATION = SOURCE + 2 * PAGE,
    COPIED_BYTES = 2 * PAGE,
    STATELESS_DESTINATION = DESTINATION + PAGE / 2,

    BINDING_TABLE = 7 * PAGE,
    SURFACE_STATES = BINDING_TABLE + 64,
};

struct layout {
    bool is_user_memory; /* the objects then follow each other on the host too */
    bool writes_stateless;
    int missing_page, read_only_page;
};

static _Alignas(PAGE) uint8_t block[BATCH_BYTES];

static void copy_kernel(const struct gen_info *gen)
{
    char path[PATH_MAX];
    struct file image;
    struct error error;
    assert_true(file_load(test_kernel_path("copy_to", path), SIZE_MAX, &image, &error));
    struct isa_program *program = isa_program_load(image.bytes, image.size, &error);
    const struct isa_blob *code = isa_kernel_code(isa_program_find_kernel(program, "copy_to"), gen);
    assert_in_range(code->size, 64 + 1, PAGE);
    memcpy(block + CODE, code->bytes, code->size);
    isa_program_free(program);
    file_release(&image);
}

static void bind_buffer(struct batch *batch, unsigned index, unsigned offset)
{
    struct gen_surface_state state = {
        .type = GEN_SURFTYPE_BUFFER, .format = GEN_FORMAT_RAW, .address = BATCH_ADDRESS + offset};
    uint32_t place = SURFACE_STATES + index * GEN_SURFACE_STATE_BYTES;
    gen_set_buffer_elements(&state, COPIED_BYTES);
    gen_pack_surface_state(batch->gen->ver, block + place, &state);
    batch_dwords(batch, BINDING_TABLE)[index] = place;
}

static void write_block(const struct layout *layout)
{
    uint64_t seed = 1;
    struct batch batch = batch_begin(gen_find("skl"), block);
    for (size_t i = BATCH_DATA; i < BATCH_BYTES; i++)
        block[i] = (uint8_t)random_below(&seed, 256);
    copy_kernel(batch.gen);
    bind_buffer(&batch, 0, SOURCE);
    bind_buffer(&batch, 1, DESTINATION);
    batch_dwords(&batch, ARGUMENTS + 32)[1] = layout->writes_stateless ? UNIT_BINDING_STATELESS : 1;

    batch_set_state(&batch, GEN_PIPELINE_MEDIA, (struct gen_vfe_state){0}, (struct gen_descriptor){0});
    gen_pack_descriptor(batch.gen->ver, block + BATCH_DESCRIPTOR + 32,
                        &(struct gen_descriptor){.kernel_offset = CODE,
                                                 .binding_table_offset = BINDING_TABLE,
                                                 .curbe_offset_regs = 1,
                                                 .per_thread_regs = 1});
    EMIT(&batch, descriptor_load, .bytes = 32, .offset = BATCH_DESCRIPTOR + 32);
    EMIT(&batch, curbe_load, .bytes = 64, .offset = ARGUMENTS);
    EMIT(&batch, state_base_address, .general_modify = 1,
         .general_base = BATCH_ADDRESS + STATELESS_DESTINATION);
    batch.next = batch_dwords(&batch, WALKER);
    batch_walk(&batch, batch_rows(COPIED_BYTES / THREAD_BYTES, 1));
    EMIT(&batch, batch_end, 0);
}

static struct object create_page(const struct layout *layout, int page)
{
    uint8_t *bytes = block + (size_t)page * PAGE;
    if (!layout->is_user_memory && page != layout->read_only_page) {
        struct object object = create(PAGE);
        memcpy(object.memory, bytes, PAGE);
        return object;
    }
    struct drm_i915_gem_userptr wrap = {(uintptr_t)bytes, PAGE,
                                        page == layout->read_only_page ? I915_USERPTR_READ_ONLY : 0};
    assert_call(DRM_IOCTL_I915_GEM_USERPTR, &wrap);
    return (struct object){wrap.handle, bytes};
}

/* Runs the block, and collects the pages in it again. Returns the context's last fault. */
static const char *run_in_pages(const struct layout *layout)
{
    static struct vgpu_last_fault fault;
    struct object objects[PAGES];
    struct drm_i915_gem_exec_object2 list[PAGES];
    struct drm_i915_gem_context_create context = {0};
    uint32_t count = 0;
    assert_call(DRM_IOCTL_I915_GEM_CONTEXT_CREATE, &context);
    for (int page = 0; page < PAGES; page++) {
        objects[page] = create_page(layout, page);
        if (page != layout->missing_page)
            list[count++] = (struct drm_i915_gem_exec_object2){
                objects[page].handle, .offset = BATCH_ADDRESS + page * PAGE, .flags = PINNED};
    }
    assert_call(DRM_IOCTL_I915_GEM_EXECBUFFER2,
                (&(struct drm_i915_gem_execbuffer2){(uintptr_t)list, count, .flags = I915_EXEC_BATCH_FIRST,
                                                    .rsvd1 = context.ctx_id}));
    wait_and_read(objects[0]);
    for (size_t page = 0; page < PAGES; page++) {
        memmove(block + page * PAGE, objects[page].memory, PAGE);
        assert_call(DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){objects[page].handle});
    }
    fault.context = context.ctx_id;
    assert_call(VGPU_IOCTL_LAST_FAULT, &fault);
    return fault.message.text;
}

static void assert_copies(struct layout layout)
{
    static uint8_t expected[BATCH_BYTES];
    write_block(&layout);
    memcpy(expected, block, sizeof block);
    size_t destination = layout.writes_stateless ? STATELESS_DESTINATION : DESTINATION;
    memcpy(expected + destination, block + SOURCE, COPIED_BYTES);
    assert_string_equal(run_in_pages(&layout), "");
    assert_memory_equal(block, expected, sizeof block);
}

static void assert_is_confined(struct layout layout, const char *words)
{
    static uint8_t before[BATCH_BYTES];
    write_block(&layout);
    memcpy(before, block, sizeof block);
    assert_contains(run_in_pages(&layout), words);
    assert_memory_equal(block, before, sizeof block);
}

static void assert_pages_are_one_space(void)
{
    enum { LAST = (DESTINATION + COPIED_BYTES) / PAGE };
    for (int user = 0; user < 2; user++) {
        assert_copies((struct layout){user, false, NO_PAGE, NO_PAGE});
        assert_copies((struct layout){user, true, NO_PAGE, NO_PAGE});
        assert_copies((struct layout){user, false, NO_PAGE, SOURCE / PAGE + 1});
        assert_is_confined((struct layout){user, false, LAST, NO_PAGE}, "entry 1 does not lie within");
        assert_is_confined((struct layout){user, false, NO_PAGE, LAST}, "may only read");
        assert_is_confined((struct layout){user, false, WALKER / PAGE + 1, NO_PAGE}, "past the end");
    }
}

static void set_up(const char *engine, uint32_t flags)
{
    struct vgpu_setup setup = {.flags = flags};
    snprintf(setup.engine, sizeof setup.engine, "%s", engine);
    cmrt_vgpu_ops.close(file);
    file = cmrt_vgpu_ops.open("skl", &(struct error){0});
    if (call(VGPU_IOCTL_SETUP, &setup) == -ENODEV) {
        print_message("# %s\n", last_error());
        skip();
    }
}

static void adjacent_objects_are_one_space(void **state)
{
    for (size_t i = 0; i < CPU_ENGINE_COUNT; i++) {
        set_up(cpu_engines[i], 0);
        assert_pages_are_one_space();
    }
}

static void adjacent_objects_are_one_space_for_the_checker(void **state)
{
    set_up("interp", VGPU_SETUP_CHECK);
    assert_pages_are_one_space();
}

static void adjacent_objects_are_one_space_on_cuda(void **state)
{
    require_jit();
    set_up("cuda", 0);
    assert_pages_are_one_space();
}

static void an_unaligned_element_may_lie_in_two_objects(void **state)
{
    enum { DATA_PORT_0 = 10, DWORD_ELEMENTS = 2 << 10 | UNIT_BINDING_STATELESS };
    const uint32_t read = 1 << 25 | 1 << 20 | 4 << 14 | DWORD_ELEMENTS,
                   write = 2 << 25 | 12 << 14 | DWORD_ELEMENTS;
    static uint8_t low[PAGE], high[PAGE];
    static struct unit_bindings bindings = {.ver = 9, .range_count = 2};
    bindings.ranges = (struct unit_range[]){{PAGE, PAGE, low, true}, {2L * PAGE, PAGE, high, true}};
    uint32_t payload[16] = {2 * PAGE - 1, [8] = 0x44332211}, reply[8] = {0};
    struct unit_fault fault;
    struct unit_message message = {DATA_PORT_0,
                                   write,
                                   .lane_mask = 1,
                                   .lanes = 8,
                                   .payload = (uint8_t *)payload,
                                   .reply = (uint8_t *)reply};
    assert_true(unit_send(&bindings, &message, &fault));
    assert_int_equal(low[PAGE - 1], 0x11);
    assert_memory_equal(high, "\x22\x33\x44", 4);

    message.descriptor = read;
    assert_true(unit_send(&bindings, &message, &fault));
    assert_int_equal(reply[0], 0x44332211);

    payload[0] += PAGE;
    assert_false(unit_send(&bindings, &message, &fault));
    assert_int_equal(fault.kind, UNIT_FAULT_UNMAPPED);
    assert_int_equal(fault.detail, 3 * PAGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(adjacent_objects_are_one_space),
        FILE_TEST(adjacent_objects_are_one_space_for_the_checker),
        FILE_TEST(adjacent_objects_are_one_space_on_cuda),
        cmocka_unit_test(an_unaligned_element_may_lie_in_two_objects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
