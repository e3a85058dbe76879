/* Integer motion estimation, IME (the manual, 3.1.2 and 3.4.1). It searches a window of the reference one
 * unit of 4x4 positions at a time, and keeps a record of the best match of each partition. The units come
 * from the message's path, and after that from where the matches lie. Of equal matches the first one wins. */
#include "vgpu/units/vme/vme.h"

enum { MIN_WINDOW = 20, MAX_WINDOW = 64, CACHE_BYTES = 2048, MAX_UNITS = 63, PATH_STEPS = 56 };
enum { MAX_POSITIONS = MAX_WINDOW - VME_SIZE, MAJOR_PARTITIONS = VME_PARTITIONS - VME_FIRST_8X8 };
#define PARTITION_BITS(first, count) (low_bits(count) << (first))

struct window {
    int32_t x, y;           /* from the macroblock to its corner */
    uint32_t columns, rows; /* of units */
    uint16_t searched[MAX_POSITIONS / VME_UNIT_SIZE];
    uint8_t pixels[CACHE_BYTES];
};

/* The search for one record. */
struct walk {
    struct vme *vme;
    struct window *window;
    struct vme_record *record;
    uint64_t wanted; /* a bit for each partition whose match is needed */
    bool may_stop_early;
    /* The vector cost of each column and row of positions, for each quadrant's cost centre. */
    uint16_t costs[4][2][MAX_POSITIONS];
    bool has_one_centre;
};

static uint64_t wanted_partitions(const struct vme *vme)
{
    /* In the order of the bits that forbid them. */
    static const uint8_t shapes[][2] = {{VME_WHOLE, 1},     {VME_FIRST_16X8, 2}, {VME_FIRST_8X16, 2},
                                        {VME_FIRST_8X8, 4}, {VME_FIRST_8X4, 8},  {VME_FIRST_4X8, 8},
                                        {VME_FIRST_4X4, 16}};
    uint64_t wanted = PARTITION_BITS(VME_WHOLE, 1);
    UNIT_FOR_EACH_BIT (shape, ~vme->controls.forbidden_shapes & low_bits(ARRAY_SIZE(shapes)))
        wanted |= PARTITION_BITS(shapes[shape][0], shapes[shape][1]);
    if (vme->controls.adaptive)
        wanted |= PARTITION_BITS(VME_FIRST_8X8, 4);
    return wanted | (vme->access->request->streams_out ? PARTITION_BITS(VME_FIRST_8X8, MAJOR_PARTITIONS) : 0);
}

static void tabulate_costs(struct walk *walk, unsigned direction)
{
    const struct window *window = walk->window;
    const struct vme_vector first = vme_cost_centre(walk->vme, 0, direction);
    walk->has_one_centre = true;
    for (unsigned quadrant = 1; quadrant < 4; quadrant++) {
        struct vme_vector centre = vme_cost_centre(walk->vme, quadrant, direction);
        walk->has_one_centre &= centre.x == first.x && centre.y == first.y;
    }
    for (unsigned quadrant = 0; quadrant < (walk->has_one_centre ? 1 : 4); quadrant++) {
        struct vme_vector centre = vme_cost_centre(walk->vme, quadrant, direction);
        for (unsigned axis = 0; axis < 2; axis++) {
            int32_t distance = axis ? 4 * window->y - centre.y : 4 * window->x - centre.x;
            for (unsigned i = 0; i < (axis ? window->rows : window->columns) * VME_UNIT_SIZE; i++) {
                uint32_t cost = vme_distance_cost(walk->vme, distance + 4 * (int32_t)i);
                walk->costs[quadrant][axis][i] = MIN(cost, VME_MAX_VECTOR_COST);
            }
        }
    }
}

static void cost_unit(const uint16_t *restrict across, const uint16_t *restrict down,
                      struct vme_positions *restrict costs)
{
    for (unsigned y = 0; y < VME_UNIT_SIZE; y++)
        for (unsigned x = 0; x < VME_UNIT_SIZE; x++)
            costs->at[y * VME_UNIT_SIZE + x] = MIN((int16_t)(across[x] + down[y]), VME_MAX_VECTOR_COST);
}

/* By value, so that the compiler sees no overlap and vectorises it. */
static struct vme_positions add_positions(struct vme_positions a, struct vme_positions b)
{
    for (unsigned i = 0; i < VME_UNIT_POSITIONS; i++)
        a.at[i] += b.at[i];
    return a;
}

