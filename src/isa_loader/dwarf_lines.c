/* Runs a zebin's DWARF line programs, and gives each kernel's code its rows of address, file and line. Each
 * program runs twice: once to count the rows and once to store them. */
#include "isa_loader/dwarf_lines.h"

#include "isa_loader/reader.h"

#include <string.h>

enum {
    MAX_FILES = 256,
    EXTENDED = 0,
    COPY,
    ADVANCE_PC,
    ADVANCE_LINE,
    SET_FILE,
    CONST_ADD_PC = 8,
    FIXED_ADVANCE_PC
};
enum { END_SEQUENCE = 1, SET_ADDRESS };

struct unit {
    uint32_t instruction_bytes, line_range, opcode_base;
    int32_t line_base;
    const uint8_t *operand_counts;
    const char *files[MAX_FILES], *folders[MAX_FILES]; /* of each file, counted from 1 */
};

struct machine {
    const struct lines_address *addresses, *addresses_end;
    struct source_line *rows; /* NULL while they are only counted */
    size_t count;
    struct isa_blob *code;
    uint32_t offset, line, file;
};

/* LEB128, modulo 2^32. */
static uint32_t read_number(struct reader *reader, bool is_signed)
{
    uint64_t value = 0;
    uint32_t byte, shift = 0;
    do {
        byte = reader_uint(reader, 1);
        value |= (uint64_t)(byte & 0x7F) << shift;
        shift = MIN(shift + 7, 35);
    } while (byte & 0x80);
    return (uint32_t)(is_signed && byte & 0x40 ? value | ~0ull << shift : value);
}

/* NULL for the empty string that ends a list. */
static const char *read_name(struct reader *reader)
{
    size_t length = strnlen((const char *)reader->bytes + reader->at, reader_left(reader));
    const char *name = (const char *)reader_take(reader, length + 1);
    return length ? name : NULL;
}

static bool read_header(struct reader *reader, struct unit *unit)
{
    uint32_t version = reader_uint(reader, 2), length = reader_uint(reader, 4);
    struct reader header = {.bytes = reader_take(reader, length), .size = length};
    if (!header.bytes || version < 2 || version > 4)
        return false;
    unit->instruction_bytes = reader_uint(&header, 1);
    reader_take(&header, version == 4 ? 2 : 1);
    unit->line_base = (int32_t)(reader_uint(&header, 1) ^ 0x80) - 0x80;
    unit->line_range = reader_uint(&header, 1);
    unit->opcode_base = reader_uint(&header, 1);
    unit->operand_counts = reader_take(&header, unit->opcode_base - 1);
    const char *folders[MAX_FILES] = {0}, *folder;
    for (size_t i = 1; (folder = read_name(&header)); i++)
        if (i < MAX_FILES)
            folders[i] = folder;
    for (size_t i = 1; i < MAX_FILES && (unit->files[i] = read_name(&header)); i++) {
        uint32_t index = read_number(&header, false);
        unit->folders[i] = index < MAX_FILES ? folders[index] : NULL;
        read_number(&header, false); /* the file's time */
        read_number(&header, false); /* and size */
    }
    return !header.overrun && unit->line_range;
}

/* A code's rows must follow each other, and go forward. */
static void add_row(struct machine *machine, const struct unit *unit)
{
    struct isa_blob *code = machine->code;
    const char *file = machine->file < MAX_FILES ? unit->files[machine->file] : NULL;
    if (!code || !file || machine->offset >= code->size)
        return;
    if (machine->rows) {
        struct source_line *row = &machine->rows[machine->count];
        if (!code->line_count)
            code->lines = row;
        else if (code->lines + code->line_count != row || row[-1].offset > machine->offset)
            return;
        *row = (struct source_line){machine->offset, machine->line, file, unit->folders[machine->file]};
        code->line_count++;
    }
    machine->count++;
}

static void set_address(struct machine *machine, size_t at)
{
    while (machine->addresses < machine->addresses_end && machine->addresses->at < at)
        machine->addresses++;
    bool is_known = machine->addresses < machine->addresses_end && machine->addresses->at == at;
    machine->code = is_known ? machine->addresses->code : NULL;
    machine->offset = is_known ? (uint32_t)machine->addresses->offset : 0;
}

static void start_sequence(struct machine *machine)
{
    machine->code = NULL;
    machine->line = machine->file = 1;
}

static void step(struct reader *reader, const struct unit *unit, struct machine *machine)
{
    uint32_t opcode = reader_uint(reader, 1), length;
    if (opcode >= unit->opcode_base) {
        machine->offset += (opcode - unit->opcode_base) / unit->line_range * unit->instruction_bytes;
        machine->line += (opcode - unit->opcode_base) % unit->line_range + (uint32_t)unit->line_base;
        add_row(machine, unit);
        return;
    }
    switch (opcode) {
    case EXTENDED:
        length = read_number(reader, false);
        opcode = reader_uint(reader, 1);
        if (opcode == SET_ADDRESS)
            set_address(machine, reader->at);
        if (opcode == END_SEQUENCE)
            start_sequence(machine);
        reader_take(reader, length - 1);
        break;
    case COPY: add_row(machine, unit); break;
    case ADVANCE_PC: machine->offset += read_number(reader, false) * unit->instruction_bytes; break;
    case ADVANCE_LINE: machine->line += read_number(reader, true); break;
    case SET_FILE: machine->file = read_number(reader, false); break;
    case CONST_ADD_PC:
        machine->offset += (255 - unit->opcode_base) / unit->line_range * unit->instruction_bytes;
        break;
    case FIXED_ADVANCE_PC: machine->offset += reader_uint(reader, 2); break;
    default:
        for (unsigned i = 0; i < unit->operand_counts[opcode - 1]; i++)
            read_number(reader, false);
    }
}

static size_t run(const uint8_t *table, size_t size, struct machine machine)
{
    for (struct reader units = {table, size}; reader_left(&units);) {
        uint32_t length = reader_uint(&units, 4);
        struct reader reader = {table, units.at + length, units.at};
        struct unit unit = {0};
        if (!reader_take(&units, length) || !read_header(&reader, &unit))
            break;
        for (start_sequence(&machine); reader_left(&reader);)
            step(&reader, &unit, &machine);
    }
    return machine.count;
}

bool lines_load(struct isa_program *program, const uint8_t *table, size_t size,
                const struct lines_address *addresses, size_t address_count, struct error *error)
{
    struct machine machine = {addresses, addresses + address_count};
    if (!(machine.rows =
              isa_program_allocate(program, run(table, size, machine), sizeof *machine.rows, error)))
        return false;
    run(table, size, machine);
    return true;
}
