/* The versions and the malformed inputs that Intel's programs do not show. */
#include "isa_loader/cisa_bundle.h"
#include "support/cisa_writer.h"
#include "support/test.h"

#include <stdlib.h>

static const struct cisa_kernel sample = {
    .name = "fill",
    .inputs = {{CISA_INPUT_VALUE, 40, 1}, {CISA_INPUT_LOCAL_ID, 64, 12}, {CISA_INPUT_SURFACE, 32, 8}},
    .binaries = {{5, "skylake", 7}, {12, "tiger lake", 10}},
    .slm_size = 3,
    .no_barrier = true,
};

static struct isa_program *load(unsigned major, unsigned minor, const struct cisa_kernel *kernel,
                                struct error *error)
{
    size_t size;
    uint8_t *bytes = cisa_write(major, minor, kernel, 1, &size);
    struct isa_program *program = isa_program_load(bytes, size, error);
    free(bytes);
    return program;
}

static void versions_3_0_to_4_1_load(void **state)
{
    for (unsigned version = 30; version <= 41; version++) {
        struct error error;
        struct isa_program *program = load(version / 10, version % 10, &sample, &error);
        assert_non_null(program);
        const struct isa_kernel *kernel = isa_program_find_kernel(program, "fill");
        assert_int_equal(kernel->arg_count, 2);
        assert_int_equal(kernel->args[1].size, 8);
        assert_int_equal(kernel->fields[2].kind, ISA_FIELD_BINDING_INDEX);
        assert_int_equal(kernel->fields[2].arg, 1);
        assert_int_equal(kernel->payload_end, 96);
        assert_int_equal(kernel->slm_bytes, version <= 31 ? 16384 : 4096);
        assert_false(kernel->uses_barrier);
        assert_memory_equal(isa_kernel_code(kernel, gen_find("tgl"))->bytes, "tiger lake", 10);
        isa_program_free(program);
    }
}

static void other_versions_are_refused(void **state)
{
    struct error error;
    assert_null(load(2, 9, &sample, &error));
    assert_contains(error.text, "version 2.9");
    assert_null(load(4, 2, &sample, &error));
    assert_contains(error.text, "version 4.2");
}

static void bad_inputs_are_named(void **state)
{
    static const struct {
        struct cisa_input input;
        const char *message;
    } cases[] = {
        {{CISA_INPUT_VALUE, 28, 4}, "kernel k: input 0: its 4 bytes at offset 28"},
        {{CISA_INPUT_VALUE, 4094, 4}, "offset 4094"},
        {{CISA_INPUT_SURFACE, 32, 3}, "whole number of indexes"},
        {{CISA_INPUT_GROUP_SIZE, 32, 16}, "too many"},
        {{0x48, 32, 4}, "0x48"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct error error;
        assert_null(load(3, 6, &(struct cisa_kernel){"k", {cases[i].input}}, &error));
        assert_contains(error.text, cases[i].message);
    }
}

static void inputs_after_a_pseudo_input_are_ignored(void **state)
{
    struct error error;
    const struct cisa_kernel kernel = {"k", {{CISA_INPUT_VALUE, 32, 4}, {0x80, 0, 4}, {0, 9000, 4}}};
    struct isa_program *program = load(3, 6, &kernel, &error);
    assert_int_equal(program->kernels[0].field_count, 1);
    assert_false(isa_program_require(program, gen_find("skl"), &error));
    assert_contains(error.text, "only vISA");
    isa_program_free(program);
}

static void a_program_is_found_behind_false_magic(void **state)
{
    uint8_t file[512] = "CISACISA\3\6\1";
    size_t size, offset = 0, length;
    uint8_t *bytes = cisa_write(4, 1, &sample, 1, &size);
    memcpy(file + 33, bytes, size);
    free(bytes);
    assert_true(cisa_find(file, sizeof file, &offset, &length));
    assert_int_equal(offset, 33);
    assert_int_equal(length, size);
    assert_false(cisa_find(file, 33 + size - 1, &offset, &length));
}

static void add_to_field(uint8_t *field, uint32_t amount)
{
    uint32_t value;
    memcpy(&value, field, sizeof value);
    value += amount;
    memcpy(field, &value, sizeof value);
}

static void a_body_whose_visa_was_cut_out_keeps_its_old_sizes(void **state)
{
    enum { BODY_SIZE_AT = 17, INPUTS_AT = 21, SAMPLE_INPUT_BYTES = 4 + 3 * 9 };
    /* The stale end lies in the first binary, or past the end of the file. */
    static const uint32_t cut_sizes[] = {3, 100000};
    for (unsigned i = 0; i < 2 * ARRAY_SIZE(cut_sizes); i++) {
        size_t size, offset = 0, length;
        uint8_t *bytes = cisa_write(3, 6, (struct cisa_kernel[]){sample, sample}, 2, &size);
        uint32_t inputs_at;
        memcpy(&inputs_at, bytes + INPUTS_AT, sizeof inputs_at);
        uint8_t *visa_size_and_start = bytes + inputs_at + SAMPLE_INPUT_BYTES;
        add_to_field(bytes + BODY_SIZE_AT, cut_sizes[i / 2]);
        add_to_field(visa_size_and_start, cut_sizes[i / 2]);
        if (i % 2)
            memset(visa_size_and_start, 0, 8);

        struct error error;
        struct isa_program *program = isa_program_load(bytes, size, &error);
        assert_non_null(program);
        assert_false(program->kernels[0].has_visa);
        assert_int_equal(program->kernels[0].slm_bytes, 4096);
        assert_memory_equal(isa_kernel_code(program->kernels, gen_find("skl"))->bytes, "skylake", 7);
        isa_program_free(program);
        assert_true(cisa_find(bytes, size, &offset, &length));
        assert_int_equal(length, size);
        assert_null(isa_program_load(bytes, size - 1, &error));
        assert_contains(error.text, "truncated");
        free(bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_3_0_to_4_1_load),
        cmocka_unit_test(other_versions_are_refused),
        cmocka_unit_test(bad_inputs_are_named),
        cmocka_unit_test(inputs_after_a_pseudo_input_are_ignored),
        cmocka_unit_test(a_program_is_found_behind_false_magic),
        cmocka_unit_test(a_body_whose_visa_was_cut_out_keeps_its_old_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