static bool is_unsearched(const struct window *window, uint32_t column, uint32_t row)
{
    return column < window->columns && row < window->rows && !(window->searched[row] >> column & 1);
}

/* Does nothing for a unit that lies outside the window or has been searched. */
static __attribute__((noinline)) void search_unit(struct walk *walk, uint32_t column, uint32_t row)
{
    struct vme *vme = walk->vme;
    struct window *window = walk->window;
    if (!is_unsearched(window, column, row))
        return;
    window->searched[row] |= 1 << column;
    vme->summary.searched_units++;

    const uint32_t x = column * VME_UNIT_SIZE, y = row * VME_UNIT_SIZE, pitch = vme->controls.window_width;
    struct vme_positions distortions[VME_PARTITIONS], costs[4];
    vme_measure_unit(vme->inter_metric, &vme->source, window->pixels + y * pitch + x, pitch, distortions);
    for (unsigned i = VME_FIRST_8X4; i < VME_PARTITIONS; i++)
        distortions[i] =
            add_positions(distortions[vme_partitions[i].halves[0]], distortions[vme_partitions[i].halves[1]]);
    for (unsigned quadrant = 0; quadrant < (walk->has_one_centre ? 1 : 4); quadrant++)
        cost_unit(walk->costs[quadrant][0] + x, walk->costs[quadrant][1] + y, &costs[quadrant]);

    for (uint64_t left = walk->wanted; left; left &= left - 1) {
        unsigned i = __builtin_ctzll(left), quadrant = walk->has_one_centre ? 0 : vme_first_quadrant(i);
        struct vme_match *match = &walk->record->matches[i];
        int position = vme_find_better(&distortions[i], &costs[quadrant], &match->distortion);
        if (position >= 0)
            match->vector = (struct vme_vector){(int16_t)(4 * (window->x + x + position % VME_UNIT_SIZE)),
                                                (int16_t)(4 * (window->y + y + position / VME_UNIT_SIZE))};
    }
    if (walk->may_stop_early &&
        walk->record->matches[VME_WHOLE].distortion < vme_cost(vme->controls.early_stop_threshold))
        vme->summary.stopped_early = true;
}

/* Returns how many units count as used, which includes those that it had to pass over. */
static unsigned follow_path(struct walk *walk, unsigned start, unsigned used)
{
    const struct gen_vme_controls *controls = &walk->vme->controls;
    const uint8_t *steps = vme_payload(walk->vme, GEN_VME_PATH_REG);
    const unsigned stride =
        controls->separate_paths && controls->search_control >= GEN_VME_TWO_RECORDS ? 2 : 1;
    uint32_t column = start ? controls->start1_x : controls->start0_x;
    uint32_t row = start ? controls->start1_y : controls->start0_y;
    for (unsigned i = start % stride;
         used < MIN(controls->path_units, controls->max_units) && !walk->vme->summary.stopped_early;
         i += stride) {
        search_unit(walk, column, row);
        used++;
        if (i >= PATH_STEPS || !steps[i])
            break;
        column = (column + steps[i]) % 16;
        row = (row + (steps[i] >> 4)) % 16;
    }
    return used;
}

/* The position of a match in its window. */
static struct vme_vector position_of(struct vme_vector vector, int32_t window_x, int32_t window_y)
{
    return (struct vme_vector){(int16_t)(vector.x - 4 * window_x) >> 2,
                               (int16_t)(vector.y - 4 * window_y) >> 2};
}

/* Searches one more unit that touches the match of a quadrant. False if there is none. The manual does not
 * give the order. */
static bool search_beside_a_match(struct walk *walk)
{
    static const int8_t neighbours[8][2] = {{-1, 0},  {1, 0},  {0, -1}, {0, 1},
                                            {-1, -1}, {1, -1}, {-1, 1}, {1, 1}};
    for (unsigned quadrant = 0; quadrant < 4; quadrant++) {
        const struct vme_match *match = &walk->record->matches[VME_FIRST_8X8 + quadrant];
        const struct vme_vector position = position_of(match->vector, walk->window->x, walk->window->y);
        for (unsigned i = 0; match->distortion <= VME_MAX_DISTORTION && i < ARRAY_SIZE(neighbours); i++) {
            uint32_t column = (position.x + neighbours[i][0]) >> 2,
                     row = (position.y + neighbours[i][1]) >> 2;
            if (is_unsearched(walk->window, column, row)) {
                search_unit(walk, column, row);
                return true;
            }
        }
    }
    return false;
}

