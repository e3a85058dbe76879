/* Flips every bit of every state, header and descriptor that the units read, on every generation, and holds
 * the result against the tables of src/gen. A reserved or REFUSED bit must be a fault that names it, an
 * IGNORED bit must change nothing, and each other field must change the outcome of some message. */
#include "gen/platform.h"
#include "vgpu/units/rig.h"
#include "vgpu/units/vme_model.h"

#include <stdio.h>

enum { PITCH = 256, MAX_FIELDS = 256, PLANAR_420_8 = 4, R8G8B8A8 = 9 };
enum {
    SAMPLE_LOD = 0x0A4A2100,
    GATHER4 = 0x084A8100,
    SIZE = 0x0242A000,
    UNORM = 0x048EC100,
    SCALE_8X8 = 0x050EB100
};

struct message {
    uint32_t sfid, descriptor;
};

/* Sets up the rig for a message that succeeds. */
typedef struct message scene(void);

static struct message mipmapped_array(void)
{
    struct gen_surface_state image = rig_image(GEN_FORMAT_R8G8B8A8_UNORM, 20, 12, PITCH);
    image.depth_minus_1 = 1;
    image.slice_rows_div_4 = 8;
    image.mip_count = 3;
    image.base_mip_level = 2;
    rig_bind(0, image);
    rig_bind_sampler(1,
                     (struct gen_sampler_state){.min_filter = GEN_FILTER_LINEAR,
                                                .mip_filter = GEN_MIP_LINEAR,
                                                .max_lod = 2 << 8,
                                                .address_x = GEN_ADDRESS_BORDER},
                     (float[4]){0.5f});
    rig.payload.dwords[0][3] = RIG_SAMPLER_OFFSET;
    for (int slot = 0; slot < 8; slot++) {
        rig.payload.floats[1][slot] = 0.4f * (float)slot;
        rig.payload.floats[2][slot] = rig.payload.floats[3][slot] = 0.15f * (float)slot;
        rig.payload.floats[4][slot] = (float)(slot % 2);
    }
    return (struct message){GEN_SFID_SAMPLER, SAMPLE_LOD};
}

static struct message gathered_volume(void)
{
    mipmapped_array();
    struct gen_surface_state volume = rig_image(GEN_FORMAT_R8G8B8A8_UNORM, 20, 12, PITCH);
    volume.type = GEN_SURFTYPE_3D;
    volume.depth_minus_1 = 3;
    rig_bind(0, volume);
    return (struct message){GEN_SFID_SAMPLER, GATHER4};
}

static struct message sampled_volume(void)
{
    gathered_volume();
    rig.payload.floats[4][1] = 1.3f;
    return (struct message){GEN_SFID_SAMPLER, SAMPLE_LOD};
}

static struct message size_of_image(void)
{
    rig_bind(0, rig_image(GEN_FORMAT_R8_UNORM, 20, 12, PITCH));
    return (struct message){GEN_SFID_SAMPLER, SIZE};
}

/* A block that starts outside the picture. */
static void set_block(void)
{
    rig.payload.dwords[0][3] = RIG_SAMPLER_OFFSET;
    memcpy(&rig.payload.floats[1][2], (float[]){-0.07f, 0.2f, 0.021f, 0.033f}, 16);
}

static struct message field_of_three_planes(void)
{
    struct gen_surface_state image = rig_image(GEN_FORMAT_PLANAR_420_8, 40, 12, PITCH);
    image.line_stride = image.separate_chroma = 1;
    image.chroma_row = 48;
    image.v_row = 60;
    rig_bind(0, image);
    rig_bind_sampler(1, (struct gen_sampler_state){0}, (float[4]){0});
    set_block();
    return (struct message){GEN_SFID_SAMPLER, UNORM};
}

/* The picture's contrast decides which thresholds the filters cross. */
static struct message scale(uint32_t format, unsigned contrast)
{
    for (size_t i = 0; i < RIG_BYTES; i++)
        rig.memory[i] = 100 + rig.memory[i] % contrast;
    rig_bind_video(0, (struct gen_media_surface_state){.width_minus_1 = 39,
                                                       .height_minus_1 = 23,
                                                       .pitch_minus_1 = PITCH - 1,
                                                       .format = format,
                                                       .line_stride = 1,
                                                       .u_row = 48,
                                                       .v_row = 72,
                                                       .address = RIG_ADDRESS});
    rig_set_scaler((struct gen_scaler_state){.gain = 44,
                                             .weak_edge_threshold = 2,
                                             .strong_edge_threshold = 5,
                                             .ring_3_cross = 4,
                                             .no_edge_weight = 1,
                                             .weak_edge_weight = 2,
                                             .strong_edge_weight = 7},
                   (struct gen_adaptive_state){5, 4, 20, 7, 200, .fixed_y = 1}, true);
    rig_scaler_state()[4 * 16 + 8 * 32 + 19]++; /* the short filter is not quite the long one */
    set_block();
    return (struct message){GEN_SFID_SAMPLER, SCALE_8X8};
}

