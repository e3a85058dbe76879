/* Describes each plane of a surface to the HAL as one entry of the binding table. Fixed indexes are bound
 * first, and a CM kernel's arguments then take the lowest free ones. Each bound surface is also recorded
 * as a use, for the dependency graph, and in the event's record. */
#include "task/bindings.h"

#include "device/device.h"
#include "gen/message.h"
#include "hal/hal.h"
#include "isa_loader/debug.h"
#include "surface/media.h"

#include <inttypes.h>
#include <string.h>

/* The sampler reads NV12 as one surface. Media block messages, and other formats, need an entry for each
 * plane. */
static uint32_t entry_count(const struct surface *surface, bool sampled)
{
    if (surface->view_params.unit)
        return media_entry_count(&surface->view, surface->view_params.unit);
    return sampled && surface->view.format->id == CM_FORMAT_NV12 ? 1 : surface->view.format->plane_count;
}

/* Only a 2D surface can have a Vertical Line Stride (BXT PRM vol. 2c), so a 1D one steps over the other
 * field's rows itself. */
static void select_field_layers(struct hal_binding *binding)
{
    uint32_t first_row = binding->field == CM_FIELD_BOTTOM;
    binding->offset += (uint64_t)first_row * binding->pitch_bytes;
    binding->height = DIV_ROUND_UP(binding->height - first_row, 2);
    binding->slice_rows *= 2;
    binding->field = CM_FIELD_BOTH;
}

static void shape_image(struct hal_binding *binding, const struct layout *view, enum isa_image_shape shape)
{
    bool has_slices = view->type == CM_SURFACE_3D;
    binding->depth = has_slices ? view->depth : 0;
    binding->slice_rows = has_slices ? view->slice_rows : 0;
    if (shape == ISA_IMAGE_1D || shape == ISA_IMAGE_1D_ARRAY) {
        binding->type = HAL_SURFACE_IMAGE_1D;
        /* The distance between a 1D array's layers counts pixels. */
        binding->slice_rows = binding->pitch_bytes / view->format->planes[0].pixel_bytes;
        if (binding->field)
            select_field_layers(binding);
        binding->height = shape == ISA_IMAGE_1D ? 0 : binding->height;
    } else {
        binding->type =
            has_slices && shape != ISA_IMAGE_2D_ARRAY ? HAL_SURFACE_IMAGE_3D : HAL_SURFACE_IMAGE_2D;
    }
}

static struct hal_binding describe_plane(const struct surface *surface, uint32_t index, bool sampled,
                                         enum isa_image_shape shape)
{
    const struct layout *view = &surface->view;
    const struct cm_plane *plane = &view->planes[index];
    struct hal_binding binding = {
        .bo = surface->owner->bo,
        .offset = plane->offset,
        .width = plane->row_bytes,
        .format = view->format->planes[index].hardware,
        .type = HAL_SURFACE_BUFFER,
        .uncached = surface->view_params.uncached,
    };
    if (view->type == CM_SURFACE_BUFFER)
        return binding;
    binding.type = HAL_SURFACE_BLOCKS;
    binding.height = plane->rows;
    binding.pitch_bytes = plane->pitch;
    binding.tiling = view->tiling;
    binding.field = surface->view_params.field;
    binding.rotation = surface->view_params.quarter_turns;
    if (!sampled && view->type == CM_SURFACE_2D)
        return binding;
    binding.width /= view->format->planes[index].pixel_bytes;
    shape_image(&binding, view, shape);
    if (entry_count(surface, sampled) < view->format->plane_count) {
        binding.format = GEN_FORMAT_PLANAR_420_8;
        binding.chroma_row = MIN((view->planes[1].offset - plane->offset) / plane->pitch, UINT32_MAX);
    }
    return binding;
}

