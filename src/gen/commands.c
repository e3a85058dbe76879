/* Recognises a command by its header dword, and gives its name and length: what a parser of batches needs
 * before it can unpack anything. The tables are expanded from GEN_COMMANDS. */
#include "gen/commands.h"

#define ROW(name, NAME, header, length_bits, dwords) {#NAME, dwords, length_bits},
static const struct {
    const char *name;
    uint32_t dwords;
    unsigned length_bits;
} commands[] = {GEN_COMMANDS(ROW)};

enum gen_command gen_command_identify(unsigned ver, uint32_t header)
{
    switch (header & gen_opcode_mask(header)) {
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