static struct message scaled_planes(void)
{
    return scale(PLANAR_420_8, 5);
}

static struct message scaled_rgb(void)
{
    return scale(R8G8B8A8, 60);
}

static struct message media_block(void)
{
    rig_bind(0, rig_image(GEN_FORMAT_R8_UNORM, 20, 12, PITCH));
    rig.payload.dwords[0][2] = 2 << 16 | 7;
    return (struct message){GEN_SFID_DATA1, 0x02890000};
}

static struct message stateless_block(void)
{
    return (struct message){GEN_SFID_DATA0, 0x021802FF};
}

static struct message a64_block(void)
{
    rig.payload.qwords[0][0] = RIG_ADDRESS;
    return (struct message){GEN_SFID_DATA1, 0x021D02FF};
}

static struct message masked_gather(void)
{
    rig_bind(0, rig_buffer(0, 64));
    rig.payload.dwords[0][7] = 0xFF;
    return (struct message){GEN_SFID_DATA1, 0x04186E00};
}

/* Binding 0 comes last, because rig_rebind() uses the last state. */
static struct message estimate_motion(enum model_type type, uint64_t seed)
{
    enum { SIDE = 48, STREAM_IN_AND_OUT = 3 };
    const struct model_scene pictures = {SIDE, SIDE, PITCH, rig.memory, rig.memory + SIDE * PITCH};
    model_paint(rig.memory, PITCH, 2 * SIDE, 0, 0, 0);
    for (unsigned i = 1 + MODEL_REFERENCES; i--;)
        rig_bind_video(i, (struct gen_media_surface_state){.width_minus_1 = SIDE - 1,
                                                           .height_minus_1 = SIDE - 1,
                                                           .pitch_minus_1 = PITCH - 1,
                                                           .format = PLANAR_420_8,
                                                           .interleaved_chroma = 1,
                                                           .u_row = SIDE,
                                                           .address = RIG_ADDRESS + i * (PITCH + 1)});
    const struct model_message message = model_random_message(&pictures, type, STREAM_IN_AND_OUT, seed);
    memcpy(&rig.payload, message.m, sizeof message.m);
    return (struct message){message.sfid, message.descriptor};
}

static uint8_t *find_layout(enum gen_layout layout)
{
    switch (layout) {
    case GEN_LAYOUT_SURFACE_STATE:
    case GEN_LAYOUT_MEDIA_SURFACE_STATE: return rig.heap;
    case GEN_LAYOUT_SAMPLER_STATE: return rig.heap + RIG_SAMPLER_OFFSET + GEN_SAMPLER_STATE_BYTES;
    case GEN_LAYOUT_SCALER_STATE: return rig_scaler_state();
    case GEN_LAYOUT_ADAPTIVE_STATE: return rig_scaler_state() + GEN_ADAPTIVE_STATE_OFFSET;
    case GEN_LAYOUT_SCALER_PARAMETERS: return rig.payload.bytes + UNIT_REG_BYTES;
    case GEN_LAYOUT_VME_COSTS: return rig.payload.bytes + 2 * UNIT_REG_BYTES;
    case GEN_LAYOUT_VME_PATH: return rig.payload.bytes + 4 * UNIT_REG_BYTES;
    case GEN_LAYOUT_VME_NEIGHBOURS: return rig.payload.bytes + 5 * UNIT_REG_BYTES;
    case GEN_LAYOUT_VME_RECORD: return rig.payload.bytes + 6 * UNIT_REG_BYTES;
    default: return rig.payload.bytes;
    }
}

static const struct gen_named_field *field_at(enum gen_layout layout, unsigned position)
{
    for (const struct gen_named_field *named = gen_layout_fields(layout); named->name; named++) {
        unsigned first = 32 * named->field.dword + named->field.first_bit;
        if (position >= first && position < first + gen_amount(rig.bindings.ver, named->field.bits))
            return named;
    }
    return NULL;
}