static bool record_plane(struct bindings *bindings, const struct layout *view, uint32_t index,
                         uint32_t binding)
{
    const struct cm_plane *plane = &view->planes[index];
    struct binding_record record = {
        bindings->record->bindings,
        binding,
        {.type = view->type,
         .format = view->format->id,
         .tiling = layout_public_tiling(view),
         .plane = index,
         .width = plane->row_bytes / view->format->planes[index].pixel_bytes,
         .height = plane->rows,
         .depth = view->depth,
         .pitch = plane->pitch,
         .slice_pitch = (size_t)view->slice_rows * plane->pitch,
         .offset = plane->offset},
    };
    return (bindings->record->bindings = arena_copy(bindings->snapshot->records, &record, 1, sizeof record));
}

static bool are_free(const struct bindings *bindings, uint32_t first, uint32_t count)
{
    for (uint32_t i = first; i < first + count; i++)
        if (i >= HAL_MAX_BINDINGS || bindings->taken[i / 64] >> i % 64 & 1)
            return false;
    return true;
}

/* Linear chroma that starts on an unsuitable row is no obstacle: the HAL stages it. */
static bool check_sampled_nv12(const struct layout *view, const struct gen_info *gen)
{
    const struct cm_plane *luma = &view->planes[0], *chroma = &view->planes[1];
    size_t unit = (size_t)luma->pitch * (view->tiling == GEN_TILING_LINEAR ? 1 : GEN_PLANAR_ROW_ALIGNMENT);
    if (chroma->pitch != luma->pitch || chroma->offset < luma->offset ||
        (chroma->offset - luma->offset) % unit)
        return fail_with(
            CM_SURFACE_FORMAT_NOT_SUPPORTED,
            "this NV12 surface's chroma does not start on a row of its luma; pass a view of each plane");
    return gen_allows_planar_size(gen->ver, view->width, view->height) ||
           fail_with(
               view->height % 4 ? CM_INVALID_HEIGHT : CM_INVALID_WIDTH,
               "the sampler cannot read NV12 of %ux%u as one surface: the height, and on Gen8 the width, "
               "must be a multiple of 4; pass a view of each plane",
               view->width, view->height);
}

/* Media block messages can reach some layouts that a surface state for the sampler cannot describe. */
static bool check_image(const struct bindings *bindings, const struct layout *view, const struct isa_arg *arg)
{
    const struct cm_plane *planes = view->planes;
    enum isa_image_shape shape = arg ? arg->image_shape : ISA_IMAGE_2D;
    if (view->format->id == CM_FORMAT_NV12 &&
        !check_sampled_nv12(view, bindings->snapshot->device->info->gen))
        return false;
    if ((shape == ISA_IMAGE_1D || shape == ISA_IMAGE_1D_ARRAY) && view->tiling != GEN_TILING_LINEAR)
        return fail_with(CM_INVALID_ARG_VALUE, "a 1D image cannot be tiled");
    return shape != ISA_IMAGE_1D_ARRAY ||
           (bindings->snapshot->device->info->gen->ver > 8 &&
            planes[0].pitch % (4 * view->format->planes[0].pixel_bytes) == 0) ||
           fail_with(CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE,
                     "a 1D array needs Gen9 or later, and a pitch that is a multiple of 4 pixels");
}

/* What a RENDER_SURFACE_STATE can say (BXT PRM vol. 2c: Width, Depth, Surface QPitch and Y Offset for U or UV
 * Plane). Any surface fits when it is bound in the plainest way; see surface/layout.h. */
enum {
    MAX_BLOCK_ROW_BYTES = 4 << 14,
    MAX_LAYERS = 2048,
    MAX_LAYER_PIXELS = 0x1FFFC,
    MAX_CHROMA_ROW = 0x3FFF
};
/* Mesa's isl.c quotes this from the BDW PRM, vol. 5. Later generations take more than can be allocated. */
#define GEN8_MAX_IMAGE_BYTES (UINT64_C(1) << 31)

