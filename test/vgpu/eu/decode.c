/* The decoder and the disassembler, against iga64. EU_PROGRAMS names a folder of more programs to compare. */
#include "gen/eu_restrictions.h"
#include "generator.h"
#include "iga.h"
#include "support/corpus.h"
#include "support/folder.h"
#include "support/random.h"
#include "support/test.h"
#include "util/file.h"

#include <glob.h>

/* Returns the number of instructions compared. */
static unsigned compare_with_iga(const struct gen_info *gen, const uint8_t *bytes, size_t size,
                                 const char *name)
{
    FILE *listing = iga_disassemble(gen, bytes, size);
    char want[256], got[256];
    uint32_t offset, expected_offset = 0;
    unsigned count = 0;
    for (; iga_next_line(listing, &offset, want, sizeof(want)); count++) {
        struct eu_inst inst;
        struct error error;
        assert_int_equal(offset, expected_offset);
        if (!eu_decode(gen, bytes, size, offset, &inst, &error) && strcmp(want, "illegal") != 0)
            fail_msg("%s on %s at %u: %s: %s", name, gen->name, offset, want, error.text);
        eu_format(gen, &inst, got, sizeof(got));
        if (strcmp(want, got) != 0)
            fail_msg("%s on %s at %u:\niga64: %s\nours:  %s", name, gen->name, offset, want, got);
        expected_offset += inst.size;
    }
    assert_int_equal(expected_offset, size);
    fclose(listing);
    return count;
}

static unsigned compare_program(const struct isa_program *program, const struct gen_info *gen)
{
    unsigned count = 0;
    for (const struct isa_kernel *kernel = program->kernels;
         kernel < program->kernels + program->kernel_count; kernel++) {
        const struct isa_blob *code = isa_kernel_code(kernel, gen);
        if (code)
            count += compare_with_iga(gen, code->bytes, code->size, kernel->name);
    }
    return count;
}

static void the_corpus_agrees_with_iga(void **state)
{
    const struct gen_info *gen;
    for (unsigned i = 0; (gen = gen_at(i)); i++) {
        unsigned count = 0;
        for (unsigned j = 0; corpus_at(j); j++)
            count += compare_program(corpus_at(j), gen);
        print_message("%s: %u instructions\n", gen->name, count);
        assert_true(count > 30000);
    }
}

static void other_programs_agree_with_iga(void **state)
{
    char pattern[4096];
    glob_t paths;
    snprintf(pattern, sizeof(pattern), "%s/*", getenv("EU_PROGRAMS"));
    assert_int_equal(glob(pattern, 0, NULL, &paths), 0);
    unsigned count = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        struct file file;
        struct error error;
        assert_true(file_load(paths.gl_pathv[i], SIZE_MAX / 2, &file, &error));
        struct isa_program *program = isa_program_load(file.bytes, file.size, &error);
        for (unsigned j = 0; program && gen_at(j); j++)
            count += compare_program(program, gen_at(j));
        isa_program_free(program);
        file_release(&file);
    }
    print_message("%u instructions in %zu files\n", count, paths.gl_pathc);
    assert_true(count > 0);
    globfree(&paths);
}

/* iga64 numbers these differently from one generation or type to the next. */
static bool is_rare(int offset)
{
    return offset >= EU_NOTIFICATIONS || (offset >= EU_MME && offset < EU_ACC_CHANNELS);
}

/* iga64 has no syntax for swizzles and writemasks. */
static bool is_printable(const struct eu_inst *inst)
{
    const struct eu_operand *operands[] = {&inst->dst, &inst->src[0], &inst->src[1], &inst->src[2]};
    for (size_t i = 0; i < ARRAY_SIZE(operands); i++)
        if (operands[i]->swizzle != EU_SWIZZLE_NONE || is_rare(operands[i]->offset))
            return false;
    return eu_ops[inst->op].traits & EU_ON_ANY && inst->writemask == EU_WRITEMASK_ALL &&
           (!inst->align16 || inst->source_count == 3);
}

