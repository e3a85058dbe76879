/* A shipped program that is stripped of its Gen code. */
#include "hal/rig.h"
#include "support/corpus.h"
#include "support/random.h"

enum { WIDTH = 64, HEIGHT = 32, BYTES = WIDTH * HEIGHT * 3 / 2, TOP_FIELD_TO_BOTTOM = 1 };

static cm_status load(const struct rig *rig, const char *options, cm_program **program)
{
    const struct isa_program *shipped = corpus_find("MbCopyFieLd", gen_find("skl"));
    const struct isa_blob *code = &shipped->kernels[0].binaries[0].code;
    const uint32_t entry[] = {(uint32_t)(code->bytes - shipped->bytes), code->size};
    uint8_t *stripped = memcpy(malloc(entry[0]), shipped->bytes, entry[0]);
    memset(memmem(stripped, entry[0], entry, sizeof entry), 0, sizeof entry);
    cm_status status = cm_program_create(
        rig->device, cm_program_params(.data = stripped, .size = entry[0], .options = options), program);
    free(stripped);
    return status;
}

static void assert_copies_field(const struct rig *rig, const char *options)
{
    uint8_t frame[BYTES], want[BYTES] = {0};
    random_fill(&(uint64_t){1}, frame, sizeof frame);
    for (size_t at = 0; at < BYTES; at += (size_t)2 * WIDTH)
        memcpy(want + at + WIDTH, frame + at, WIDTH);

    cm_program *program;
    cm_kernel *kernel;
    cm_surface *surfaces[2];
    assert_ok(load(rig, options, &program));
    assert_ok(cm_kernel_create(program, "MbCopyFieLd", &kernel));
    for (int i = 0; i < 2; i++) {
        assert_ok(cm_surface_create(
            rig->device, cm_surface_params(.width = WIDTH, .height = HEIGHT, .format = CM_FORMAT_NV12),
            &surfaces[i]));
        assert_ok(cm_kernel_put_surface(kernel, surfaces[i]));
    }
    rig_put(kernel, TOP_FIELD_TO_BOTTOM);
    assert_ok(cm_surface_write(surfaces[0], frame, sizeof frame, NULL));
    assert_ok(cm_queue_launch(rig->queue, kernel, cm_space_params(.width = WIDTH / 16, .height = HEIGHT / 16),
                              NULL));
    assert_ok(cm_queue_finish(rig->queue, CM_FOREVER));
    assert_ok(cm_surface_read(surfaces[1], frame, sizeof frame, NULL));
    assert_memory_equal(frame, want, sizeof want);
}

static void finalized_code_gives_the_reference_also_when_it_spills(void **state)
{
    corpus_require();
    for (size_t i = 0; i < ARRAY_SIZE(rig_devices); i++) {
        struct rig rig = rig_open(rig_devices[i], "interp", 0);
        assert_copies_field(&rig, NULL);
        assert_copies_field(&rig, "-forcespills");
        rig_close(&rig);
    }
}

static void nojitter_and_a_missing_libigc_each_have_their_status(void **state)
{
    corpus_require();
    cm_program *program;
    struct rig rig = rig_open("virtual:icl", "interp", 1);
    assert_int_equal(load(&rig, "nojitter", &program), CM_INVALID_GENX_BINARY);
    setenv("CM_LIBIGC", "libmissing.so", 1);
    assert_int_equal(load(&rig, NULL, &program), CM_JITDLL_LOAD_FAILURE);
    unsetenv("CM_LIBIGC");
    assert_contains(cm_last_error(), "only vISA");
    assert_contains(cm_last_error(), "correct or unset CM_LIBIGC");
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finalized_code_gives_the_reference_also_when_it_spills),
        cmocka_unit_test(nojitter_and_a_missing_libigc_each_have_their_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
