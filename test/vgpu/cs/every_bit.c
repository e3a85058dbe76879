/* Holds the streamer to what the tables in gen say of each bit. One batch uses every command, and is run with
 * each of its bits flipped in turn:
 *
 *   a reserved or refused bit   must be a fault that names it
 *   an ignored bit              must change nothing that memory or an engine sees
 *   a modelled field            must have a bit that does change something */
#include "gen/refusal.h"
#include "vgpu/cs/probe.h"
#include "vgpu/cs/watchdog.h"

#include <xxhash.h>

enum { DATA = BATCH_ADDRESS + BATCH_DATA, GPR = GEN_REG_GENERAL, MAX_VISITS = 200, MAX_FIELDS = 64 };

static struct cs_status status;
static struct cs *streamer;
static uint64_t digest;
static unsigned visits;

static void mix(const void *bytes, size_t size)
{
    digest = XXH3_64bits_withSeed(bytes, size, digest);
}

#define MIX(...) mix((const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))

static void see_dispatch(const struct vgpu_dispatch *dispatch)
{
    dispatch->bind_surface(dispatch, 0);
    dispatch->bind_samplers(dispatch);
    const struct unit_bindings *bindings = dispatch->bindings;
    MIX((uintptr_t)dispatch->code, dispatch->code_limit, dispatch->cr0, dispatch->has_barrier,
        bindings->general_base, bindings->local_bytes, (uintptr_t)bindings->surfaces[0].base,
        dispatch->own.regs);
    mix(dispatch->lane_masks, dispatch->group_threads * sizeof *dispatch->lane_masks);
    mix(dispatch->dependency_steps, sizeof dispatch->dependency_steps);
    mix(dispatch->shared.data, (size_t)dispatch->shared.regs * EU_REG_BYTES);
}

static enum vgpu_outcome see_group(const struct vgpu_dispatch *dispatch, const struct vgpu_span *span)
{
    mix(span->r0, sizeof span->r0);
    MIX(span->dependencies);
    if (span->own_data)
        mix(span->own_data, (size_t)dispatch->own.regs * EU_REG_BYTES);
    return ++visits > MAX_VISITS ? VGPU_FAULTED : VGPU_DONE;
}

static void write_memory_commands(struct batch *batch)
{
    EMIT(batch, load_register_imm, .reg = GPR, .value = 0x01020304);
    EMIT(batch, load_register_mem, .reg = GPR + 8, .address = DATA);
    EMIT(batch, load_register_reg, .source = GPR, .destination = GPR + 16);
    EMIT(batch, mi_math, .instruction = GEN_ALU_STORE << 20 | 3 << 10 | 1);
    EMIT(batch, mi_atomic, .operation = GEN_MI_ATOMIC_ADD, .address = DATA + 4);
    EMIT(batch, copy_mem_mem, .source = DATA + 8, .destination = DATA + 12);
    EMIT(batch, store_data_imm, .address = DATA + 16, .data = 9);
    EMIT(batch, pipe_control, .post_sync = GEN_POST_SYNC_DATA, .address = DATA + 24);
    for (uint64_t i = 0; i < 5; i++)
        EMIT(batch, store_register_mem, .reg = GPR + 8 * i, .address = DATA + 32 + 4 * i);
    EMIT(batch, mi_predicate, .load = GEN_PREDICATE_LOAD, .compare = GEN_PREDICATE_TRUE);
    EMIT(batch, store_register_mem, .reg = GEN_REG_PREDICATE_RESULT, .address = DATA + 64);
    EMIT(batch, mi_predicate, .load = GEN_PREDICATE_LOAD, .compare = GEN_PREDICATE_FALSE);
}