/* The corpus uses only some entries of the compaction tables. */
static void random_compacted_instructions_agree_with_iga(void **state)
{
    static const enum eu_op ops[] = {EU_OP_MOV, EU_OP_ADD, EU_OP_MAD};
    static struct code code;
    uint64_t random = 1;
    for (unsigned i = 0; (code.gen = gen_at(i)); i++) {
        for (code.size = 0; code.size < 32 << 10;) {
            const struct eu_op_info *op = &eu_ops[ops[random_below(&random, ARRAY_SIZE(ops))]];
            bool gen12 = code.gen->ver >= 12;
            uint64_t reserved = gen12 ? 0 : op->sources == 3 ? 0x4FF80000 : 1 << 28;
            uint64_t hints = gen12 ? 0xFF80 : 0x80;
            uint64_t bits = (random_next(&random) & ~(reserved | hints | EU_OPCODE_MASK)) |
                            1 << EU_COMPACTED_BIT | (gen12 ? op->gen12_code : op->code);
            memcpy(code.bytes + code.size, &bits, sizeof(bits));
            struct eu_inst inst;
            struct error error;
            if (eu_decode(code.gen, code.bytes, sizeof(code.bytes), code.size, &inst, &error) &&
                is_printable(&inst))
                code.size += sizeof(bits);
        }
        compare_with_iga(code.gen, code.bytes, code.size, "random bits");
    }
}

static void forms_that_the_corpus_lacks_agree_with_iga(void **state)
{
    static const struct {
        unsigned first_ver, last_ver;
        const char *text;
    } rows[] = {
        {8, 12,
         "A: (f0.0) if (16|M0) B C\n else (16|M0) C C\n B: (~f1.1.any8h) break (8|M8) C D\n cont (32|M0) C "
         "D\n"
         "C: endif (16|M0) D\n D: (f0.1) while (16|M0) A\n halt (16|M0) E E\n goto.b (16|M0) E A\n"
         "brd (16|M0) E\n brc (16|M0) E E\n E: join (16|M0) F\n F: call (16|M0) r3.2 A\n call (8|M0) r3.0 "
         "r4.1\n"
         "calla (8|M0) r3.0 B\n ret (16|M0) r3.4\n (W) jmpi r3.1\n (W&f0.0.allv) jmpi A\n nop"},
        {8, 12,
         "and (8|M24) r[a0.2,-4]<1>:d ~r[a0.1,510]<1,0>:d r[a0.15,-512]<8;4,2>:d\n"
         "mov (1|M0) f1.0<1>:ud ce0.0<0;1,0>:ud\n mov (2|M0) r1.0<1>:ud tm0.0<2;2,1>:ud\n"
         "add (1|M0) ip<1>:ud ip<0;1,0>:ud 32:w\n mov (4|M4) (sat)r1.0<2>:f 0x30201000:vf\n"
         "add (8|M0) (ov)f1.0 acc1.0<1>:d sr0.2<0;1,0>:d -(abs)r1.0<8;8,1>:d\n"
         "math.invm (8|M0) (eo)f0.1 r2.mme1:f r3.nomme:f r4.mme2:f\n math.idiv (8|M0) r2.0<1>:d "
         "r5.0<8;8,1>:d 3:d"},
        {8, 9,
         "mad (1|M0) r2.3<1>:f r3.2<0;0>:f r4.1<0;0>:f r5.5<0>:f\n mad (1|M0) r2.1<1>:df r3.3<0;0>:df "
         "r4.0<0;0>:df r5.2<0>:df\n"
         "mad (16|M0) r2.0<1>:hf r3.2<0;0>:hf r6.0<2;1>:hf r5.0<1>:hf\n mov (4|M0) r1.0<1>:q -5:q\n mov "
         "(4|M0) r1.0<1>:df 0.1:df\n"
         "madm (4|M4) r2.mme0:df r3.nomme:df -r4.mme3:df r5.mme7:df\n pln (8|M0) r2.0<1>:f r3.0<0;1,0>:f "
         "r4.0<8;8,1>:f"},
        {9, 11,
         "sendsc (8|M0) r4:w r2 r3 0x123400CA 0x2000000\n sends (8|M0) r4:ud r2 r3 a0.2 a0.0\n"
         "send (8|M0) r4 r2 0x5678000A 0x02100000\n mad (8|M0) r2.0<1>:f r3.0<0;0>:f r6.3<0;0>:hf r5.0<1>:f"},
        {11, 12,
         "mad (8|M0) acc0.0<1>:d -5:w acc0.0<8;1>:w r4.1<2>:w\n mad (8|M0) r2.4<2>:hf r1.0<4;1>:hf "
         "r3.1<0;0>:hf 1.5:hf\n"
         "movi (8|M0) r1.0<1>:d r[a0.0]<1,0>:d null<0;1,0>:ud\n ror (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud 3:uw"},
        {12, 12,
         "sync.allrd ($1,$12)\n sendc.dc1 (8|M0) r4 r2 r3 a0.2 0x2100000\n send.smpl (8|M0) r4 r2 r3 "
         "0xFEDCB840 0xC2345678"},
    };
    static struct code code;
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        const struct gen_info *gen;
        for (unsigned j = 0; (gen = gen_at(j)); j++) {
            if (gen->ver >= rows[i].first_ver && gen->ver <= rows[i].last_ver) {
                iga_assemble(gen, rows[i].text, &code);
                compare_with_iga(gen, code.bytes, code.size, "assembly");
            }
        }
    }
}