static void flip_each_bit(enum gen_layout layout, unsigned bytes, struct message message, bool *has_effect)
{
    rig_send(message.sfid, message.descriptor);
    const union rig_registers original = rig.reply;
    for (unsigned position = 0; position < 8 * bytes; position++) {
        find_layout(layout)[position / 8] ^= 1 << position % 8;
        rig_rebind(0);
        bool succeeds = rig_try(message.sfid, message.descriptor);
        bool is_same = succeeds && !memcmp(original.bytes, rig.reply.bytes, sizeof original.bytes);
        find_layout(layout)[position / 8] ^= 1 << position % 8;

        const struct gen_named_field *named = field_at(layout, position);
        char words[96];
        snprintf(words, sizeof words, "%s sets %s", gen_layout_name(layout), named ? named->name : "bit");
        if (!named || named->field.treatment == GEN_REFUSED)
            assert_contains(succeeds ? "no fault" : rig.fault, words);
        else if (named->field.treatment == GEN_IGNORED && !is_same)
            fail_msg("%s is not ignored on Gen%u", named->name, rig.bindings.ver);
        else
            has_effect[named - gen_layout_fields(layout)] |= !is_same;
    }
}

/* `idle` names a field that has nothing to act on from Gen12. */
static void check_layout(enum gen_layout layout, unsigned bytes, scene *const scenes[], const char *idle)
{
    for (size_t k = 0; gen_layout_fields(layout)[k].name; k++)
        assert_true(k < MAX_FIELDS);
    for (unsigned i = 0; gen_at(i); i++) {
        unsigned ver = gen_at(i)->ver;
        bool has_effect[MAX_FIELDS] = {false};
        for (scene *const *set_up = scenes; *set_up; set_up++) {
            rig_reset(NULL);
            rig.bindings.ver = ver;
            flip_each_bit(layout, bytes, (*set_up)(), has_effect);
        }
        const struct gen_named_field *fields = gen_layout_fields(layout);
        for (size_t k = 0; fields[k].name; k++) {
            bool exists =
                gen_amount(ver, fields[k].field.bits) && (ver < 12 || strcmp(fields[k].name, idle) != 0);
            /* These act on memory, not on a reply. scaler.c tests them. */
            bool is_for_direct_write = strstr(fields[k].name, "direct_write");
            if (exists && !is_for_direct_write && fields[k].field.treatment == GEN_MODELLED && !has_effect[k])
                fail_msg("%s of %s changes nothing on Gen%u", fields[k].name, gen_layout_name(layout), ver);
        }
    }
}

