/* MI_MATH, which runs a list of instructions on the command streamer's arithmetic logic unit (ALU). An
 * operation combines two 64-bit source registers into an accumulator, and sets a zero flag and a carry flag.
 * Loads fill the sources from the general registers, and stores write a result back to them (Skylake PRM,
 * volume 6, "Command Streamer (CS) ALU Programming").
 *
 * That section does not describe the instructions. Their meaning is taken from their users: Mesa's
 * gen_mi_builder.h, and compute-runtime's command_encoder.inl. */
#include "vgpu/cs/private.h"

#include <string.h>

/* A copy of what the instructions change. A command that fails must have changed nothing (see
 * cs_is_ahead()). */
struct machine {
    uint64_t general[GEN_GENERAL_REGISTER_COUNT];
    struct cs_alu alu;
};

/* A flag reads as all ones or all zeros, so that it can be used as a mask. */
static bool read_operand(const struct machine *machine, uint32_t operand, uint64_t *value)
{
    if (operand < GEN_GENERAL_REGISTER_COUNT)
        *value = machine->general[operand];
    else if (operand == GEN_ALU_ACCUMULATOR)
        *value = machine->alu.accumulator;
    else if (operand == GEN_ALU_ZERO_FLAG)
        *value = machine->alu.zero ? UINT64_MAX : 0;
    else if (operand == GEN_ALU_CARRY_FLAG)
        *value = machine->alu.carry ? UINT64_MAX : 0;
    else
        return false;
    return true;
}

/* The loads, which write a source register, and the stores, which write a general one. */
static bool move(struct cs *cs, struct machine *machine, const struct gen_alu_instruction *instruction)
{
    uint32_t opcode = instruction->opcode & ~GEN_ALU_INVERT, destination = instruction->destination;
    uint64_t value = 0;
    if (opcode != GEN_ALU_LOAD_ZERO && !read_operand(machine, instruction->source, &value))
        return cs_refuse_value(cs, ALU_INSTRUCTION, source, instruction->source);
    if (instruction->opcode & GEN_ALU_INVERT)
        value = ~value;

    bool is_source = destination == GEN_ALU_SOURCE_A || destination == GEN_ALU_SOURCE_B;
    if (opcode == GEN_ALU_STORE && destination < GEN_GENERAL_REGISTER_COUNT)
        machine->general[destination] = value;
    else if (opcode != GEN_ALU_STORE && is_source)
        machine->alu.sources[destination - GEN_ALU_SOURCE_A] = value;
    else
        return cs_refuse_value(cs, ALU_INSTRUCTION, destination, destination);
    return true;
}

static bool run(struct cs *cs, struct machine *machine, const struct gen_alu_instruction *instruction)
{
    struct cs_alu *alu = &machine->alu;
    uint64_t a = alu->sources[0], b = alu->sources[1];
    bool carry = false;
    switch (instruction->opcode) {
    case GEN_ALU_NOOP: return true;
    case GEN_ALU_LOAD:
    case GEN_ALU_LOAD | GEN_ALU_INVERT:
    case GEN_ALU_LOAD_ZERO:
    case GEN_ALU_LOAD_ZERO | GEN_ALU_INVERT:
    case GEN_ALU_STORE:
    case GEN_ALU_STORE | GEN_ALU_INVERT: return move(cs, machine, instruction);
    case GEN_ALU_ADD: carry = __builtin_add_overflow(a, b, &alu->accumulator); break;
    case GEN_ALU_SUB: carry = __builtin_sub_overflow(a, b, &alu->accumulator); break;
    case GEN_ALU_AND: alu->accumulator = a & b; break;
    case GEN_ALU_OR: alu->accumulator = a | b; break;
    case GEN_ALU_XOR: alu->accumulator = a ^ b; break;
    default: return cs_refuse_value(cs, ALU_INSTRUCTION, opcode, instruction->opcode);
    }
    alu->carry = carry;
    alu->zero = !alu->accumulator;
    return true;
}

bool cs_math(struct cs *cs, const struct cs_command *command)
{
    uint32_t *general = cs->state->registers.GENERAL;
    struct machine machine = {.alu = cs->state->alu};
    memcpy(machine.general, general, sizeof machine.general);
    for (uint32_t at = 1; at < command->dwords; at++) {
        struct gen_alu_instruction instruction =
            gen_unpack_alu_instruction(cs->gen->ver, command->memory + at);
        if (!run(cs, &machine, &instruction))
            return false;
    }
    memcpy(general, machine.general, sizeof machine.general);
    cs->state->alu = machine.alu;
    return true;
}