static bool check_state_limits(const struct hal_binding *binding, const struct gen_info *gen)
{
    if (binding->type == HAL_SURFACE_BUFFER)
        return true;
    if (binding->type == HAL_SURFACE_BLOCKS && binding->width > MAX_BLOCK_ROW_BYTES)
        return fail_with(CM_INVALID_WIDTH,
                         "media blocks reach rows of at most %d bytes, not %u; pass a narrower view",
                         MAX_BLOCK_ROW_BYTES, binding->width);
    if (binding->chroma_row > MAX_CHROMA_ROW)
        return fail_with(CM_INVALID_HEIGHT,
                         "the sampler finds NV12's chroma at most %d rows after its luma, not %u; pass a "
                         "view of each plane",
                         MAX_CHROMA_ROW, binding->chroma_row);
    bool is_1d_array = binding->type == HAL_SURFACE_IMAGE_1D && binding->height > 1;
    if (is_1d_array && binding->height > MAX_LAYERS)
        return fail_with(CM_INVALID_HEIGHT,
                         "a 1D array has at most %d layers, not %u; pass a view of fewer rows", MAX_LAYERS,
                         binding->height);
    if (is_1d_array && binding->slice_rows > MAX_LAYER_PIXELS)
        return fail_with(CM_INVALID_ARG_VALUE, "a 1D array's layers lie at most %d pixels apart, not %u",
                         MAX_LAYER_PIXELS, binding->slice_rows);
    if (gen->ver > 8)
        return true;
    uint64_t chroma_end = binding->chroma_row + binding->height / 2;
    uint64_t rows =
        binding->depth ? (uint64_t)binding->depth * binding->slice_rows : MAX(binding->height, chroma_end);
    return rows * binding->pitch_bytes <= GEN8_MAX_IMAGE_BYTES ||
           fail_with(CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE,
                     "on Gen8 an image has at most 2 GiB, not %" PRIu64 " bytes",
                     rows * binding->pitch_bytes);
}

static void take_index(struct bindings *bindings, uint32_t index)
{
    bindings->taken[index / 64] |= UINT64_C(1) << index % 64;
}

static void add_entry(struct bindings *bindings, uint32_t index, const struct surface *surface, bool write)
{
    bindings->entries[bindings->binding_count].index = index;
    bindings->entries[bindings->binding_count].write = write;
    bindings->surfaces[bindings->binding_count++] = surface;
    take_index(bindings, index);
}

static bool check_free(const struct bindings *bindings, uint32_t first, uint32_t count)
{
    return are_free(bindings, first, count) || fail_with(CM_KERNELPAYLOAD_SURFACE_INVALID_BTINDEX,
                                                         "binding %u is taken, or outside the table", first);
}

/* Binds `picture` for the media unit of `surface`: that surface itself, or one of its references. */
static bool bind_picture(struct bindings *bindings, uint32_t first, const struct surface *surface,
                         struct surface *picture)
{
    const struct cm_view_params *params = &surface->view_params;
    const struct layout *view = &picture->view;
    if (!media_check_view(view, params, bindings->snapshot->device->info->gen->ver))
        return false;
    for (uint32_t plane = 0; plane < media_entry_count(view, params->unit); plane++) {
        struct media_plane media = media_describe_plane(view, plane, params);
        bindings->entries[bindings->binding_count] = (struct hal_binding){
            .bo = picture->owner->bo,
            .offset = view->planes[plane].offset,
            .width = media.width,
            .height = media.height,
            .pitch_bytes = view->planes[plane].pitch,
            .chroma_row = media.chroma_row,
            .format = media.format,
            .type = HAL_SURFACE_MEDIA,
            .tiling = view->tiling,
            .field = picture->view_params.field,
            .uncached = picture->view_params.uncached,
            .rotation = params->quarter_turns,
            .chroma_halves_x = media.chroma_halves_x,
            .chroma_quarters_y = media.chroma_quarters_y,
            .mirrored = params->mirrored,
        };
        add_entry(bindings, first + plane, surface, /*write=*/false);
        if (!record_plane(bindings, view, plane, first + plane))
            return false;
    }
    return snapshot_use(bindings->snapshot, picture, /*write=*/false);
}