/* Each rule that Mesa's compiler/brw_eu_validate.c quotes for Cherryview and Broxton, broken and kept. */
static void atoms_restrict_64_bits_and_dword_multiplies(void **state)
{
    static const struct {
        const char *text, *cause; /* NULL for one that is allowed */
    } rows[] = {
        {"mul (8) r1:d r2:d r3:d", "a multiplication of dwords needs the same stride"},
        {"mul (8) r1:d r2:d 70000:d", "same stride"},
        {"mul (4) r1<2>:d r2<8;4,2>:d r3<8;4,2>:d", NULL},
        {"mul (4) r1:q r2<2;1,0>:d r3.1<0;1,0>:d", NULL},
        {"mul (1) r1.1:d r2.2<0;1,0>:d r3.5<0;1,0>:d", NULL},
        {"mul (8) r1:d r2:d r3<16;8,2>:uw", NULL},
        {"mul (1) acc0:d r2<0;1,0>:d r3<0;1,0>:d", "architecture register"},
        {"mov (4) r1:df r2<4;4,1>:f", "an operation on 64 bits needs the same stride"},
        {"mov (4) r1:df r2<8;4,2>:f", NULL},
        {"mov (4) r1:d r2<4;4,1>:q", "same stride"},
        {"mov (4) r1<2>:d r2<4;4,1>:q", NULL},
        {"mov (4) r1:df r2.1<8;4,2>:f", "same offset"},
        {"add (2) r1.2:q r2.2<2;2,1>:q r3<2;2,1>:q", "same offset"},
        {"add (4) r1:q r2<4;4,1>:q r3.3<0;1,0>:q", NULL},
        {"mov (4) r1:df r2<0;2,1>:df", "vertical stride"},
        {"mov (4) r1:q r[a0.0]<4;4,1>:q", "indirect"},
        {"mov (4) r[a0.0]<1>:q r1<4;4,1>:q", "indirect"},
        {"mov (1) r1:q a0.0<0;1,0>:ud", "architecture register"},
        {"mac (4) r1:df r2<4;4,1>:df r3<4;4,1>:df", "accumulator"},
        {"mov (4) r1:q r2<4;4,1>:q {NoDDClr}", "NoDDClr"},
        {"cmp (4) (lt)f0.0 null<1>:df r2<4;4,1>:df r3<4;4,1>:df", NULL},
    };
    static const char *const pairs[][2] = {{"skl", "glk"}, {"bdw", "chv"}};
    static struct code code;
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        struct eu_inst inst;
        struct error decoder = {""}, loader = {""};
        const struct gen_info *big = gen_find(pairs[i % 2][0]), *atom = gen_find(pairs[i % 2][1]);
        iga_assemble(big, rows[i].text, &code);
        if (!eu_decode(big, code.bytes, code.size, 0, &inst, &decoder))
            fail_msg("`%s`: %s", rows[i].text, decoder.text);
        if (eu_decode(atom, code.bytes, code.size, 0, &inst, &decoder) != !rows[i].cause ||
            eu_code_keeps_restrictions(atom, code.bytes, code.size, &loader) != !rows[i].cause)
            fail_msg("`%s`: %s", rows[i].text, rows[i].cause ? "it is accepted" : decoder.text);
        if (rows[i].cause) {
            assert_contains(decoder.text, rows[i].cause);
            assert_contains(loader.text, rows[i].cause);
        }
    }
}

