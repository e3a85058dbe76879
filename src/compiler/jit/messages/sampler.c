/* Inline code for the sampler's `sample` and `ld` messages on plain 2D images, specialised on the sampler
 * state.
 *
 * `ld` reads the texel at integer coordinates. `sample` takes floats: along each axis the address mode
 * (clamp, border, wrap or mirror) gives the neighbouring texels and a weight, and then the nearest texel is
 * read, or four are blended. vgpu/units/sampler_filter.c defines the arithmetic. To give the same bits, this
 * file takes the same steps in the same order, in functions of mostly the same names.
 *
 * The forms of `sample` with a bias, a level of detail or gradients come here too. Those parameters only
 * choose a mipmap level, and the image has just one, so they are ignored. */
#include "vgpu/units/sampler.h"

#include "compiler/jit/messages/image.h"
#include "compiler/jit/values/integer.h"
#include "gen/state.h"
#include "vgpu/units/sampler_filter.h"

struct sampling {
    struct image image;
    const struct unit_sampler *sampler; /* NULL for `ld` */
    bool linear;                        /* the filter is bilinear, and not nearest */
    /* Every channel is 0 or lies between FILTER_SMALLEST and 1, so blending needs no care for denormals and
     * NaNs. */
    bool is_unit_range;
};

/* The two neighbouring texels along one axis. Nearest filtering has only the first. */
struct axis {
    ir_ref index[2];  /* always inside the image, so that loading is safe */
    ir_ref inside[2]; /* false where the border colour replaces the texel; NULL in other address modes */
    ir_ref weight;    /* of the second */
};

/* Dwords of the header (SAMPLER_HEADER in gen/message.h). */
enum { HEADER_CONTROL = 2, HEADER_SAMPLER_OFFSET = 3, SAMPLER_OFFSET_ALIGNMENT = 16 };

/* How many texels the filter reads along each axis. */
static unsigned taps_per_axis(const struct sampling *s)
{
    return s->linear ? 2 : 1;
}

static ir_ref float_binary_imm(LLVMOpcode opcode, ir_ref number, double constant)
{
    return ir_binary(opcode, number, ir_float_like(number, constant));
}

/* Replaces magnitudes below FILTER_SMALLEST with zero, so that the result does not depend on the processor's
 * denormal mode. With LLVMRealOGE a NaN becomes zero too, and with LLVMRealUGE it stays. */
static ir_ref zero_unless_large(LLVMRealPredicate predicate, ir_ref number)
{
    ir_ref is_large = LLVMBuildFCmp(ir.builder, predicate, ir_intrinsic("fabs", number),
                                    ir_float_like(number, FILTER_SMALLEST), "");
    return ir_select(is_large, number, ir_float_like(number, 0));
}

/* Makes a coordinate safe to convert to an integer: not NaN, and within FILTER_FARTHEST. */
static ir_ref bound(ir_ref number)
{
    ir_ref low = ir_float_like(number, -FILTER_FARTHEST), high = ir_float_like(number, FILTER_FARTHEST);
    number = zero_unless_large(LLVMRealOGE, number);
    number = ir_select(ir_float_compare(OGT, number, low), number, low);
    return ir_select(ir_float_compare(OLT, number, high), number, high);
}

/* Brings a normalized coordinate into the first copy of a repeated or mirrored image. */
static ir_ref wrap_coordinate(enum gen_address_mode mode, ir_ref s)
{
    if (mode == GEN_ADDRESS_WRAP)
        return ir_binary(LLVMFSub, s, ir_intrinsic("floor", s));
    if (mode == GEN_ADDRESS_MIRROR) {
        /* The image and its reflection repeat with a period of 2. Subtracting the nearest multiple of 2
         * leaves s in [-1, 1), and the magnitude of that is the place in the image. */
        ir_ref periods =
            ir_intrinsic("floor", float_binary_imm(LLVMFAdd, float_binary_imm(LLVMFMul, s, 0.5), 0.5));
        s = ir_binary(LLVMFSub, s, float_binary_imm(LLVMFMul, periods, 2));
    }
    return mode == GEN_ADDRESS_MIRROR || mode == GEN_ADDRESS_MIRROR_ONCE ? ir_intrinsic("fabs", s) : s;
}

/* Brings a texel's index into the image. Unlike the units' function it clamps in every mode, because the
 * texel is loaded even where the border replaces it. */
static ir_ref wrap_index(enum gen_address_mode mode, ir_ref index, ir_ref size)
{
    if (mode == GEN_ADDRESS_WRAP)
        index = ir_select(ir_compare_imm(LLVMIntSLT, index, 0), ir_add(index, size),
                          ir_select(ir_compare(SGE, index, size), ir_sub(index, size), index));
    return ir_intrinsic("smin", ir_intrinsic("smax", index, ir_int_like(index, 0)),
                        ir_binary_imm(LLVMSub, size, 1));
}

