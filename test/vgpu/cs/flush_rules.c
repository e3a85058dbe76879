/* The rules that only strict batches are held to. A batch is written as a string, with a letter for each
 * command. Each case changes one place of a batch that keeps all rules, and names the complaint. */
#include "vgpu/cs/probe.h"

#define READ_CACHES .constant_invalidate = 1, .texture_invalidate = 1
#define STATE_CACHES .state_invalidate = 1, .instruction_invalidate = 1
#define TIMESTAMP .post_sync = GEN_POST_SYNC_TIMESTAMP, .address = BATCH_ADDRESS + BATCH_DATA

static void emit_pipe_control(struct batch *batch, char letter)
{
    static const struct gen_pipe_control controls[] = {
        ['s'] = {.stall = 1},
        ['f'] = {.stall = 1, .data_flush = 1},
        ['F'] = {.data_flush = 1},
        ['i'] = {.stall = 1, .pixel_stall = 1, READ_CACHES, STATE_CACHES},
        ['r'] = {.stall = 1, .pixel_stall = 1, READ_CACHES},
        ['R'] = {READ_CACHES},
        ['b'] = {.stall = 1, .data_flush = 1, READ_CACHES, STATE_CACHES},
        ['t'] = {.stall = 1, TIMESTAMP},
        ['T'] = {.stall = 1, .render_target_flush = 1, TIMESTAMP},
        ['c'] = {.stall = 1, .data_flush = 1, .media_state_clear = 1},
        ['C'] = {.media_state_clear = 1},
    };
    batch->next = gen_pack_pipe_control(batch->gen->ver, batch->next, &controls[(int)letter]);
}

static void emit(struct batch *batch, char letter)
{
    unsigned bindless_dwords = 3 * batch->gen->bindless_heaps;
    switch (letter) {
    case ' ': break;
    case 'L': EMIT(batch, load_register_imm, .reg = batch->gen->l3->allocation_register); break;
    case 'M': EMIT(batch, pipeline_select, .pipeline = GEN_PIPELINE_MEDIA, .mask = 3); break;
    case 'G': EMIT(batch, pipeline_select, .pipeline = GEN_PIPELINE_GPGPU, .mask = 3); break;
    case 'B':
        EMIT(batch, state_base_address, .extra_dwords = bindless_dwords, HEAP(dynamic), HEAP(instruction));
        batch->next += bindless_dwords;
        break;
    case 'V': EMIT(batch, vfe_state, .threads_minus_1 = 9, .curbe_regs = 2); break;
    case 'S': EMIT(batch, vfe_state, .threads_minus_1 = 9, .curbe_regs = 2, .scoreboard_enable = 1); break;
    case 'U': EMIT(batch, curbe_load, .bytes = 64, .offset = BATCH_CURBE); break;
    case 'D': EMIT(batch, descriptor_load, .bytes = 64, .offset = BATCH_DESCRIPTOR); break;
    case 'O': EMIT(batch, media_object, 0); break;
    case 'E': EMIT(batch, media_object, .descriptor = 1); break; /* with an empty payload */
    case 'W': EMIT(batch, gpgpu_walker, .end_x = 1, .end_y = 1, .end_z = 1); break;
    case 'm': EMIT(batch, media_state_flush, 0); break;
    case 'w': EMIT(batch, media_state_flush, .watermark = 1); break;
    case 'I': EMIT(batch, store_data_imm, .address = BATCH_ADDRESS + BATCH_DATA); break;
    case 'J': /* to the last page */
        EMIT(batch, batch_start, .ppgtt = 1, .address = BATCH_ADDRESS + BATCH_BYTES - 4088);
        batch->next = batch_dwords(batch, BATCH_BYTES - 4088);
        break;
    case '!': /* a stall with a reserved bit */
        emit_pipe_control(batch, 's');
        batch->next[-5] |= 1u << 31;
        break;
    default: emit_pipe_control(batch, letter);
    }
}

static void write_batch(const char *platform, const char *letters, uint32_t flags)
{
    struct batch *batch = probe_begin(gen_find(platform), 1);
    probe.flags = flags;
    for (size_t i = 0; i < 2; i++)
        gen_pack_descriptor(
            batch->gen->ver, batch->memory + BATCH_DESCRIPTOR + i * GEN_INTERFACE_DESCRIPTOR_BYTES,
            &(struct gen_descriptor){.kernel_offset = BATCH_CODE, .group_threads = 1, .per_thread_regs = !i});
    for (; *letters; letters++)
        emit(batch, *letters);
}

#define MEDIA "fif L M B i VUD "
#define GPGPU "fif L G B i VUD "