#define CHECK(NAME, idle, ...) \
    check_layout(GEN_LAYOUT_##NAME, GEN_##NAME##_BYTES, (scene *[]){__VA_ARGS__, NULL}, idle)

static void surface_states_account_for_every_bit(void **state)
{
    CHECK(SURFACE_STATE, "", mipmapped_array, field_of_three_planes, size_of_image, media_block,
          masked_gather);
    CHECK(MEDIA_SURFACE_STATE, "", scaled_planes, scaled_rgb);
}

static void sampler_states_account_for_every_bit(void **state)
{
    CHECK(SAMPLER_STATE, "", mipmapped_array, sampled_volume, field_of_three_planes);
    CHECK(SCALER_STATE, "", scaled_planes, scaled_rgb);
    CHECK(ADAPTIVE_STATE, "", scaled_rgb);
}

static void headers_account_for_every_bit(void **state)
{
    CHECK(DATA_PORT_HEADER, "", stateless_block, a64_block, masked_gather);
    CHECK(MEDIA_BLOCK_HEADER, "", media_block);
    CHECK(SAMPLER_HEADER, "", gathered_volume, field_of_three_planes, scaled_rgb);
    CHECK(SCALER_PARAMETERS, "no_sharpening", scaled_rgb);
}

/* These messages are the same on all generations, and have so many fields that they are taken at random until
 * each field has had an effect. `type` is 0 for all types in turn. */
static void check_motion_layout(enum gen_layout layout, enum model_type type)
{
    const struct gen_named_field *fields = gen_layout_fields(layout);
    bool has_effect[MAX_FIELDS] = {false};
    for (uint64_t k = 0, seed = 0; fields[k].name; seed++) {
        if (seed == 200)
            fail_msg("%s of %s changes nothing", fields[k].name, gen_layout_name(layout));
        const struct message message = estimate_motion(type ? type : 1 + seed % 3, seed);
        if (layout == GEN_LAYOUT_VME_NEIGHBOURS)
            rig.payload.dwords[5][1] &= ~(1u << 9); /* without an intra check they are not looked at */
        flip_each_bit(layout, GEN_VME_CONTROLS_BYTES, message, has_effect);
        while (fields[k].name && (has_effect[k] || fields[k].field.treatment != GEN_MODELLED))
            k++;
    }
}

static void motion_estimation_accounts_for_every_bit(void **state)
{
    check_motion_layout(GEN_LAYOUT_VME_CONTROLS, 0);
    check_motion_layout(GEN_LAYOUT_VME_COSTS, 0);
    check_motion_layout(GEN_LAYOUT_VME_PATH, MODEL_IME);
    check_motion_layout(GEN_LAYOUT_VME_RECORD, MODEL_IME);
    check_motion_layout(GEN_LAYOUT_VME_NEIGHBOURS, MODEL_SIC);
}

/* One message of each family, with the bits that leave its decoded form as it is. */
static const struct {
    uint32_t sfid, descriptor, ignored;
} families[] = {
    {GEN_SFID_DATA0, 0x02880300, 1 << 13},          /* oword block */
    {GEN_SFID_CONSTANT_CACHE, 0x02884300, 1 << 13}, /* unaligned oword block */
    {GEN_SFID_DATA0, 0x0680C200, 1 << 13 | 1 << 9}, /* dword gather */
    {GEN_SFID_DATA0, 0x0E030400, 1 << 13},          /* byte scatter */
    {GEN_SFID_DATA0, 0x0219E000, 0x3F00},           /* fence */
    {GEN_SFID_DATA0, 0x028C1004, 1 << 15},          /* scratch read */
    {GEN_SFID_DATA1, 0x06806E00},                   /* untyped read */
    {GEN_SFID_DATA1, 0x0E80B700},                   /* atomic */
    {GEN_SFID_DATA1, 0x02890000},                   /* media block */
    {GEN_SFID_DATA1, 0x08815E00},                   /* typed read */
    {GEN_SFID_DATA1, 0x0881A700},                   /* typed atomic */
    {GEN_SFID_DATA1, 0x0E8401FF, 1 << 13},          /* A64 gather */
    {GEN_SFID_DATA1, 0x028D1AFF, 1 << 13},          /* A64 block */
    {GEN_SFID_DATA1, 0x0E84A7FF},                   /* A64 atomic */
    {GEN_SFID_DATA1, 0x0E8761FF},                   /* A64 float atomic */
    {GEN_SFID_SAMPLER, SAMPLE_LOD},
    {GEN_SFID_SAMPLER, SCALE_8X8},
    {GEN_SFID_VME, 0x14B9C000},
    {GEN_SFID_VME_REFINE, 0x10786000},
    {GEN_SFID_GATEWAY, 0x02000004, 3 << 15},         /* barrier */
    {GEN_SFID_SPAWNER, 0x02000010, 1 << 4 | 1 << 1}, /* end of thread */
};

static bool decode(uint32_t sfid, uint32_t descriptor, uint32_t extended, struct unit_request *request)
{
    struct unit_fault fault;
    memset(request, 0, sizeof *request);
    if (unit_decode(9, sfid, descriptor, extended, request, &fault))
        return true;
    unit_fault_describe(&fault, rig.fault, sizeof rig.fault);
    return false;
}

static void descriptors_account_for_every_bit(void **state)
{
    const uint32_t end_of_thread = 1u << 31, second_length = 0x7C0;
    for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
        struct unit_request original, flipped;
        assert_string_equal(decode(families[i].sfid, families[i].descriptor, 0, &original) ? "" : rig.fault,
                            "");
        uint32_t ignored = 0;
        for (uint32_t bit = 1; bit; bit <<= 1) {
            bool decodes = decode(families[i].sfid, families[i].descriptor ^ bit, 0, &flipped);
            // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): the decoder clears the padding
            if (decodes && !memcmp(&original, &flipped, sizeof original))
                ignored |= bit;
        }
        if (ignored != (families[i].ignored | end_of_thread))
            fail_msg("descriptor 0x%08x ignores the bits 0x%08x", families[i].descriptor, ignored);
        assert_true(decode(families[i].sfid, families[i].descriptor, ~second_length, &flipped));
        assert_memory_equal(&original, &flipped, sizeof original);
    }
}

static void a_refused_descriptor_names_the_cause(void **state)
{
    rig_expect_fault(GEN_SFID_DATA1, 0x02890800,
                     "its MESSAGE_DESCRIPTOR sets bit 11 of dword 0, which is reserved");
    rig_expect_fault(GEN_SFID_DATA1, 0x028900FC, "sets binding to 252, which is not implemented");
    rig_expect_fault(GEN_SFID_DATA1, 0x0E840107, "sets binding to 7");
    rig_expect_fault(GEN_SFID_DATA1, 0x06804E00, "sets untyped_simd to 0");
    rig_expect_fault(GEN_SFID_GATEWAY, 0x02104004, "sets gateway_acknowledges to 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(surface_states_account_for_every_bit),
        rig_test(sampler_states_account_for_every_bit),
        rig_test(headers_account_for_every_bit),
        rig_test(descriptors_account_for_every_bit),
        rig_test(motion_estimation_accounts_for_every_bit),
        rig_test(a_refused_descriptor_names_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
