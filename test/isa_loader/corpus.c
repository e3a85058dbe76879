/* The loader on Intel's programs. */
#include "support/corpus.h"
#include "isa_loader/cisa.h"
#include "support/random.h"
#include "support/test.h"

#include <errno.h>
#include <stdlib.h>

static const struct isa_kernel *skl_kernel(const char *name)
{
    const struct isa_program *program = corpus_find(name, gen_find("skl"));
    assert_non_null(program);
    return isa_program_find_kernel(program, name);
}

static void all_34_programs_load(void **state)
{
    unsigned count = 0, skl_kernels = 0;
    for (const struct isa_program *program; (program = corpus_at(count)); count++) {
        assert_int_equal(CISA_VERSION(program->version_major, program->version_minor), CISA_VERSION(3, 6));
        for (uint32_t i = 0; i < program->kernel_count; i++) {
            bool skl = isa_kernel_code(&program->kernels[i], gen_find("skl"));
            assert_int_equal(program->kernels[i].binary_count, 1);
            skl_kernels += skl;
        }
    }
    assert_int_equal(count, 34);
    assert_int_equal(skl_kernels, 39);
}

static void the_histogram_has_implicit_inputs_and_local_memory(void **state)
{
    const struct isa_kernel *kernel = skl_kernel("HistogramSLMFrame");
    assert_int_equal(kernel->arg_count, 6);
    assert_int_equal(kernel->args[1].kind, ISA_ARG_SURFACE);
    assert_int_equal(kernel->args[2].kind, ISA_ARG_VALUE);
    assert_int_equal(isa_kernel_find_field(kernel, ISA_FIELD_GROUP_SIZE)->offset, 76);
    assert_int_equal(isa_kernel_find_field(kernel, ISA_FIELD_GROUP_COUNT)->offset, 64);
    assert_int_equal(isa_kernel_find_field(kernel, ISA_FIELD_LOCAL_ID)->offset, 96);
    assert_int_equal(kernel->payload_end, 128);
    assert_int_equal(kernel->slm_bytes, 4096);
    assert_true(kernel->uses_barrier);
}

static void a_missing_platform_is_named(void **state)
{
    struct error error;
    const struct isa_program *program = corpus_find("MbCopyFieLd", gen_find("skl"));
    assert_true(isa_program_require(program, gen_find("skl"), &error));
    assert_false(isa_program_require(program, gen_find("tgl"), &error));
    assert_contains(error.text, "no binary for platform tgl, only for skl");
}

static void every_truncation_is_refused(void **state)
{
    const struct isa_program *whole = corpus_find("MbCopyFieLd", gen_find("skl"));
    for (size_t size = 4; size < whole->size; size++) {
        struct error error;
        assert_null(isa_program_load(whole->bytes, size, &error));
        assert_int_equal(errno, EINVAL);
        assert_contains(error.text, "truncated");
    }
}

static void damage_never_leads_outside_the_file_or_the_registers(void **state)
{
    const struct isa_program *whole = corpus_find("MbCopyFieLd", gen_find("skl"));
    uint8_t *bytes = test_malloc(whole->size);
    uint64_t seed = 1;
    unsigned refused = 0;
    for (int round = 0; round < 5000; round++) {
        memcpy(bytes, whole->bytes, whole->size);
        for (int i = 0; i < 3; i++)
            bytes[random_below(&seed, i ? (uint32_t)whole->size : 2000)] = (uint8_t)random_next(&seed);
        struct error error;
        struct isa_program *program = isa_program_load(bytes, whole->size, &error);
        refused += !program;
        const struct isa_kernel *kernel = program ? program->kernels : &(struct isa_kernel){0};
        for (uint32_t i = 0; i < kernel->field_count; i++)
            assert_in_range(kernel->fields[i].offset + kernel->fields[i].size, 33, ISA_REGISTER_FILE_BYTES);
        for (uint32_t i = 0; i < kernel->binary_count; i++)
            assert_true(kernel->binaries[i].code.bytes + kernel->binaries[i].code.size <=
                        program->bytes + program->size);
        isa_program_free(program);
    }
    assert_in_range(refused, 500, 4999);
    test_free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_34_programs_load),
        cmocka_unit_test(the_histogram_has_implicit_inputs_and_local_memory),
        cmocka_unit_test(a_missing_platform_is_named),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(damage_never_leads_outside_the_file_or_the_registers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