/* The texels around `coordinate` along axis `number`, which is 0 for x and 1 for y. */
static struct axis address_axis(const struct sampling *s, unsigned number, value_ref coordinate)
{
    enum gen_address_mode mode = s->sampler->address_modes[number];
    ir_ref size = s->image.sizes[number];
    ir_ref x = bound(ir_splat(value_as_float(coordinate, 32)->ref, s->image.lanes));
    if (s->sampler->normalized)
        x = bound(ir_binary(LLVMFMul, wrap_coordinate(mode, x), ir_cast(LLVMSIToFP, size, LLVMTypeOf(x))));
    /* Texel centres lie at whole numbers plus one half. */
    if (s->linear)
        x = float_binary_imm(LLVMFSub, x, 0.5);
    ir_ref whole = ir_intrinsic("floor", x), first = ir_cast(LLVMFPToSI, whole, LLVMTypeOf(size));
    struct axis axis = {.weight = ir_binary(LLVMFSub, x, whole)};
    for (unsigned i = 0; i < taps_per_axis(s); i++) {
        ir_ref index = ir_binary_imm(LLVMAdd, first, i);
        axis.index[i] = wrap_index(mode, index, size);
        axis.inside[i] = mode == GEN_ADDRESS_BORDER ? ir_compare(ULT, index, size) : NULL;
    }
    return axis;
}

/* The border colour is read at run time, so changing it needs no other variant. */
static ir_ref border_channel(const struct sampling *s, unsigned channel)
{
    size_t offset = offsetof(struct unit_bindings, samplers) +
                    s->image.m->request->sampler * sizeof(struct unit_sampler) +
                    offsetof(struct unit_sampler, border) + channel * sizeof(uint32_t);
    return ir_splat(ir_load_invariant(ir_i32_type(), thread_parameter(THREAD_BINDINGS), offset),
                    s->image.lanes);
}

/* Reads one of the four neighbours. Outside the image, the channels that the format has take the border
 * colour. */
static struct image_texel read_corner(const struct sampling *s, const struct axis axes[2], unsigned column,
                                      unsigned row)
{
    struct image_pixel pixel = image_load(&s->image, axes[0].index[column], axes[1].index[row], !s->linear);
    struct image_texel texel = texel_decode(&s->image, &pixel);
    const ir_ref insides[] = {axes[0].inside[column], axes[1].inside[row]};
    for (unsigned c = 0; c < 4; c++) {
        if (!s->image.surface->layout.channels[c].bits)
            continue;
        ir_ref *channel = &texel.channels[c];
        for (unsigned axis = 0; axis < 2; axis++)
            if (insides[axis])
                *channel = ir_select(insides[axis], *channel,
                                     ir_bitcast(border_channel(s, c), LLVMTypeOf(*channel)));
    }
    return texel;
}

static ir_ref flush_to_zero(const struct sampling *s, ir_ref number)
{
    return s->is_unit_range ? number : zero_unless_large(LLVMRealUGE, number);
}

/* (1 - weight) * first + weight * second, for each channel. */
static struct image_texel blend(const struct sampling *s, struct image_texel first, struct image_texel second,
                                ir_ref weight)
{
    ir_ref rest = ir_binary(LLVMFSub, ir_float_like(weight, 1), weight);
    for (unsigned c = 0; c < 4; c++) {
        ir_ref a = flush_to_zero(s, first.channels[c]), b = flush_to_zero(s, second.channels[c]);
        ir_ref mix = flush_to_zero(s, ir_binary(LLVMFAdd, flush_to_zero(s, ir_binary(LLVMFMul, rest, a)),
                                                flush_to_zero(s, ir_binary(LLVMFMul, weight, b))));
        if (!s->is_unit_range) {
            /* A texel of weight 0 must not count, even if it is infinite or NaN. */
            mix = ir_select(ir_float_compare(OEQ, weight, ir_float_like(weight, 0)), a, mix);
            mix = value_canonicalise_nan(value_from_float(mix, NAN_PENDING))->ref;
        }
        first.channels[c] = mix;
    }
    return first;
}

static struct image_texel sample(const struct sampling *s, value_ref u, value_ref v)
{
    /* Whole coordinates inside the image name their texel, whatever the address mode. */
    struct image_texel texel;
    bool names_texel = !s->linear && !s->sampler->normalized && u->converted && v->converted;
    if (names_texel && texel_fetch_row(&s->image, u->converted, v->converted, &texel))
        return texel;