static void gemini_lake_has_no_atomics_on_64_bits(void **state)
{
    static struct code code;
    struct eu_inst inst;
    struct error error;
    iga_assemble(gen_find("skl"), "send (8) r4 r2 0xC 0x0414A5FF\n send (8) r4 r2 0xC 0x0424B5FF", &code);
    assert_true(eu_decode(gen_find("glk"), code.bytes, code.size, 0, &inst, &error));
    assert_true(eu_decode(gen_find("skl"), code.bytes, code.size, 16, &inst, &error));
    assert_false(eu_decode(gen_find("glk"), code.bytes, code.size, 16, &inst, &error));
    assert_contains(error.text, "glk has no atomics on 64 bits");
}

static void illegal_instructions_name_their_cause(void **state)
{
    static const struct {
        const char *assembled_for, *decoded_as, *text, *cause;
    } rows[] = {
        {"skl", "skl", "illegal", "skl has no opcode 0x00"},
        {"icl", "skl", "rol (8) r1:ud r2:ud 3:uw", "skl has no opcode 0x0f"},
        {"skl", "icl", "dp4 (8) r1:f r2:f r3:f", "icl has no opcode 0x54"},
        {"skl", "bdw", "sends (8) null r2 r3 0x4A a0.0", "bdw has no `sends`"},
        {"skl", "icl", "mad (8) r1:f r2:f r3:f r4:f {NoCompact}", "icl has no Align16 form"},
        {"icl", "icl", "mov (4) r1:q r2:d", "icl has no 64-bit types"},
        {"tgl", "tgl", "mov (4) r1:f r2:df", "tgl has no 64-bit types"},
        {"tgl", "tgl", "mov (8) r128:f r2:f", "no register r128"},
        {"skl", "skl", "mov (16) r127:f r2:f", "past the last `r` register"},
        {"skl", "skl", "mov (8) f0.0:uw r2:uw", "past the last `f` register"},
        {"skl", "skl", "mov (16) r1:f r2.1<8;8,1>:f", "more than two registers"},
        {"skl", "skl", "mov (16) r1:w r[a0.4]<1,0>:w", "more addresses than a0 has"},
        {"skl", "skl", "and (8) r1:f r2:f r3:f", "operands of these types"},
        {"skl", "skl", "mul (4) r1:q r2:q r3:q", "operands of these types"},
        {"skl", "skl", "add (4) r1:df r2:df r3:f", "does not mix"},
        {"skl", "skl", "mov (8) acc0:ub r2:ub", "holds no 8-bit integers"},
        {"skl", "skl", "mov (1) r1:q f0.0:q", "holds no 64-bit types"},
        {"skl", "skl", "cmp (8) null:d r1:d r2:d", "needs a comparison"},
        {"skl", "skl", "(f0.1) mov (32) r1:w r3:w", "past the end of the flag register"},
        {"skl", "skl", "movi (8) r1:d r2:d", "must be indirect"},
        {"skl", "skl", "movi (16) r1:w r[a0.0]:w", "at most eight lanes"},
        {"skl", "skl", "movi (4) r1.4:d r[a0.0]:d", "aligned destination"},
        {"tgl", "tgl", "movi (8) r1:d r[a0.0,32]<1,0>:d 32:ud", "the only offset"},
        {"skl", "skl", "(f0.0) smov (8) r[a0.0]<1>:d r1:d 0xA6:uw", "a predicate is not implemented"},
        {"skl", "skl", "line (8) r1:f r2.1<0;1,0>:f r3:f", "aligned to 16 bytes"},
        {"skl", "skl", "mov (1) r1:ud sr0.0:ud", "reading sr0.0 is not implemented"},
        {"tgl", "tgl", "mov (2) r1:ud sr0.2<2;2,1>:ud", "reading sr0.3 is not implemented"},
        {"skl", "skl", "mov (1) cr0.1:ud 0x2000:ud", "writing cr0.1 is not implemented"},
        {"skl", "skl", "mov (1) cr0.0:uw 0:uw", "a dword at a time"},
        {"skl", "skl", "mov (1) r1:ud n0.0:ud", "reading n0.0 is not implemented"},
        {"icl", "icl", "mov (1) dbg0.0:ud r1:ud", "writing dbg0.0 is not implemented"},
        {"skl", "skl", "wait n0.1<0;1,0>:ud", "only n0.0"},
        {"skl", "skl", "mul (1) ip:ud r1:ud 2:uw", "can write ip"},
    };
    static struct code code;
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        struct eu_inst inst;
        struct error error;
        iga_assemble(gen_find(rows[i].assembled_for), rows[i].text, &code);
        if (eu_decode(gen_find(rows[i].decoded_as), code.bytes, code.size, 0, &inst, &error))
            fail_msg("`%s` is accepted", rows[i].text);
        assert_contains(error.text, rows[i].cause);
        assert_int_equal(inst.op, EU_OP_ILLEGAL);
    }
}

