#include "isa_loader/finalize.h"
#include "gen/eu_restrictions.h"
#include "support/corpus.h"
#include "support/folder.h"
#include "support/test.h"

#include <sys/resource.h>

/* A program of Gen9's, which therefore lacks code for the others. */
static struct isa_program *load(const char *kernel, bool corrupt)
{
    const struct isa_program *shipped = corpus_find(kernel, gen_find("skl"));
    uint8_t *bytes = memcpy(test_malloc(shipped->size), shipped->bytes, shipped->size);
    /* The vISA ends where the binary begins. */
    if (corrupt)
        memset(bytes + (shipped->kernels[0].binaries[0].code.bytes - shipped->bytes) - 400, 0xee, 400);
    struct error error;
    struct isa_program *program = isa_program_load(bytes, shipped->size, &error);
    test_free(bytes);
    assert_non_null(program);
    return program;
}

static void every_kernel_gets_code_for_every_platform(void **state)
{
    struct error error;
    struct isa_program *program = load("HistogramSLMFrame", false);
    const uint8_t *shipped = isa_kernel_code(&program->kernels[0], gen_find("skl"))->bytes;
    const struct gen_info *gen;
    for (unsigned i = 0; (gen = gen_platform_at(i)); i++) {
        assert_int_equal(isa_finalize(program, gen, NULL, &error), ISA_BUILD_DONE);
        assert_true(isa_program_require(program, gen, &error));
        const struct isa_blob *code = isa_kernel_code(&program->kernels[0], gen);
        assert_true(eu_code_keeps_restrictions(gen, code->bytes, code->size, &error));
    }
    assert_ptr_equal(isa_kernel_code(&program->kernels[0], gen_find("skl"))->bytes, shipped);
    assert_int_equal(program->kernels[0].scratch_bytes, 0);
    isa_program_free(program);
}

static void a_kernel_that_spills_gets_scratch_memory(void **state)
{
    struct error error;
    struct isa_program *program = load("MbCopyFieLd", false);
    assert_int_equal(isa_finalize(program, gen_find("bdw"), "-forcespills", &error), ISA_BUILD_DONE);
    assert_true(program->kernels[0].scratch_bytes > 0);
    isa_program_free(program);
}

static void assert_refused(bool corrupt, const char *options, enum isa_build_status status, const char *words)
{
    struct error error;
    struct isa_program *program = load("MbCopyFieLd", corrupt);
    assert_int_equal(isa_finalize(program, gen_find("tgl"), options, &error), status);
    assert_contains(error.text, "no binary for platform tgl, only for skl");
    assert_contains(error.text, words);
    assert_null(isa_kernel_code(&program->kernels[0], gen_find("tgl")));
    isa_program_free(program);
}

static void corrupt_visa_and_unknown_options_are_errors(void **state)
{
    assert_refused(true, NULL, ISA_BUILD_FAILED, "finalizer");
    assert_refused(false, "-nonsense", ISA_BUILD_FAILED, "-nonsense");
}

static void a_missing_libigc_is_named(void **state)
{
    corpus_at(0);
    setenv("CM_LIBIGC", "libmissing.so", 1);
    assert_refused(false, NULL, ISA_BUILD_NO_COMPILER,
                   "correct or unset CM_LIBIGC (there is no libmissing.so)");
    unsetenv("CM_LIBIGC");
}

static long finalize_and_count_faults_of_children(void)
{
    struct error error;
    struct isa_program *program = load("MbCopyFieLd", false);
    assert_int_equal(isa_finalize(program, gen_find("icl"), NULL, &error), ISA_BUILD_DONE);
    isa_program_free(program);
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_minflt;
}

static void the_second_time_no_helper_runs(void **state)
{
    long after_first = finalize_and_count_faults_of_children();
    assert_true(after_first > 0);
    assert_int_equal(finalize_and_count_faults_of_children(), after_first);
}

static int use_own_cache(void **state)
{
    return folder_enter(state) || setenv("CM_CACHE_DIR", folder_path, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_gets_code_for_every_platform),
        cmocka_unit_test(a_kernel_that_spills_gets_scratch_memory),
        cmocka_unit_test(corrupt_visa_and_unknown_options_are_errors),
        cmocka_unit_test(a_missing_libigc_is_named),
        cmocka_unit_test(the_second_time_no_helper_runs),
    };
    return cmocka_run_group_tests(tests, use_own_cache, folder_leave);
}
