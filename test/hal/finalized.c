/* A shipped program whose Gen code is left to the finalizer. */
#include "hal/rig.h"
#include "isa_loader/finalize.h"
#include "support/corpus.h"
#include "support/random.h"

enum { WIDTH = 64, HEIGHT = 32, BYTES = WIDTH * HEIGHT * 3 / 2, TOP_FIELD_TO_BOTTOM = 1 };

/* The program with `code` for its only binary, which may be empty. */
static struct bytes with_binary(uint8_t platform, struct isa_blob code)
{
    const struct isa_program *shipped = corpus_find("MbCopyFieLd", gen_find("skl"));
    const struct isa_blob *old = &shipped->kernels[0].binaries[0].code;
    uint32_t offset = (uint32_t)(old->bytes - shipped->bytes);
    uint8_t *bytes = memcpy(malloc(offset + code.size), shipped->bytes, offset);
    uint8_t *entry = memmem(bytes, offset, (uint32_t[]){offset, old->size}, 2 * sizeof offset);
    entry[-1] = platform;
    memcpy(entry + sizeof offset, &code.size, sizeof code.size);
    memcpy(bytes + offset, code.bytes, code.size);
    return (struct bytes){bytes, offset + code.size};
}

static struct bytes stripped(void)
{
    return with_binary(gen_find("skl")->cisa_platform, (struct isa_blob){(const uint8_t *)"", 0});
}

/* As Intel's compiler writes it: nothing but the code says that it spills. */
static struct bytes with_spilling_binary(const struct gen_info *gen)
{
    struct error error;
    struct bytes source = stripped();
    struct isa_program *program = isa_program_load(source.data, source.size, &error);
    assert_int_equal(isa_finalize(program, gen, "-forcespills", &error), ISA_BUILD_DONE);
    struct bytes file = with_binary(gen->cisa_platform, *isa_kernel_code(program->kernels, gen));
    isa_program_free(program);
    free(source.data);
    return file;
}

/* Frees `file`. */
static cm_status load(const struct rig *rig, struct bytes file, const char *options, cm_program **program)
{
    cm_status status = cm_program_create(
        rig->device, cm_program_params(.data = file.data, .size = file.size, .options = options), program);
    free(file.data);
    return status;
}

static void assert_copies_field(const struct rig *rig, struct bytes file, const char *options)
{
    uint8_t frame[BYTES], want[BYTES] = {0};
    random_fill(&(uint64_t){1}, frame, sizeof frame);
    for (size_t at = 0; at < BYTES; at += (size_t)2 * WIDTH)
        memcpy(want + at + WIDTH, frame + at, WIDTH);

    cm_program *program;
    cm_kernel *kernel;
    cm_surface *surfaces[2];
    assert_ok(load(rig, file, options, &program));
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
        assert_copies_field(&rig, stripped(), NULL);
        assert_copies_field(&rig, stripped(), "-forcespills");
        const struct gen_info *gen = gen_find(rig_devices[i] + strlen("virtual:"));
        assert_copies_field(&rig, with_spilling_binary(gen), "nojitter");
        rig_close(&rig);
    }
}

static void nojitter_and_a_missing_libigc_each_have_their_status(void **state)
{
    corpus_require();
    cm_program *program;
    struct rig rig = rig_open("virtual:icl", "interp", 1);
    assert_int_equal(load(&rig, stripped(), "nojitter", &program), CM_INVALID_GENX_BINARY);
    setenv("CM_LIBIGC", "libmissing.so", 1);
    assert_int_equal(load(&rig, stripped(), NULL, &program), CM_JITDLL_LOAD_FAILURE);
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
