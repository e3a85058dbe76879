#include "isa_loader/program.h"
#include "support/opencl.h"

#include "util/file.h"

static struct file source;
static struct bytes binary;
static struct isa_program *program;
static struct error error;

static int load(void **state)
{
    if (!file_load(SOURCE_PATH, ISA_MAX_SOURCE_BYTES, &source, &error))
        return -1;
    char *text = strndup((const char *)source.bytes, source.size);
    binary = opencl_build(text, "skl", NULL);
    free(text);
    program = isa_program_load(binary.data, binary.size, &error);
    if (!program)
        fail_msg("%s", error.text);
    return 0;
}

static int release(void **state)
{
    isa_program_free(program);
    free(binary.data);
    file_release(&source);
    return 0;
}

static const struct isa_field *field_of(const struct isa_kernel *kernel, enum isa_field_kind kind, int arg)
{
    for (uint32_t i = 0; i < kernel->field_count; i++)
        if (kernel->fields[i].kind == kind && kernel->fields[i].arg == arg)
            return &kernel->fields[i];
    return NULL;
}

static void the_kernels_are_those_of_the_source(void **state)
{
    const char *const names[] = {"arguments", "images", "stack"};
    assert_int_equal(program->format, ISA_FORMAT_ZEBIN);
    assert_int_equal(program->kernel_count, ARRAY_SIZE(names));
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        assert_string_equal(program->kernels[i].name, names[i]);
}

static void arguments_have_their_declared_names_kinds_and_sizes(void **state)
{
    const struct isa_arg expected[] = {
        {"out", "int*", ISA_ARG_BUFFER, ISA_ACCESS_READ_WRITE},
        {"r", "record", ISA_ARG_VALUE, .size = 20},
        {"unused", "char", ISA_ARG_VALUE, .size = 1},
        {"first", "int*", ISA_ARG_LOCAL},
        {"second", "float4*", ISA_ARG_LOCAL},
        {"in", "int*", ISA_ARG_BUFFER, ISA_ACCESS_READ},
    };
    const struct isa_kernel *kernel = isa_program_find_kernel(program, "arguments");
    assert_int_equal(kernel->arg_count, ARRAY_SIZE(expected));
    for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
        assert_string_equal(kernel->args[i].name, expected[i].name);
        assert_string_equal(kernel->args[i].type_name, expected[i].type_name);
        assert_int_equal(kernel->args[i].kind, expected[i].kind);
        assert_int_equal(kernel->args[i].access, expected[i].access);
        assert_int_equal(kernel->args[i].size, expected[i].size);
    }
    assert_int_equal(kernel->args[4].local_alignment, 16);
    assert_in_range(kernel->args[0].fixed_index, 0, 1);
    assert_int_not_equal(kernel->args[5].fixed_index, kernel->args[0].fixed_index);
    assert_in_range(kernel->slm_bytes, 400, 512);
    assert_true(kernel->uses_barrier);
}

static void the_payload_follows_the_local_ids(void **state)
{
    const struct isa_kernel *kernel = isa_program_find_kernel(program, "arguments");
    assert_int_equal(kernel->payload_start, kernel->simd_size == 32 ? 7 * 32 : 4 * 32);
    assert_int_equal(field_of(kernel, ISA_FIELD_GLOBAL_OFFSET, ISA_NO_INDEX)->offset, kernel->payload_start);
    assert_non_null(field_of(kernel, ISA_FIELD_VALUE, 1));
    assert_non_null(field_of(kernel, ISA_FIELD_LOCAL_OFFSET, 4));
    assert_non_null(field_of(kernel, ISA_FIELD_BUFFER_ADDRESS, 5));

    kernel = isa_program_find_kernel(program, "images");
    assert_int_equal(kernel->local_id_bytes, 0);
    assert_int_equal(kernel->payload_start, 2 * 32);
}