static void search_for_record(struct vme *vme, struct window *window, unsigned index,
                              struct vme_record *record)
{
    const struct gen_vme_controls *controls = &vme->controls;
    struct walk walk = {vme, window, record, wanted_partitions(vme),
                        .may_stop_early = controls->stops_early && index == 0};
    unsigned direction = controls->search_control == GEN_VME_TWO_WINDOWS ? index : GEN_VME_FORWARD;
    for (unsigned i = 0; i < VME_PARTITIONS; i++)
        record->matches[i] =
            (struct vme_match){VME_MAX_DISTORTION + 1, .reference_id = vme_reference_id(vme, 0, direction)};
    tabulate_costs(&walk, index);

    bool has_two_starts = controls->search_control == GEN_VME_TWO_STARTS;
    if (has_two_starts)
        search_unit(&walk, controls->start0_x, controls->start0_y);
    unsigned used = follow_path(&walk, has_two_starts ? 1 : index, has_two_starts);
    while (controls->adaptive && used < controls->max_units && !vme->summary.stopped_early &&
           search_beside_a_match(&walk))
        used++;
}

static bool load_window(struct vme *vme, unsigned direction, struct window *window)
{
    const struct gen_vme_controls *controls = &vme->controls;
    struct vme_picture reference;
    if (!vme_open_reference(vme, 0, direction, &reference))
        return false;
    window->x = direction ? controls->window1_x : controls->window0_x;
    window->y = direction ? controls->window1_y : controls->window0_y;
    window->columns = (controls->window_width - VME_SIZE) / VME_UNIT_SIZE;
    window->rows = (controls->window_height - VME_SIZE) / VME_UNIT_SIZE;
    __builtin_memset(window->searched, 0, sizeof window->searched);
    const struct vme_rectangle rectangle = {
        (int32_t)controls->source_x + window->x, (int32_t)controls->source_y + window->y,
        (int32_t)controls->window_width, (int32_t)controls->window_height};
    vme_fetch(&reference, rectangle, window->pixels, controls->window_width, vme->reads);
    return true;
}

static void keep_better(const struct vme *vme, struct vme_match *kept, struct vme_match other)
{
    if (other.distortion + vme_reference_cost(vme, other.reference_id) <
        kept->distortion + vme_reference_cost(vme, kept->reference_id))
        *kept = other;
}

/* A streamed record as arrays. The index of a partition is given by streamed_partition(). */
struct streamed_record {
    uint16_t distortions[MAJOR_PARTITIONS];
    uint16_t whole_reference;
    struct vme_vector whole_vector;
    uint32_t references, zero;
    struct vme_vector vectors[MAJOR_PARTITIONS - 1];
};
_Static_assert(sizeof(struct streamed_record) == GEN_VME_RECORD_BYTES, "it mirrors VME_RECORD");

static unsigned streamed_partition(unsigned index)
{
    return index < 4 ? VME_FIRST_16X8 + index : index < 8 ? VME_FIRST_8X8 + index - 4 : VME_WHOLE;
}

static bool stream_in(const struct vme *vme, unsigned direction, struct vme_record *record)
{
    const struct vme_part raw = vme_payload_part(vme, GEN_VME_IME_REGS + direction * GEN_VME_RECORD_REGS);
    struct streamed_record in;
    __builtin_memcpy(&in, &raw, sizeof in);
    for (unsigned i = 0; i < MAJOR_PARTITIONS; i++) {
        unsigned partition = streamed_partition(i);
        struct vme_match match = {in.distortions[i], in.whole_vector, in.whole_reference & 0xF};
        if (partition != VME_WHOLE)
            match = (struct vme_match){in.distortions[i], in.vectors[i], in.references >> 4 * i & 0xF};
        keep_better(vme, &record->matches[partition], match);
    }
    return unit_accept(vme->access, gen_check_vme_record(UNIT_ANY_VER, raw.dw));
}

static void stream_out(const struct vme *vme, unsigned direction, const struct vme_record *record)
{
    const struct vme_match *whole = &record->matches[VME_WHOLE];
    struct streamed_record out = {.whole_reference = whole->reference_id, .whole_vector = whole->vector};
    for (unsigned i = 0; i < MAJOR_PARTITIONS; i++) {
        const struct vme_match *match = &record->matches[streamed_partition(i)];
        out.distortions[i] = MIN(match->distortion, VME_MAX_DISTORTION);
        if (match != whole) {
            out.vectors[i] = match->vector;
            out.references |= (uint32_t)match->reference_id << 4 * i;
        }
    }
    unsigned reg = GEN_VME_REPLY_REGS + direction * GEN_VME_RECORD_REGS;
    __builtin_memcpy(vme->access->message->reply + reg * UNIT_REG_BYTES, &out, sizeof out);
}

