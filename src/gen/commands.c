/* Recognises a command by its header dword, and gives its name and length: what a parser of batches needs
 * before it can unpack anything. The tables are expanded from GEN_COMMANDS. */
#include "gen/commands.h"

#include <stdbool.h>

#define ROW(name, NAME, header, length_bits, dwords) {#NAME, dwords, length_bits},
static const struct {
    const char *name;
    uint32_t dwords;
    unsigned length_bits;
} commands[] = {GEN_COMMANDS(ROW)};

/* Bits 31:29 of a header are the Command Type. The opcode of a memory interface (MI) command reaches down to
 * bit 23, and that of the pipelines' commands to bit 16 (Mesa, common/gen_decoder.c). */
enum { COMMAND_TYPE_SHIFT = 29, COMMAND_TYPE_MI = 0 };
#define MI_OPCODE_MASK 0xff800000u
#define PIPELINE_OPCODE_MASK 0xffff0000u

enum gen_command gen_command_identify(unsigned ver, uint32_t header)
{
    bool is_mi = header >> COMMAND_TYPE_SHIFT == COMMAND_TYPE_MI;
    switch (header & (is_mi ? MI_OPCODE_MASK : PIPELINE_OPCODE_MASK)) {
#define CASE(name, NAME, opcode, length_bits, dwords) \
    case opcode: return gen_amount(ver, dwords) ? GEN_##NAME : GEN_UNKNOWN_COMMAND;
        GEN_COMMANDS(CASE)
    default: return GEN_UNKNOWN_COMMAND;
    }
}

unsigned gen_command_dwords(enum gen_command command, uint32_t header)
{
    return gen_header_dwords(header, commands[command].length_bits);
}

unsigned gen_command_fixed_dwords(unsigned ver, enum gen_command command)
{
    return gen_amount(ver, commands[command].dwords);
}

const char *gen_command_name(enum gen_command command)
{
    return commands[command].name;
}
