/* Checks what OpenCL C leaves undefined about images and the hardware cannot tell: a read outside an image
 * with no sampler, and a function of floats on an image of integers or the other way round. */
#include "compiler/spirv/private.h"

enum { IMAGE_DIM = 3, IMAGE_ARRAYED = 5, IMAGE_MULTISAMPLED = 6 };

static void check_type(struct module *module, uint32_t image, uint32_t texel_type, enum probe_mistake mistake)
{
    const uint32_t number = module->int_type, truth = module->bool_type;
    const bool takes_floats =
        opcode_of(definition_of(module, component_of(module, texel_type))) == OP_TYPE_FLOAT;
    uint32_t format = VALUE(module, OP_IMAGE_QUERY_FORMAT, number, image);
    uint32_t rank = VALUE(module, OP_I_SUB, number, format, constant(module, CHANNEL_SIGNED_INT8));
    uint32_t is_wrong = VALUE(module, takes_floats ? OP_U_LESS_THAN : OP_U_GREATER_THAN_EQUAL, truth, rank,
                              constant(module, CHANNEL_UNSIGNED_INT32 - CHANNEL_SIGNED_INT8 + 1));
    uint32_t is_known = VALUE(module, OP_U_LESS_THAN, truth, format, constant(module, CHANNEL_LAST + 1));
    report_if(module, VALUE(module, OP_LOGICAL_AND, truth, is_known, is_wrong), mistake,
              constant(module, takes_floats), constant(module, 0));
}

/* The layer of an array is clamped, and so is never outside. */
static void check_coordinates(struct module *module, uint32_t image, uint32_t coordinates)
{
    const uint32_t *type = definition_of(module, type_of(module, image)), number = module->int_type;
    const uint32_t dim = word_of(type, IMAGE_DIM), axes = dim == DIM_BUFFER ? 1 : dim - DIM_1D + 1;
    const uint32_t count = axes + word_of(type, IMAGE_ARRAYED);
    if (opcode_of(type) != OP_TYPE_IMAGE || (dim > DIM_3D && dim != DIM_BUFFER) ||
        word_of(type, IMAGE_MULTISAMPLED))
        return;
    const uint32_t size_type = count > 1 ? TYPE(module, OP_TYPE_VECTOR, number, count) : number;
    const uint32_t size = dim == DIM_BUFFER
                              ? VALUE(module, OP_IMAGE_QUERY_SIZE, size_type, image)
                              : VALUE(module, OP_IMAGE_QUERY_SIZE_LOD, size_type, image, constant(module, 0));
    for (uint32_t axis = 0; axis < axes; axis++) {
        uint32_t place =
            count > 1 ? VALUE(module, OP_COMPOSITE_EXTRACT, number, coordinates, axis) : coordinates;
        uint32_t limit = count > 1 ? VALUE(module, OP_COMPOSITE_EXTRACT, number, size, axis) : size;
        report_if(module, VALUE(module, OP_U_GREATER_THAN_EQUAL, module->bool_type, place, limit),
                  PROBE_IMAGE_X + axis, place, limit);
    }
}

void check_image_access(struct module *module, const uint32_t *inst)
{
    const uint32_t *sampled = definition_of(module, word_of(inst, 3));
    if (opcode_of(inst) == OP_IMAGE_WRITE) {
        check_type(module, word_of(inst, 1), type_of(module, word_of(inst, 3)), PROBE_IMAGE_WRITE_TYPE);
    } else if (opcode_of(inst) == OP_IMAGE_READ) {
        check_type(module, word_of(inst, 3), word_of(inst, 1), PROBE_IMAGE_READ_TYPE);
        check_coordinates(module, word_of(inst, 3), word_of(inst, 4));
    } else if (opcode_of(sampled) == OP_SAMPLED_IMAGE) {
        check_type(module, word_of(sampled, 3), word_of(inst, 1), PROBE_IMAGE_READ_TYPE);
    }
}
