/* Inline code for the data port's typed reads and writes, which address an image by integer coordinates and
 * convert by its format. OpenCL's write_image functions compile to these. unit_typed() in vgpu/units/typed.c
 * defines them.
 *
 * A message has eight slots. Its parameters are u, v, r and the level of detail, and its data or its reply
 * has a register for each enabled channel. */
#include "compiler/jit/messages/image.h"

#include "compiler/jit/values/integer.h"
#include "vgpu/units/pixel.h"

/* The level of detail's place among the parameters. Surfaces have only level 0. */
enum { LOD = 3 };

/* Whether a write gives every bit of a pixel, and each once. Otherwise it would have to read the pixel and
 * merge, which is left to the units. */
static bool fills_pixels(const struct image *image)
{
    const struct gen_format_layout *layout = &image->surface->layout;
    unsigned bits = 0, end = 0;
    for (unsigned c = 0; c < 4; c++) {
        if (layout->channels[c].bits && !(image->m->request->channels >> c & 1))
            return false;
        bits += layout->channels[c].bits;
        end = MAX(end, layout->channels[c].first_bit + (unsigned)layout->channels[c].bits);
    }
    return bits == 8u * layout->pixel_bytes && end == bits;
}

static void lower_read(const struct image *image)
{
    struct image_texel texel =
        texel_fetch(image, image_parameter(image, 0), image_parameter(image, 1), image_parameter(image, LOD));
    for (unsigned c = 0, reg = 0; c < 4; c++) {
        if (!(image->m->request->channels >> c & 1))
            continue;
        ir_ref channel = texel_select(image, &texel, c);
        if (texel_typed_read_is_zero_outside(image->m->t->request->bindings.ver))
            channel = ir_select(texel.is_inside, channel, texel_constant(image, 0));
        image_reply(image, reg++ * EU_REG_BYTES, channel, image->surface->layout.type == GEN_CHANNEL_FLOAT);
    }
}

static void lower_write(const struct image *image)
{
    const struct message *m = image->m;
    value_ref channels[4] = {NULL};
    for (unsigned c = 0, reg = m->request->data_reg; c < 4; c++) {
        if (m->request->channels >> c & 1) {
            struct region region = message_region(m, reg++ * EU_REG_BYTES, image->lanes, 4);
            channels[c] = cells_read(m->t->cells, &region);
        }
    }
    struct image_pixel pixel = texel_encode(image, channels);
    value_ref x = image_parameter(image, 0), y = image_parameter(image, 1);
    ir_ref first = value_is(image_parameter(image, LOD), 0) ? image_assume_row(image, x, y) : NULL;
    if (first) {
        image_store_row(image, first, &pixel);
        return;
    }

    ir_ref at[LOD + 1];
    for (unsigned i = 0; i <= LOD; i++)
        at[i] = value_ir(value_as_integer(image_parameter(image, i)), 32, image->lanes);
    /* A write outside the image is dropped. */
    ir_ref is_level_0 = ir_compare_imm(LLVMIntEQ, at[LOD], 0);
    ir_ref is_inside = ir_and(image_contains(image, at[0], at[1]), is_level_0);
    ir_ref enabled = ir_and(value_ir(bool_from_mask(m->mask, image->lanes), 1, image->lanes), is_inside);
    image_store(image, at[0], at[1], &pixel, enabled);
}

bool lower_typed(const struct message *m)
{
    const struct unit_request *r = m->request;
    /* Inline code takes slot i to be the instruction's lane i. */
    if (r->high_slots && m->t->inst->lanes > 8)
        return false;
    /* It also ignores the header's slot mask, so that must be known to enable all eight. */
    value_ref slots = value_constant(r->high_slots ? 0xFF00 : 0xFF);
    if (r->has_header && !value_is(int_and(message_header(m, HEADER_SLOT_MASK), slots, 32), slots->range.low))
        return false;
    struct image image;
    if (!image_open(m, &image) || (r->writes && !fills_pixels(&image)))
        return false;
    if (r->writes && texel_check_write_selects(image.surface).kind)
        return false;
    message_record_payload(m);
    if (r->writes)
        lower_write(&image);
    else
        lower_read(&image);
    return true;
}