static void a_careful_batch_passes(void **state)
{
    static const char *const cases[][2] = {
        {"bdw", MEDIA "O fr O mm UD O mm S O f V t I mm"},
        {"skl", MEDIA "O O ft cV mm"},
        {"skl", GPGPU "Wm fr Wm ft cV m"},
        {"icl", GPGPU "W m UD W ft c"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        write_batch(cases[i][0], cases[i][1], VGPU_SETUP_STRICT);
        probe_run();
    }
}

static void only_a_strict_batch_is_told_what_it_lacks(void **state)
{
    static const struct {
        const char *platform, *letters, *command, *complaint;
    } cases[] = {
        {"bdw", "M", "PIPELINE_SELECT", "flushes the data cache"},
        {"bdw", "f M", "PIPELINE_SELECT", "invalidates"},
        {"skl", "b M", "PIPELINE_SELECT", "invalidates"},
        {"tgl", "fi M B", "STATE_BASE_ADDRESS", "3D pipeline"},
        {"skl", "f L", "MI_LOAD_REGISTER_IMM", "invalidates"},
        {"skl", "fi L", "MI_LOAD_REGISTER_IMM", "after the invalidation"},
        {"skl", "fi M B VUD O", "MEDIA_OBJECT", "after STATE_BASE_ADDRESS"},
        {"skl", "fi M B r VUD O", "MEDIA_OBJECT", "after STATE_BASE_ADDRESS"},
        {"skl", MEDIA "O b O", "MEDIA_OBJECT", "separate PIPE_CONTROL"},
        {"skl", MEDIA "E", "MEDIA_OBJECT", "needs a payload"},

        {"icl", MEDIA "O U", "MEDIA_CURBE_LOAD", "MEDIA_STATE_FLUSH"},
        {"icl", MEDIA "O D", "MEDIA_INTERFACE_DESCRIPTOR_LOAD", "MEDIA_STATE_FLUSH"},
        {"bdw", MEDIA "O m D", "MEDIA_INTERFACE_DESCRIPTOR_LOAD", "second MEDIA_STATE_FLUSH"},
        {"skl", MEDIA "O S", "MEDIA_VFE_STATE", "stalling"},
        {"skl", GPGPU "W f", "PIPE_CONTROL", "belongs to GPGPU_WALKER"},
        {"skl", GPGPU "W w", "MEDIA_STATE_FLUSH", "without options"},

        {"bdw", "s", "PIPE_CONTROL", "a stall needs"},
        {"bdw", "F", "PIPE_CONTROL", "needs a stall"},
        {"bdw", "i", "PIPE_CONTROL", "stalling"},
        {"icl", "C", "PIPE_CONTROL", "need a stall"},
        {"icl", "T", "PIPE_CONTROL", "timestamp cannot"},
        {"icl", GPGPU "R", "PIPE_CONTROL", "texture_invalidate needs a stall"},
        {"skl", GPGPU "t t", "PIPE_CONTROL", "without a write"},
        {"skl", MEDIA "O t", "PIPE_CONTROL", "results"},
        {"skl", MEDIA "O I", "MI_STORE_DATA_IMM", "results"},
        {"skl", MEDIA "c m", "MEDIA_STATE_FLUSH", "MEDIA_VFE_STATE after"},

        {"bdw", MEDIA "O mm", "MI_BATCH_BUFFER_END", "results"},
        {"bdw", MEDIA "O f m", "MI_BATCH_BUFFER_END", "second MEDIA_STATE_FLUSH"},
        {"bdw", MEDIA "O mm f", "MI_BATCH_BUFFER_END", "nothing in between"},
        {"icl", MEDIA "O f", "MI_BATCH_BUFFER_END", "clears the media state"},
        {"icl", "J", "MI_BATCH_BUFFER_END", "prefetches"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        write_batch(cases[i].platform, cases[i].letters, VGPU_SETUP_STRICT);
        assert_batch_fails(cases[i].complaint);
        assert_contains(probe.fault.message.text, cases[i].command);
        write_batch(cases[i].platform, cases[i].letters, 0);
        probe_run();
    }
}

/* A streamer remembers the commands that it has passed, by their place in the batch. */
static void a_batch_that_passed_vouches_for_no_other(void **state)
{
    static const struct {
        const char *good, *bad, *complaint;
    } cases[] = {
        {"fif L M", "frf L M", "a PIPE_CONTROL that invalidates"}, /* the same commands with other needs */
        {"fif L M R", "fif L G R", "in the GPGPU pipeline"},       /* or in another pipeline */
        {"fif t", "fif T", "a timestamp cannot"},                  /* the same header with another body */
        {"fif s", "fif !", "reserved"},
    };
    struct cs_status status = {0};
    struct cs *cs = cs_create(gen_find("skl"), &status, &probe.fault.message);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        write_batch("skl", cases[i].good, VGPU_SETUP_STRICT);
        if (!probe_try_on(cs))
            fail_msg("%s", probe.fault.message.text);
        for (int again = 0; again < 2; again++) {
            write_batch("skl", cases[i].bad, VGPU_SETUP_STRICT);
            assert_false(probe_try_on(cs));
            assert_contains(probe.fault.message.text, cases[i].complaint);
        }
    }
    cs_destroy(cs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_careful_batch_passes),
        cmocka_unit_test(only_a_strict_batch_is_told_what_it_lacks),
        cmocka_unit_test(a_batch_that_passed_vouches_for_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