static void write_dispatches(struct batch *batch)
{
    const struct gen_vfe_state vfe = {
        .threads_minus_1 = 1, .scoreboard_enable = 1, .scoreboard_mask = 1, .scoreboard_deltas = 0x1f};
    batch_set_state(batch, GEN_PIPELINE_MEDIA, vfe,
                    (struct gen_descriptor){.per_thread_regs = 1, .group_threads = 2, .local_memory = 1});
    struct gen_media_walker walker = batch_rows(3, 2);
    walker.global_x = 7;
    walker.global_y = 5;
    walker.middle_extra_steps = 1;
    walker.use_scoreboard = walker.scoreboard_mask = 1;
    batch_walk(batch, walker);
    EMIT(batch, media_object, .use_scoreboard = 1, .scoreboard_mask = 1, .indirect_bytes = 4,
         .indirect_offset = BATCH_DATA);
    EMIT(batch, media_object, .x = 1); /* joins the first one's dispatch */
    EMIT(batch, media_state_flush, 0);
    EMIT(batch, pipeline_select, .pipeline = GEN_PIPELINE_GPGPU, .mask = 3);
    EMIT(batch, noop, 0);
    EMIT(batch, gpgpu_walker, .threads_x_minus_1 = 1, .end_x = 1, .end_y = 1, .end_z = 1,
         .right_mask = 0xffff, .bottom_mask = 0xffff, .indirect_bytes = 64, .indirect_offset = BATCH_DATA);
}

static void write_flow_commands(struct batch *batch)
{
    EMIT(batch, set_predicate, 0);
    EMIT(batch, arb_check, 0);
    EMIT(batch, arb_on_off, 0);
    EMIT(batch, user_interrupt, 0);
    EMIT(batch, state_sip, 0);
    EMIT(batch, csr_base_address, 0);
    if (batch->gen->ver >= 12)
        EMIT(batch, state_compute_mode, 0);
    EMIT(batch, semaphore_wait, .polls = 1, .compare = GEN_COMPARE_EQUAL, .value = 9, .address = DATA + 16);

    /* The second of these calls ends the batch. */
    for (int i = 0; i < 2; i++) {
        EMIT(batch, batch_start, .ppgtt = 1, .second_level = 1,
             .address = BATCH_ADDRESS + BATCH_SECOND_LEVEL);
        EMIT(batch, store_data_imm, .address = DATA + 72 + 4 * i, .data = 1);
        EMIT(batch, store_data_imm, .address = DATA + 16, .data = 0);
    }
    EMIT(batch, batch_end, 0);
    batch->next = batch_dwords(batch, BATCH_SECOND_LEVEL);
    EMIT(batch, mi_atomic, .operation = GEN_MI_ATOMIC_INCREMENT, .address = DATA + 80);
    EMIT(batch, conditional_end, .compare_enable = 1, .value = 1, .address = DATA + 16);
    EMIT(batch, batch_end, 0);
}

static void write_batch(const struct gen_info *gen)
{
    struct batch *batch = probe_begin(gen, 1);
    for (unsigned i = 0; i < 256; i++)
        batch->memory[BATCH_CURBE + i] = batch->memory[BATCH_DATA + i] = (uint8_t)i;
    struct gen_surface_state buffer = {
        .type = GEN_SURFTYPE_BUFFER, .format = GEN_FORMAT_RAW, .address = DATA};
    enum { SURFACE_STATE = BATCH_DATA - GEN_SURFACE_STATE_BYTES };
    gen_pack_surface_state(gen->ver, batch->memory + SURFACE_STATE, &buffer);
    *batch->next++ = SURFACE_STATE; /* the binding table, which also reads as MI_NOOP */

    write_memory_commands(batch);
    write_dispatches(batch);
    write_flow_commands(batch);
    probe.flags = VGPU_SETUP_CHECK;
    probe.prepare = see_dispatch;
    probe.visit = see_group;
}

/* A digest of all that the batch does with one bit of its memory flipped; or with none, for a negative one.
 */
static uint64_t run_flipped(const struct gen_info *gen, int bit)
{
    write_batch(gen);
    if (bit >= 0)
        probe.batch.memory[bit / 8] ^= 1 << bit % 8;
    digest = 0;
    visits = 0;
    status.stop = CS_RUNNING;
    MIX(probe_try_on(streamer));
    mix(probe.batch.memory + BATCH_DATA, 256);
    return digest;
}

static int field_at(enum gen_layout layout, unsigned ver, unsigned position)
{
    const struct gen_named_field *fields = gen_layout_fields(layout);
    for (int i = 0; fields[i].name; i++)
        if (position - 32 * fields[i].field.dword - fields[i].field.first_bit <
            gen_amount(ver, fields[i].field.bits))
            return i;
    return -1;
}

struct survey {
    const struct gen_info *gen;
    uint64_t unchanged;
    bool is_used[GEN_LAYOUT_COUNT];
    bool has_effect[GEN_LAYOUT_COUNT][MAX_FIELDS];
};