static void report_borders(struct vme *vme, struct vme_shape shape)
{
    const struct gen_vme_controls *controls = &vme->controls;
    const int last_x = (int)controls->window_width - VME_SIZE - 1;
    const int last_y = (int)controls->window_height - VME_SIZE - 1;
    for (unsigned index = 0; index < vme_group_count(shape.major); index++) {
        const struct vme_group group = vme_group_of(vme, shape, index);
        unsigned direction = shape.directions >> 2 * index & 1;
        for (unsigned i = group.first; i < group.first + group.count; i++) {
            struct vme_vector at = position_of(vme->reply.vectors[vme_first_block(i)][direction],
                                               direction ? controls->window1_x : controls->window0_x,
                                               direction ? controls->window1_y : controls->window0_y);
            unsigned borders = (at.x <= 0) | (at.x >= last_x) << 1 | (at.y <= 0) << 2 | (at.y >= last_y) << 3;
            vme->summary.borders |= borders << 4 * direction;
        }
    }
}

static bool is_window_size(uint32_t pixels)
{
    return pixels >= MIN_WINDOW && pixels <= MAX_WINDOW && pixels % VME_UNIT_SIZE == 0;
}

static bool check_controls(const struct vme *vme, unsigned windows)
{
    const struct gen_vme_controls *controls = &vme->controls;
    uint32_t control = controls->search_control,
             pixels = windows * controls->window_width * controls->window_height;
    if (control != GEN_VME_ONE_START && control != GEN_VME_TWO_STARTS && control != GEN_VME_TWO_RECORDS &&
        control != GEN_VME_TWO_WINDOWS)
        return VME_REFUSE(vme, search_control);
    if (!is_window_size(controls->window_width))
        return VME_REFUSE(vme, window_width);
    if (!is_window_size(controls->window_height))
        return VME_REFUSE(vme, window_height);
    if (pixels > CACHE_BYTES)
        return unit_fail(vme->access->fault, UNIT_FAULT_WINDOW_SIZE, pixels);
    if (!controls->path_units || controls->path_units > MAX_UNITS)
        return VME_REFUSE(vme, path_units);
    if (!controls->max_units || controls->max_units > MAX_UNITS)
        return VME_REFUSE(vme, max_units);
    return true;
}

/* The descriptor does not say whether there is one record or two, so the decoder has made room for one. */
static bool check_lengths(const struct unit_access *a, unsigned records)
{
    const struct unit_request *r = a->request;
    uint32_t payload_regs = GEN_VME_IME_REGS + r->streams_in * records * GEN_VME_RECORD_REGS;
    uint32_t reply_regs = GEN_VME_REPLY_REGS + r->streams_out * records * GEN_VME_RECORD_REGS;
    if (r->payload_regs < payload_regs)
        return unit_fail(a->fault, UNIT_FAULT_SHORT_PAYLOAD, payload_regs);
    return r->reply_regs >= reply_regs || unit_fail(a->fault, UNIT_FAULT_SHORT_REPLY, reply_regs);
}

bool vme_search(struct vme *vme)
{
    const struct unit_request *request = vme->access->request;
    const unsigned control = vme->controls.search_control,
                   directions = control == GEN_VME_TWO_WINDOWS ? 2 : 1;
    if (!check_controls(vme, directions) || !check_lengths(vme->access, directions))
        return false;

    struct window window;
    struct vme_record records[2];
    for (unsigned index = 0; index < (control >= GEN_VME_TWO_RECORDS ? 2 : 1); index++) {
        if (index < directions && !load_window(vme, index, &window))
            return false;
        search_for_record(vme, &window, index, &records[index]);
    }
    for (unsigned i = 0; control == GEN_VME_TWO_RECORDS && i < VME_PARTITIONS; i++)
        keep_better(vme, &records[0].matches[i], records[1].matches[i]);
    for (unsigned direction = 0; direction < directions; direction++) {
        if (request->streams_in && !stream_in(vme, direction, &records[direction]))
            return false;
        if (request->streams_out)
            stream_out(vme, direction, &records[direction]);
    }
    report_borders(vme, vme_decide_shape(vme, records, directions));
    return true;
}
