/* Decodes a whole kernel. An interface descriptor gives only a kernel's entry point, and other kernels or
 * data may follow it in the instruction heap. So the end is found by a linear sweep, which stops once it is
 * past every branch target seen and the last instruction cannot fall through. */
#include "util/array.h"
#include "vgpu/eu/decoder.h"
#include "vgpu/eu/execution_rules.h"

#include <stdlib.h>
#include <string.h>

enum { LINK_PADDING_BYTES = 128 };

/* Whether the next instruction can run without a branch to it. */
static bool falls_through(const struct eu_inst *inst, const struct eu_branch *branch)
{
    if (inst->op == EU_OP_ILLEGAL || inst->send.end_of_thread)
        return false;
    if (inst->predicate != EU_PREDICATE_NONE || branch->links || branch->inverted)
        return true;
    return branch->kind != EU_BRANCH_UNIFORM && branch->kind != EU_BRANCH_RETURN;
}

static bool append(struct eu_program *program, size_t *capacity, const struct eu_inst *inst)
{
    if (!ARRAY_RESERVE(program->insts, *capacity, program->count + (size_t)1))
        return false;
    program->insts[program->count++] = *inst;
    program->size_bytes += inst->size;
    return true;
}

/* Intel's media driver links a kernel from fragments that each end in this padding, and runs through it:
 * without an exception handler, the hardware skips `illegal`. Any other stays a fault, for it is far more
 * likely a mistake. */
static bool is_link_padding(const uint8_t *code, size_t limit, size_t offset)
{
    static const uint8_t zeros[LINK_PADDING_BYTES];
    return offset + sizeof(zeros) < limit && !memcmp(code + offset, zeros, sizeof(zeros)) &&
           code[offset + sizeof(zeros)];
}

static bool decode_reachable(struct eu_program *program, const uint8_t *code, size_t limit,
                             struct error *error)
{
    size_t capacity = 0;
    int64_t furthest = 0;
    /* A computed jump may go anywhere, so after one the code ends only where nothing can be decoded. */
    bool open_ended = false;

    while (program->size_bytes <= furthest && program->size_bytes + (size_t)8 <= limit) {
        if (program->size_bytes >= EU_MAX_CODE_BYTES)
            return error_set(error, "the kernel is longer than the limit of %d bytes", EU_MAX_CODE_BYTES);
        struct eu_inst inst;
        struct error reported_when_run;
        bool legal = eu_decode(program->gen, code, limit, program->size_bytes, &inst, &reported_when_run);
        if (!legal && is_link_padding(code, limit, inst.offset)) {
            inst.op = EU_OP_NOP;
            inst.size = LINK_PADDING_BYTES;
            legal = true;
        }
        if (inst.offset + (size_t)inst.size > limit)
            break;
        /* The engines know only general registers and null as a message's destination. */
        if (eu_has_unused_destination(&inst)) {
            inst.dst.file = EU_FILE_NULL;
            inst.dst.offset = 0;
        }
        if (!append(program, &capacity, &inst))
            return error_set(error, "out of memory for the kernel's instructions");

        struct eu_branch branch = eu_branch_of(&inst);
        open_ended |= branch.distance && inst.op != EU_OP_RET;
        if (falls_through(&inst, &branch) || (open_ended && legal))
            furthest = MAX(furthest, program->size_bytes);
        const int32_t targets[] = {branch.target, branch.rejoin};
        for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
            if (targets[i] > furthest && (size_t)targets[i] < MIN(limit, EU_MAX_CODE_BYTES))
                furthest = targets[i];
    }
    return program->count > 0 || error_set(error, "the kernel has no instruction");
}

bool eu_program_decode(const struct gen_info *gen, const uint8_t *code, size_t limit,
                       struct eu_program *program, struct error *error)
{
    *program = (struct eu_program){.gen = gen};
    if (!decode_reachable(program, code, limit, error)) {
        eu_program_finish(program);
        return false;
    }
    eu_mark_accumulator_temporaries(program);
    return true;
}

void eu_program_finish(struct eu_program *program)
{
    free(program->insts);
    *program = (struct eu_program){0};
}

static int compare_offset(const void *key, const void *element)
{
    int64_t wanted = *(const int64_t *)key, offset = ((const struct eu_inst *)element)->offset;
    return (wanted > offset) - (wanted < offset);
}

int32_t eu_program_find(const struct eu_program *program, int64_t offset)
{
    const struct eu_inst *inst =
        bsearch(&offset, program->insts, program->count, sizeof(*inst), compare_offset);
    return inst ? (int32_t)(inst - program->insts) : -1;
}