static uint32_t reference_count(const struct surface *surface)
{
    return surface->references && surface->view_params.unit == CM_UNIT_VME ? surface->references->count : 0;
}

/* The VME unit finds the references in the entries that follow the source's. This and the other rare
 * paths are not inlined, which would slow every task. */
__attribute__((noinline)) static bool bind_media(struct bindings *bindings, uint32_t first,
                                                 struct surface *surface)
{
    if (!check_free(bindings, first, entry_count(surface, false) + reference_count(surface)) ||
        !bind_picture(bindings, first, surface, surface))
        return false;
    for (uint32_t i = 0; i < reference_count(surface); i++) {
        const cm_surface *handle = surface->references->pictures[i];
        take_index(bindings, first + 1 + i);
        if (!handle)
            continue;
        struct surface *reference = object_find(bindings->snapshot->device, handle, &surface_class);
        if (!reference || !bind_picture(bindings, first + 1 + i, surface, reference))
            return fail_in_context("%s reference %u", i % 2 ? "backward" : "forward", i / 2);
    }
    return true;
}

/* `arg` is the OpenCL argument that it is for, or NULL. */
static bool bind_at(struct bindings *bindings, uint32_t first, struct surface *surface,
                    const struct isa_arg *arg, bool write)
{
    if (surface->view_params.unit)
        return arg ? fail_with(CM_INVALID_ARG_VALUE, "only CM kernels can use a view for a media unit")
                   : bind_media(bindings, first, surface);
    bool sampled = arg ? !arg->media_block : surface->view_params.sampled;
    uint32_t count = entry_count(surface, sampled);
    if (arg && count > 1)
        return fail_with(CM_SURFACE_FORMAT_NOT_SUPPORTED, "an image cannot be %s; pass a view of each plane",
                         surface->view.format->name);
    if ((sampled && !check_image(bindings, &surface->view, arg)) || !check_free(bindings, first, count))
        return false;
    for (uint32_t plane = 0, index = first; plane < count; plane++, index++) {
        struct hal_binding *binding = &bindings->entries[bindings->binding_count];
        *binding = describe_plane(surface, plane, sampled, arg ? arg->image_shape : ISA_IMAGE_2D);
        if (!check_state_limits(binding, bindings->snapshot->device->info->gen))
            return false;
        add_entry(bindings, index, surface, write);
        if (!record_plane(bindings, &surface->view, plane, index))
            return false;
    }
    return snapshot_use(bindings->snapshot, surface, write);
}

/* A surface that is passed twice is bound once, and is writable if either argument writes it. */
static bool upgrade_to_write(struct bindings *bindings, uint32_t entry, struct surface *surface, bool write)
{
    if (!write || bindings->entries[entry].write || surface->view_params.unit)
        return true;
    for (; entry < bindings->binding_count && bindings->surfaces[entry] == surface; entry++)
        bindings->entries[entry].write = true;
    return snapshot_use(bindings->snapshot, surface, true);
}

bool bindings_assign_surface(struct bindings *bindings, const cm_surface *handle, bool write, uint32_t *index)
{
    *index = 0;
    struct surface *surface = handle ? object_find(bindings->snapshot->device, handle, &surface_class) : NULL;
    if (!surface)
        return !handle;
    for (uint32_t i = 0; i < bindings->binding_count; i++)
        if (bindings->surfaces[i] == surface) {
            *index = bindings->entries[i].index;
            return upgrade_to_write(bindings, i, surface, write);
        }

    uint32_t count = entry_count(surface, surface->view_params.sampled) + reference_count(surface);
    uint32_t first = bindings->next_binding;
    while (first < BINDING_END && !are_free(bindings, first, count))
        first++;
    if (first + count > BINDING_END)
        return fail_with(CM_EXCEED_SURFACE_AMOUNT,
                         "a kernel can have at most %u surfaces, counting each plane",
                         BINDING_END - first_binding(bindings->snapshot->device->info->gen));
    if (first == bindings->next_binding)
        bindings->next_binding += count;
    *index = first;
    return bind_at(bindings, first, surface, NULL, write);
}