static void images_and_samplers_are_described(void **state)
{
    const struct isa_kernel *kernel = isa_program_find_kernel(program, "images");
    assert_int_equal(kernel->simd_size, 16);
    assert_memory_equal(kernel->required_group_size, ((uint32_t[]){8, 2, 1}), 12);
    assert_true(kernel->args[0].kind == ISA_ARG_IMAGE && kernel->args[0].access == ISA_ACCESS_READ);
    assert_true(kernel->args[1].kind == ISA_ARG_IMAGE && kernel->args[1].access == ISA_ACCESS_WRITE);
    assert_int_equal(kernel->args[2].kind, ISA_ARG_SAMPLER);
    assert_non_null(field_of(kernel, ISA_FIELD_IMAGE_WIDTH, 0));
    assert_int_equal(kernel->sampler_count, 1);
    assert_int_equal(kernel->samplers[0].index + (uint32_t)kernel->args[2].fixed_index, 1);
    assert_true(kernel->samplers[0].address_mode == ISA_ADDRESS_MIRROR && kernel->samplers[0].linear &&
                kernel->samplers[0].normalized);
}

static const void *target_of(const struct isa_relocation *relocation)
{
    return program->segments[relocation->segment].contents.bytes + relocation->addend;
}

static void relocations_lead_to_the_programs_data(void **state)
{
    const struct isa_blob *constants = &program->segments[0].contents;
    assert_int_equal(program->segments[0].kind, ISA_SEGMENT_CONSTANT);
    assert_int_equal(constants->relocation_count, 2);
    assert_memory_equal(target_of(&constants->relocations[0]), &(int){22}, 4);
    assert_memory_equal(target_of(&constants->relocations[1]), &(int){44}, 4);

    const struct isa_kernel *kernel = isa_program_find_kernel(program, "stack");
    const struct isa_blob *code = isa_kernel_code(kernel, gen_find("skl"));
    assert_int_equal(code->relocation_count, 1);
    assert_string_equal(target_of(code->relocations), "f = %d\n");
    assert_non_null(field_of(kernel, ISA_FIELD_PRINTF_ADDRESS, ISA_NO_INDEX));
    assert_true(kernel->private_bytes && kernel->scratch_bytes);
}

static void a_binary_serves_only_its_own_platform(void **state)
{
    for (unsigned i = 0; gen_at(i); i++) {
        struct bytes other =
            opencl_build("kernel void k(global int *out) { *out = 1; }", gen_at(i)->name, NULL);
        struct isa_program *loaded = isa_program_load(other.data, other.size, &error);
        for (unsigned j = 0; gen_at(j); j++)
            assert_int_equal(isa_program_require(loaded, gen_at(j), &error), i == j);
        assert_contains(error.text, gen_at(i)->name);
        isa_program_free(loaded);
        free(other.data);
    }
}

typedef bool program_check(const struct isa_program *, const struct gen_info *, struct error *);

static bool passes(program_check *check, const char *text, const char *built_for, const char *device)
{
    struct bytes other = opencl_build(text, built_for, NULL);
    struct isa_program *loaded = isa_program_load(other.data, other.size, &error);
    assert_non_null(loaded);
    bool passed = check(loaded, gen_find(device), &error);
    isa_program_free(loaded);
    free(other.data);
    return passed;
}

static bool serves(const char *text, const char *built_for, const char *device)
{
    return passes(isa_program_require, text, built_for, device);
}

static bool suits(const char *text, const char *built_for, const char *variant)
{
    assert_true(serves(text, built_for, variant));
    return passes(isa_program_has_workarounds, text, built_for, variant);
}

static void a_variant_loads_its_platforms_zebins_and_knows_what_they_lack(void **state)
{
    const char *plain = "kernel void k(global int *out) { *out = 1; }";
    const char *waits = "kernel void k(global int *a) { a[get_local_id(0)] = 1; barrier(2); *a += a[1]; }";
    assert_true(suits(plain, "dg1", "tgl") && suits(plain, "dg1", "rkl") && suits(plain, "rkl", "adl-s"));
    assert_false(suits(plain, "tgl", "rkl") || suits(plain, "tgl", "adl-s") || suits(plain, "rkl", "dg1"));
    assert_contains(error.text, "compiled for rkl, without the workarounds for dg1");
    assert_true(suits(plain, "glk", "bxt") && suits(waits, "bxt", "bxt-2x6"));
    assert_false(suits(waits, "glk", "bxt"));
}

