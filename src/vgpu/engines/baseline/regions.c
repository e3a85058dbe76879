/* Reads and writes the operands whose lanes have no constant stride. The addresses are those of the
 * interpreter's element_address(). */
#include "vgpu/engines/baseline/steps.h"

/* A disabled lane gets an address that is safe to read. */
static bool locate(const struct eu_thread *thread, const struct eu_operand *operand, unsigned lanes,
                   uint32_t enabled, int *addresses)
{
    int bytes = (int)eu_type_bytes(operand->type), row_shift = __builtin_ctz(operand->width);
    for (int lane = 0; lane < (int)lanes; lane++)
        addresses[lane] = operand->offset + bytes * ((lane >> row_shift) * operand->vstride +
                                                     (lane & (operand->width - 1)) * operand->hstride);
    if (operand->file != EU_FILE_INDIRECT)
        return true;
    for (unsigned lane = 0; lane < lanes; lane++) {
        size_t index = operand->address_index + (operand->address_per_row ? lane >> row_shift : 0);
        uint16_t word;
        memcpy(&word, &thread->registers.bytes[EU_ADDRESS + 2 * index], sizeof word);
        addresses[lane] = enabled >> lane & 1 ? addresses[lane] + word : 0;
        if (addresses[lane] < 0 || addresses[lane] + bytes > EU_GRF_BYTES)
            return false;
    }
    return true;
}

bool baseline_gather(const struct eu_thread *thread, const struct eu_operand *operand, unsigned lanes,
                     uint32_t enabled, uint64_t *elements)
{
    if (operand->file == EU_FILE_IMMEDIATE) {
        for (unsigned lane = 0; lane < lanes; lane++)
            elements[lane] = eu_immediate_element(operand, lane);
        return true;
    }
    int addresses[EU_MAX_LANES];
    if (!locate(thread, operand, lanes, enabled, addresses))
        return false;
    for (unsigned lane = 0; lane < lanes; lane++)
        memcpy(&elements[lane], &thread->registers.bytes[addresses[lane]], sizeof *elements);
    return true;
}

bool baseline_scatter(struct eu_thread *thread, const struct eu_operand *operand, unsigned lanes,
                      uint32_t enabled, const uint64_t *elements)
{
    int addresses[EU_MAX_LANES];
    if (!locate(thread, operand, lanes, enabled, addresses))
        return false;
    unsigned bytes = eu_type_bytes(operand->type);
    for (unsigned lane = 0; lane < lanes; lane++)
        if (enabled >> lane & 1)
            store_element(&thread->registers.bytes[addresses[lane]], bytes, elements[lane]);
    return true;
}