    struct axis axes[2];
    axes[0] = address_axis(s, 0, u);
    axes[1] = address_axis(s, 1, v);
    struct image_texel rows[2];
    for (unsigned row = 0; row < taps_per_axis(s); row++) {
        rows[row] = read_corner(s, axes, 0, row);
        if (s->linear)
            rows[row] = blend(s, rows[row], read_corner(s, axes, 1, row), axes[0].weight);
    }
    return s->linear ? blend(s, rows[0], rows[1], axes[1].weight) : rows[0];
}

/* Specialises on the sampler state, under a guard. Returns false if the state is invalid, which the units
 * report. */
static bool open_sampler(struct sampling *s)
{
    const struct message *m = s->image.m;
    translation_guard(m->t, JIT_GUARD_SAMPLER, m->request->sampler);
    s->sampler = &m->t->request->bindings.samplers[m->request->sampler];
    s->linear = s->sampler->mag_filter != GEN_FILTER_NEAREST && !texel_is_integer(s->image.surface);
    /* A border colour can be any float. */
    s->is_unit_range &= s->sampler->address_modes[0] != GEN_ADDRESS_BORDER &&
                        s->sampler->address_modes[1] != GEN_ADDRESS_BORDER;
    return s->sampler->valid && !filter_depends_on_lod(s->sampler);
}

/* False unless the controls in the header are known, and ask for no more than a choice of channels. */
static bool read_plain_header(const struct message *m, struct gen_sampler_header *header)
{
    value_ref control = message_header(m, HEADER_CONTROL);
    const struct unit_register raw = {{[HEADER_CONTROL] = (uint32_t)control->range.low}};
    *header = gen_unpack_sampler_header(UNIT_ANY_VER, raw.dw);
    return value_is_constant(control) && !gen_check_sampler_header(UNIT_ANY_VER, raw.dw).kind &&
           !header->u_offset && !header->v_offset && !header->r_offset;
}

/* As sampler_check_table(). Kernels copy the offset from r0, so the test nearly always folds away. */
static void check_table(const struct message *m)
{
    if (!m->request->has_header)
        return;
    value_ref aligned = value_constant(-SAMPLER_OFFSET_ALIGNMENT);
    value_ref in_r0 = value_from_bits(thread_parameter(THREAD_R0 + HEADER_SAMPLER_OFFSET), false);
    value_ref offset = value_wrap(int_and(message_header(m, HEADER_SAMPLER_OFFSET), aligned, 32), 32, false);
    value_ref differs = int_compare(LLVMIntNE, offset, value_wrap(int_and(in_r0, aligned, 32), 32, false));
    fault_if(m->t, bool_and(differs, int_compare(LLVMIntNE, m->mask, value_constant(0))),
             JIT_FAULT_SAMPLER_OFFSET,
             int_add(offset, value_constant((wide_int)(m->site.descriptor & INT32_MAX) << 32), 64));
}

/* The messages that return one filtered or fetched texel for each lane. */
static bool is_sample_or_load(enum gen_sampler_type type)
{
    return type == GEN_SAMPLER_SAMPLE || type == GEN_SAMPLER_SAMPLE_BIAS || type == GEN_SAMPLER_SAMPLE_LOD ||
           type == GEN_SAMPLER_SAMPLE_LOD_ZERO || type == GEN_SAMPLER_SAMPLE_GRADIENT ||
           sampler_is_load(type);
}

bool lower_sampler(const struct message *m)
{
    const struct unit_request *r = m->request;
    uint32_t ver = m->t->cfg.program->gen->ver;
    struct gen_sampler_header header;
    bool has_dword_elements = r->element_bytes == 4 && r->slot_bytes == 4;
    bool has_plain_header = read_plain_header(m, &header);
    struct sampling s = {0};
    if (!is_sample_or_load(r->function) || !has_dword_elements || !has_plain_header ||
        !image_open(m, &s.image))
        return false;
    s.is_unit_range = s.image.surface->layout.type == GEN_CHANNEL_UNORM;
    if (!sampler_is_load(r->function) && !open_sampler(&s))
        return false;

    message_record_payload(m);
    if (s.sampler)
        check_table(m);
    struct sampler_order order = sampler_order(r->function, ver);
    value_ref u = image_parameter(&s.image, order.coordinates[0]),
              v = image_parameter(&s.image, order.coordinates[1]);
    struct image_texel texel =
        s.sampler ? sample(&s, u, v) : texel_fetch(&s.image, u, v, image_parameter(&s.image, order.lod));
    for (unsigned c = 0; c < 4; c++) {
        int byte = sampler_reply_byte(r, ver, header.disabled_channels, c);
        if (byte >= 0)
            image_reply(&s.image, (unsigned)byte, texel_select(&s.image, &texel, c), !s.is_unit_range);
    }
    return true;
}