/* iga64 would assemble that destination as null. */
static void only_a_message_without_a_reply_may_name_an_accumulator(void **state)
{
    static struct code code;
    for (unsigned replies = 0; replies <= 1; replies++) {
        iga_assemble(gen_find("skl"),
                     replies ? "send (8) null r2 0xA 0x02180000" : "send (8) null r2 0xA 0x02080000", &code);
        eu_bits bits;
        memcpy(&bits, code.bytes, sizeof(bits));
        eu_field_set(&bits, eu_encoding_of(code.gen)->send->dst.reg, ARF_ACC0);
        struct eu_inst inst;
        struct error error;
        assert_int_equal(eu_decode(code.gen, (uint8_t *)&bits, sizeof(bits), 0, &inst, &error), !replies);
        assert_int_equal(inst.dst.file, EU_FILE_NULL);
    }
}

/* In a heap, the next kernel follows at once. */
static void a_program_ends_with_its_last_reachable_instruction(void **state)
{
    const struct gen_info *gen = gen_find("skl");
    static struct code code;
    iga_assemble(gen,
                 "(W&f0.0) jmpi LATE\n END: send (8) null r127 0x27 0x02000010 {EOT}\n illegal\n"
                 "LATE: (W) jmpi END\n mov (8) r1:d 0:d\n",
                 &code);
    struct eu_program program;
    struct error error;
    assert_true(eu_program_decode(gen, code.bytes, code.size, &program, &error));
    assert_int_equal(program.count, 4);
    assert_int_equal(program.insts[2].op, EU_OP_ILLEGAL);
    assert_int_equal(eu_program_find(&program, program.insts[0].jip), 3);
    assert_int_equal(eu_program_find(&program, program.insts[1].offset + 8), -1);
    eu_program_finish(&program);
    assert_false(eu_program_decode(gen, code.bytes, 7, &program, &error));
}

static void a_program_past_the_limit_is_refused(void **state)
{
    size_t size = EU_MAX_CODE_BYTES + 32;
    uint8_t *nops = calloc(1, size);
    assert_non_null(nops);
    for (size_t offset = 0; offset < size; offset += 16)
        nops[offset] = eu_ops[EU_OP_NOP].code;
    struct eu_program program;
    struct error error;
    assert_false(eu_program_decode(gen_find("skl"), nops, size, &program, &error));
    assert_contains(error.text, "longer than the limit");
    free(nops);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_corpus_agrees_with_iga),
        cmocka_unit_test(random_compacted_instructions_agree_with_iga),
        cmocka_unit_test(forms_that_the_corpus_lacks_agree_with_iga),
        cmocka_unit_test(atoms_restrict_64_bits_and_dword_multiplies),
        cmocka_unit_test(gemini_lake_has_no_atomics_on_64_bits),
        cmocka_unit_test(illegal_instructions_name_their_cause),
        cmocka_unit_test(only_a_message_without_a_reply_may_name_an_accumulator),
        cmocka_unit_test(a_program_ends_with_its_last_reachable_instruction),
        cmocka_unit_test(a_program_past_the_limit_is_refused),
    };
    const struct CMUnitTest others[] = {cmocka_unit_test(other_programs_agree_with_iga)};
    if (getenv("EU_PROGRAMS"))
        return cmocka_run_group_tests(others, folder_enter, folder_leave);
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