static void atomics_on_64_bits_need_a_big_core(void **state)
{
    const char *text = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
                       "kernel void k(global long *out) { atom_inc(out); }";
    assert_true(serves(text, "skl", "skl") && serves(text, "icl", "icl"));
    assert_false(serves(text, "skl", "glk"));
    assert_false(serves(text, "icl", "ehl"));
    assert_contains(error.text, "ehl has no atomics on 64 bits");
}

static void expect_refusal(const void *old, const void *new, size_t size, const char *message)
{
    uint8_t *copy = memcpy(malloc(binary.size), binary.data, binary.size);
    uint8_t *place = memmem(copy, binary.size, old, size);
    assert_non_null(place);
    memcpy(place, new, size);
    if (isa_program_load(copy, binary.size, &error))
        fail_msg("it loads, in place of saying: %s", message);
    assert_contains(error.text, message);
    free(copy);
}

#define EXPECT_REFUSAL(old, new, message) expect_refusal(old, new, sizeof(old) - 1, message)

static void damage_is_refused_with_its_cause(void **state)
{
    EXPECT_REFUSAL("\1\0\xCD\0", "\1\0\x3E\0", "not for an Intel GPU");
    EXPECT_REFUSAL("\1\0\xCD\0", "\4\xFF\0\0", "--format zebin");
    EXPECT_REFUSAL("IntelGT\0\x12\0", "IntelGT\0\xF6\4", "not supported (product 1270)");
    EXPECT_REFUSAL(".ze_info", ".ze_inf0", "no .ze_info");
    EXPECT_REFUSAL(".text.images", ".text.imagez", "kernel images has no code");
    EXPECT_REFUSAL(".data.const.string", ".data.const.strong", "is no variable of the program");
    EXPECT_REFUSAL("'1.", "'2.", "only 1.x");
    EXPECT_REFUSAL("kernels:\n", "kernels:[", ".ze_info: line");
    EXPECT_REFUSAL("name:            images", "name:            stack ", "two kernels are called stack");
    EXPECT_REFUSAL("name:            images", "name:         &a images", "aliases");
    EXPECT_REFUSAL("simd_size:       16", "simd_size:       17", "simd_size is 17");
    EXPECT_REFUSAL("grf_count:       128", "grf_count:       256", "not a number from 0 to 128");
    EXPECT_REFUSAL("offset:          0", "offset:       4090", "beyond the register file");
    EXPECT_REFUSAL("global_id_offset", "global_id_offal ", "\"global_id_offal\" is not implemented");
    EXPECT_REFUSAL("arg_type:        image_width", "arg_type:        global_base", "global_base has 4 bytes");
    EXPECT_REFUSAL("size:            12", "size:            10", "has 10 bytes, which would cut its value");
    EXPECT_REFUSAL("bti_value:       0", "bti_value:     254", "bti_value");
}

static void every_truncation_is_refused(void **state)
{
    for (size_t size = 0; size < binary.size; size++)
        assert_null(isa_program_load(binary.data, size, &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kernels_are_those_of_the_source),
        cmocka_unit_test(arguments_have_their_declared_names_kinds_and_sizes),
        cmocka_unit_test(the_payload_follows_the_local_ids),
        cmocka_unit_test(images_and_samplers_are_described),
        cmocka_unit_test(relocations_lead_to_the_programs_data),
        cmocka_unit_test(a_binary_serves_only_its_own_platform),
        cmocka_unit_test(a_variant_loads_its_platforms_zebins_and_knows_what_they_lack),
        cmocka_unit_test(atomics_on_64_bits_need_a_big_core),
        cmocka_unit_test(damage_is_refused_with_its_cause),
        cmocka_unit_test(every_truncation_is_refused),

    };
    return cmocka_run_group_tests(tests, load, release);
}