/* `framing` has the bits of the first dword that hold a command's opcode and length. */
static void flip_each_bit(struct survey *survey, enum gen_layout layout, unsigned offset, unsigned dwords,
                          uint32_t framing)
{
    const struct gen_info *gen = survey->gen;
    for (unsigned position = 0; position < 32 * dwords; position++) {
        int index = field_at(layout, gen->ver, position), bit = (int)(8 * offset + position);
        const struct gen_named_field *named = index < 0 ? NULL : gen_layout_fields(layout) + index;
        if (position < 32 && framing >> position & 1)
            continue;
        if (!named || named->field.treatment == GEN_REFUSED) {
            run_flipped(gen, bit);
            assert_contains(probe.fault.message.text, gen_layout_name(layout));
            assert_contains(probe.fault.message.text, named ? named->name : "which is reserved");
        } else if (named->field.treatment == GEN_IGNORED) {
            if (!survey->is_used[layout] && run_flipped(gen, bit) != survey->unchanged)
                fail_msg("%s: %s.%s has an effect", gen->name, gen_layout_name(layout), named->name);
        } else if (!survey->has_effect[layout][index]) {
            survey->has_effect[layout][index] = run_flipped(gen, bit) != survey->unchanged;
        }
    }
    survey->is_used[layout] = true;
}

static void flip_commands(struct survey *survey, unsigned offset)
{
#define LENGTH_BITS(name, NAME, header, length_bits, dwords) length_bits,
    static const unsigned length_bits[] = {GEN_COMMANDS(LENGTH_BITS)};
    for (enum gen_command command = GEN_MI_NOOP; command != GEN_MI_BATCH_BUFFER_END;) {
        write_batch(survey->gen);
        uint32_t header = *batch_dwords(&probe.batch, offset);
        command = gen_command_identify(survey->gen->ver, header);
        unsigned dwords = gen_command_dwords(command, header);
        /* The second call does not return, so the commands behind it do not run. */
        bool is_reached = offset >= BATCH_SECOND_LEVEL || !survey->is_used[GEN_MI_BATCH_BUFFER_START];
        if (is_reached)
            flip_each_bit(survey, (enum gen_layout)command, offset, dwords,
                          gen_opcode_mask(header) | low_bits(length_bits[command]));
        offset += 4 * dwords;
    }
}

static void assert_modelled_fields_have_an_effect(const struct survey *survey, enum gen_layout layout)
{
    const struct gen_named_field *fields = gen_layout_fields(layout);
    if (!survey->is_used[layout])
        fail_msg("the batch has no %s", gen_layout_name(layout));
    for (size_t i = 0; fields[i].name; i++) {
        bool is_modelled =
            fields[i].field.treatment == GEN_MODELLED && gen_amount(survey->gen->ver, fields[i].field.bits);
        bool only_limits_strict_batches = !strcmp(fields[i].name, "urb_entry_regs");
        if (is_modelled && !only_limits_strict_batches && !survey->has_effect[layout][i])
            fail_msg("%s: %s.%s has no effect", survey->gen->name, gen_layout_name(layout), fields[i].name);
    }
}

static void each_bit_does_what_the_tables_say(void **state)
{
    for (unsigned i = 0; gen_at(i); i++) {
        streamer = cs_create(gen_at(i), &status, &probe.fault.message);
        assert_non_null(streamer);
        struct survey survey = {gen_at(i), run_flipped(gen_at(i), -1)};
        assert_string_equal(probe.fault.message.text, "");
        flip_commands(&survey, sizeof(uint32_t));
        flip_commands(&survey, BATCH_SECOND_LEVEL);
        flip_each_bit(&survey, GEN_LAYOUT_INTERFACE_DESCRIPTOR, BATCH_DESCRIPTOR,
                      GEN_INTERFACE_DESCRIPTOR_BYTES / 4, 0);

        assert_modelled_fields_have_an_effect(&survey, GEN_LAYOUT_INTERFACE_DESCRIPTOR);
        for (enum gen_command command = 0; command < GEN_UNKNOWN_COMMAND; command++)
            if (gen_command_fixed_dwords(survey.gen->ver, command))
                assert_modelled_fields_have_an_effect(&survey, (enum gen_layout)command);
        cs_destroy(streamer);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_bit_does_what_the_tables_say)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