bool bindings_bind_sampler(struct bindings *bindings, uint32_t index, const struct hal_sampler *sampler)
{
    if (index >= HAL_MAX_SAMPLERS)
        return fail_with(CM_EXCEED_SAMPLER_AMOUNT, "a kernel can have at most %d samplers", HAL_MAX_SAMPLERS);
    if (!bindings->sampler_mask)
        memset(bindings->samplers, 0, sizeof bindings->samplers);
    bindings->samplers[index] = *sampler;
    bindings->sampler_mask |= 1u << index;
    return true;
}

bool bindings_assign_sampler(struct bindings *bindings, const struct sampler_value *sampler, uint32_t *index)
{
    if (sampler->sampler8x8)
        return bindings_assign_sampler8x8(bindings, sampler->sampler8x8, index);
    for (*index = 0; *index < HAL_MAX_SAMPLERS; ++*index)
        if (bindings->sampler_mask >> *index & 1 &&
            sampler_equal(&bindings->samplers[*index], &sampler->state))
            return true;
    for (*index = 0; *index < HAL_MAX_SAMPLERS; ++*index)
        if (bindings_has_sampler_room(bindings, *index * GEN_SAMPLER_STATE_BYTES, GEN_SAMPLER_STATE_BYTES))
            break;
    return bindings_bind_sampler(bindings, *index, &sampler->state);
}

static void add_buffer(struct bindings *bindings, struct gem_bo *bo, bool write)
{
    bindings->buffers[bindings->buffer_count++] = (struct hal_buffer){bo, write};
}

static bool add_addressed(struct bindings *bindings, struct surface *surface, bool write)
{
    add_buffer(bindings, surface->owner->bo, write);
    return snapshot_use(bindings->snapshot, surface, write);
}

bool bindings_bind_argument(struct bindings *bindings, const struct isa_arg *arg, struct surface *surface,
                            bool write)
{
    if (arg->fixed_index == ISA_NO_INDEX)
        return add_addressed(bindings, surface, write);
    return bind_at(bindings, arg->fixed_index, surface, arg, write);
}

/* Newer compilers may read a program's own data through the binding table. */
static bool bind_segment(struct bindings *bindings, struct isa_segment_binding wanted)
{
    const struct program *program = bindings->kernel->program;
    int32_t segment = isa_program_find_segment(program->isa, wanted.kind);
    if (segment == ISA_NO_INDEX)
        return true;
    if (!are_free(bindings, wanted.index, 1))
        return fail_with(CM_KERNELPAYLOAD_SURFACE_INVALID_BTINDEX,
                         "binding %u is taken, or outside the table", wanted.index);
    bindings->taken[wanted.index / 64] |= UINT64_C(1) << wanted.index % 64;
    bindings->surfaces[bindings->binding_count] = NULL;
    bindings->entries[bindings->binding_count++] = (struct hal_binding){
        .bo = program->segments[segment],
        .width = isa_segment_size(&program->isa->segments[segment]),
        .format = GEN_FORMAT_RAW,
        .index = (uint8_t)wanted.index,
        .type = HAL_SURFACE_BUFFER,
        .write = wanted.kind == ISA_SEGMENT_GLOBAL,
    };
    return true;
}

static bool begin_opencl(struct bindings *bindings)
{
    const struct kernel *kernel = bindings->kernel;
    const struct program *program = kernel->program;
    /* The two are the private memory and the print buffer. */
    size_t most = program->isa->segment_count + kernel->isa->arg_count + 2;
    if (!(bindings->buffers = arena_take(bindings->snapshot->scratch, most, sizeof *bindings->buffers)))
        return false;
    for (uint32_t i = 0; i < program->isa->segment_count; i++)
        add_buffer(bindings, program->segments[i], program->isa->segments[i].kind == ISA_SEGMENT_GLOBAL);
    for (uint32_t i = 0; i < kernel->isa->segment_binding_count; i++)
        if (!bind_segment(bindings, kernel->isa->segment_bindings[i]))
            return false;
    if (kernel->entry->private_memory)
        add_buffer(bindings, kernel->entry->private_memory, true);
    for (uint32_t i = 0; i < kernel->isa->sampler_count; i++) {
        struct cm_sampler_params constant = sampler_describe_constant(&kernel->isa->samplers[i]);
        struct hal_sampler state = sampler_state(&constant);
        if (!bindings_bind_sampler(bindings, kernel->isa->samplers[i].index, &state))
            return false;
    }
    return !program->print_buffer || !isa_kernel_may_print(kernel->isa) ||
           add_addressed(bindings, program->print_buffer, true);
}

static bool bind_handle_at(struct bindings *bindings, uint32_t index, const cm_surface *handle)
{
    struct surface *surface = object_find(bindings->snapshot->device, handle, &surface_class);
    return surface && bind_at(bindings, index, surface, NULL, true);
}

/* The ordinary ones come first, so that each Sampler8x8 is checked against them. */
__attribute__((noinline)) static bool bind_fixed_samplers(struct bindings *bindings,
                                                          const struct fixed_bindings *fixed)
{
    for (uint32_t i = 0; i < HAL_MAX_SAMPLERS; i++)
        if (fixed->sampler_mask >> i & 1 && !fixed->samplers[i].sampler8x8 &&
            !bindings_bind_sampler(bindings, i, &fixed->samplers[i].state))
            return false;
    for (uint32_t i = 0; i < HAL_MAX_SAMPLERS; i++)
        if (fixed->sampler_mask >> i & 1 && fixed->samplers[i].sampler8x8 &&
            !bindings_bind_sampler8x8(bindings, i, fixed->samplers[i].sampler8x8))
            return fail_in_context("the sampler at index %u", i);
    return true;
}

static bool begin_cm(struct bindings *bindings)
{
    const struct kernel *kernel = bindings->kernel;
    struct device *device = bindings->snapshot->device;
    const struct gen_info *gen = device->info->gen;
    for (uint32_t i = 0; i < STATIC_BUFFER_COUNT; i++)
        if (kernel->static_buffers[i] &&
            !bind_handle_at(bindings, static_buffer_binding(gen, i), kernel->static_buffers[i]))
            return fail_in_context("static buffer %u", i);
    if (device->print_buffer && !kernel->static_buffers[PRINT_STATIC_BUFFER] &&
        !bind_at(bindings, static_buffer_binding(gen, PRINT_STATIC_BUFFER), device->print_buffer, NULL, true))
        return false;

    const struct fixed_bindings *fixed = kernel->fixed;
    for (uint32_t i = 0; fixed && i < BINDING_END; i++)
        if (fixed->surfaces[i] && !bind_handle_at(bindings, i, fixed->surfaces[i]))
            return fail_in_context("the surface at binding %u", i);
    return !fixed || bind_fixed_samplers(bindings, fixed);
}

bool bindings_begin(struct bindings *bindings, struct snapshot *snapshot, const struct kernel *kernel,
                    struct kernel_record *record)
{
    bindings->snapshot = snapshot;
    bindings->kernel = kernel;
    bindings->record = record;
    bindings->binding_count = bindings->sampler_mask = bindings->sampler8x8_count = bindings->buffer_count =
        0;
    bindings->next_binding = first_binding(snapshot->device->info->gen);
    bindings->buffers = NULL;
    memset(bindings->taken, 0, sizeof bindings->taken);
    return (kernel_is_opencl(kernel) ? begin_opencl(bindings) : begin_cm(bindings)) ||
           fail_in_context("kernel %s", kernel->isa->name);
}

/* Lets the checker's reports say which argument of a CM kernel is behind a binding. */
__attribute__((noinline)) static void name_bindings(const struct bindings *bindings)
{
    const struct kernel *kernel = bindings->kernel;
    struct isa_debug described;
    isa_describe_kernel(kernel->program->isa, kernel->isa,
                        isa_kernel_code(kernel->isa, kernel->object.device->info->gen), &described);
    described.debug.binding_count = MAX(described.debug.binding_count, HAL_MAX_BINDINGS);
    for (uint32_t i = 0; i < kernel->isa->arg_count; i++) {
        const struct argument *argument = &kernel->args[i];
        const char *name = isa_arg_label(kernel->isa, i, described.numbers[i]);
        for (uint32_t entry = 0; arg_is_surface(&kernel->isa->args[i]) && entry < bindings->binding_count;
             entry++)
            for (size_t at = 0; at < argument->size; at += sizeof(void *))
                if (!memcmp(kernel->values + argument->offset + at, &bindings->surfaces[entry]->object.handle,
                            sizeof(void *)))
                    described.bindings[bindings->entries[entry].index] = name;
    }
    hal_code_describe(kernel->entry->code, &described.debug);
}

/* A kernel may follow a pointer into any surface whose address the application knows. */
__attribute__((noinline)) static bool add_all_addressed(struct bindings *bindings)
{
    const struct surface_manager *manager = &bindings->snapshot->device->surfaces;
    struct hal_buffer *buffers = arena_take(
        bindings->snapshot->scratch, bindings->buffer_count + manager->addressed_count, sizeof *buffers);
    if (!buffers)
        return false;
    for (uint32_t i = 0; i < bindings->buffer_count; i++)
        buffers[i] = bindings->buffers[i];
    bindings->buffers = buffers;
    for (struct surface *surface = manager->addressed; surface; surface = surface->next_addressed)
        if (!add_addressed(bindings, surface, /*write=*/true))
            return false;
    return true;
}

bool bindings_end(struct bindings *bindings, struct hal_kernel *out)
{
    struct arena *scratch = bindings->snapshot->scratch;
    const struct gem_info *info = bindings->snapshot->device->info;
    if (!kernel_is_opencl(bindings->kernel)) {
        /* A CM binary does not say whether it prints. If it does while there is no print buffer, it must find
         * a null surface, and not whatever follows the end of its binding table. */
        out->last_null_binding = static_buffer_binding(info->gen, PRINT_STATIC_BUFFER);
        if (info->wants_lines)
            name_bindings(bindings);
    }
    if (bindings->snapshot->device->surfaces.addressed &&
        hal_code_follows_pointers(bindings->kernel->entry->code) && !add_all_addressed(bindings))
        return false;
    out->sampler8x8_count = bindings->sampler8x8_count;
    if (out->sampler8x8_count &&
        !(out->samplers8x8 =
              arena_copy(scratch, bindings->samplers8x8, out->sampler8x8_count, sizeof *out->samplers8x8)))
        return false;
    out->buffers = bindings->buffers;
    out->buffer_count = bindings->buffer_count;
    out->binding_count = bindings->binding_count;
    out->sampler_count = bindings->sampler_mask ? 32 - __builtin_clz(bindings->sampler_mask) : 0;
    return (out->bindings =
                arena_copy(scratch, bindings->entries, out->binding_count, sizeof *out->bindings)) &&
           (!out->sampler_count || (out->samplers = arena_copy(scratch, bindings->samplers,
                                                               out->sampler_count, sizeof *out->samplers)));
}
