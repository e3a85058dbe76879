/* The model works pixel by pixel and by brute force. It takes fields by their numbers in Intel's documents,
 * as in M1.7 bits 17:16, so that it also checks gen/vme_message.h. Intra prediction follows the text of
 * H.264. */
#include "vgpu/units/vme_model.h"

#include "util/macros.h"

#include <stdlib.h>
#include <string.h>

enum { NONE = 1 << 24, FORWARD = 0, BACKWARD, BOTH };

struct vector {
    int x, y;
};

struct block {
    int x, y, width, height;
};

static const struct model_scene *scene;
static const uint32_t (*m)[8];
static uint32_t (*w)[8];

#define M(reg, dword, high, low) ((int)(m[reg][dword] >> (low)&low_bits((high) - (low) + 1)))
#define BIT(reg, dword, bit) M(reg, dword, bit, bit)
#define EACH_PIXEL(b, step)                                  \
    for (int y = (b).y; y < (b).y + (b).height; y += (step)) \
        for (int x = (b).x; x < (b).x + (b).width; x += (step))

static int byte_at(int reg, int index)
{
    return ((const uint8_t *)m[reg])[index];
}

static int u4u4(int byte)
{
    return byte % 16 << byte / 16;
}

static struct vector unpack(uint32_t dword)
{
    return (struct vector){(int16_t)dword, (int16_t)(dword >> 16)};
}

static uint32_t pack(struct vector v)
{
    return (uint16_t)v.x | (uint32_t)v.y << 16;
}

static int z_order(int x, int y)
{
    static const int numbers[4][4] = {{0, 1, 4, 5}, {2, 3, 6, 7}, {8, 9, 12, 13}, {10, 11, 14, 15}};
    return numbers[y / 4][x / 4];
}

static int quadrant(struct block b)
{
    return z_order(b.x, b.y) / 4;
}

static int clip(int value)
{
    return CLAMP(value, 0, 255);
}

/* ---- Pixels and distortions ---- */

static int pixel(const uint8_t *plane, int rows, int is_field, int polarity, int x, int y)
{
    y = is_field ? 2 * CLAMP(y, 0, rows / 2 - 1) + polarity : CLAMP(y, 0, rows - 1);
    return plane[y * scene->pitch + CLAMP(x, 0, scene->width - 1)];
}

static int source(int x, int y)
{
    return pixel(scene->source, scene->height, BIT(0, 3, 6), BIT(1, 7, 19), M(0, 2, 15, 0) + x,
                 M(0, 2, 31, 16) + y);
}

static int reference_id(int q, int side)
{
    return byte_at(1, 24 + q) >> 4 * side & 15;
}

static int half_filter(int a, int b, int c, int d)
{
    return BIT(1, 7, 18) ? (b + c) / 2 : clip((5 * b + 5 * c - a - d) / 8);
}

/* x and y are in half pixels from the macroblock. */
static int half_sample(int q, int side, int x, int y)
{
    if (x % 2)
        return half_filter(half_sample(q, side, x - 3, y), half_sample(q, side, x - 1, y),
                           half_sample(q, side, x + 1, y), half_sample(q, side, x + 3, y));
    if (y % 2)
        return half_filter(half_sample(q, side, x, y - 3), half_sample(q, side, x, y - 1),
                           half_sample(q, side, x, y + 1), half_sample(q, side, x, y + 3));
    return pixel(scene->references[2 * reference_id(q, side) + side], scene->height, BIT(0, 3, 7),
                 BIT(1, 1, 8 + 4 * side + q), M(0, 2, 15, 0) + x / 2, M(0, 2, 31, 16) + y / 2);
}

static int quarter_sample(int q, int side, int x, int y)
{
    if (x % 2 && y % 2) {
        /* The samples b or s, and h or m, of H.264's figure 8-4. */
        int whole_x = (x + 1) & ~3, half_x = (x & ~3) + 2, whole_y = (y + 1) & ~3, half_y = (y & ~3) + 2;
        return (quarter_sample(q, side, half_x, whole_y) + quarter_sample(q, side, whole_x, half_y)) / 2;
    }
    if (x % 2 || y % 2)
        return (quarter_sample(q, side, x - x % 2, y - y % 2) +
                quarter_sample(q, side, x + x % 2, y + y % 2)) /
               2;
    return half_sample(q, side, x / 2, y / 2);
}

/* The source less its prediction. */
static int residual[16][16];

static void predict_inter(struct block b, int q, int direction, const struct vector v[2])
{
    EACH_PIXEL(b, 1)
    {
        int sides[2] = {0}, weight = direction == BOTH ? M(1, 1, 21, 16) : 64 * direction;
        for (int side = 0; side < 2; side++)
            if (direction != !side)
                sides[side] = quarter_sample(q, side, 4 * x + v[side].x, 4 * y + v[side].y);
        residual[y][x] = source(x, y) - ((64 - weight) * sides[0] + weight * sides[1] + 32) / 64;
    }
}

static int coefficient(const int down[4], const int across[4], int x, int y)
{
    int sum = 0;
    for (int i = 0; i < 16; i++)
        sum += down[i / 4] * across[i % 4] * residual[y + i / 4][x + i % 4];
    return abs(sum);
}

static int haar(int x, int y)
{
    static const int rows[4][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
    static const int fine[2][4] = {{1, -1, 0, 0}, {0, 0, 1, -1}}, pairs[2][4] = {{1, 1, 0, 0}, {0, 0, 1, 1}};
    static const int coarse[4] = {1, 1, -1, -1}, all[4] = {1, 1, 1, 1};
    int sum = coefficient(coarse, all, x, y) + (BIT(1, 7, 21) ? 0 : coefficient(all, all, x, y));
    for (int i = 0; i < 8; i++) {
        sum += coefficient(rows[i / 2], fine[i % 2], x, y);
        sum += i < 4 ? coefficient(fine[i / 2], pairs[i % 2], x, y) : 0;
        sum += i < 2 ? coefficient(pairs[i], coarse, x, y) : 0;
    }
    return MIN(sum, 4095);
}

static int measure(struct block b, bool is_intra)
{
    int sum = 0;
    EACH_PIXEL(b, 4)
    {
        int sad = 0, z = z_order(x, y);
        for (int i = 0; i < 16; i++)
            sad += abs(residual[y + i / 4][x + i % 4]);
        sum += (BIT(0, 3, is_intra ? 23 : 21) ? haar(x, y) : sad) >>
               (BIT(1, 7, 20) && !is_intra ? M(1, 3, 2 * z + 1, 2 * z) : 0);
    }
    return sum;
}

/* ---- Costs ---- */

static int distance_cost(int distance)
{
    static const int points[] = {0, 1, 2, 4, 8, 16, 32, 64};
    distance = abs(distance) / (1 << M(1, 7, 17, 16));
    for (int i = 0; i < 7; i++) {
        int low = u4u4(byte_at(2, 12 + i)), high = u4u4(byte_at(2, 13 + i));
        if (distance < points[i + 1])
            return (low * (points[i + 1] - distance) + high * (distance - points[i])) /
                   (points[i + 1] - points[i]);
    }
    return u4u4(byte_at(2, 19)) + distance - 64;
}

static int vector_cost(struct vector v, struct block b, int side)
{
    struct vector centre = unpack(m[3][2 * quadrant(b) + side]);
    return MIN(distance_cost(v.x - centre.x) + distance_cost(v.y - centre.y), 1023);
}

static int reference_cost(int id)
{
    static const int factors[16] = {0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3, 3};
    return u4u4(byte_at(2, 10)) * (BIT(1, 7, 22) ? id : factors[id]);
}

static int direction_cost(int direction)
{
    return direction == (BIT(2, 2, 15) ? FORWARD : BACKWARD) ? u4u4(M(2, 2, 14, 8)) : 0;
}

/* ---- Shapes ---- */

/* In the order of the bits that forbid them. */
static const struct vector sizes[7] = {{16, 16}, {16, 8}, {8, 16}, {8, 8}, {8, 4}, {4, 8}, {4, 4}};

struct part {
    struct block block;
    int size, group, shape_cost;
    bool starts_group;
};

static int list_parts(int major, int minors, struct part parts[16])
{
    static const int cost_bytes[7] = {8, 4, 4, 5, 6, 6, 7};
    int count = 0, group = 0;
    for (int top = 0; top < 16; top += sizes[major].y) {
        for (int left = 0; left < 16; left += sizes[major].x, group++) {
            int size = major < 3 ? major : 3 + (minors >> 2 * group & 3), first = count;
            for (int y = 0; y < sizes[major].y; y += sizes[size].y)
                for (int x = 0; x < sizes[major].x; x += sizes[size].x)
                    parts[count++] =
                        (struct part){{left + x, top + y, sizes[size].x, sizes[size].y}, size, group};
            parts[first].starts_group = true;
            parts[first].shape_cost = major == 3 || !group ? u4u4(byte_at(2, cost_bytes[size])) : 0;
        }
    }
    return count;
}

static void put_part(struct block b, const struct vector v[2], int ids, int distortion)
{
    EACH_PIXEL(b, 4)
    {
        int z = z_order(x, y);
        w[1 + z / 4][z % 4 * 2] = pack(v[0]);
        w[1 + z / 4][z % 4 * 2 + 1] = pack(v[1]);
        ((uint8_t *)w[6])[z / 4] = ids;
    }
    memcpy((uint8_t *)w[5] + 2 * z_order(b.x, b.y), &(uint16_t){MIN(distortion, 65535)}, 2);
    w[0][2] = MIN((int)w[0][2] + distortion, 65535);
}

static void put_shape(int major, int minors, int directions)
{
    static const char *const names[] = {"00", "11", "01", "10", "02", "12", "20", "21", "22"};
    struct part parts[16];
    int vectors = 0, type = major ? 22 : 1 + directions;
    for (int i = 0, count = list_parts(major, minors, parts); i < count; i++)
        vectors += (directions >> 2 * parts[i].group & 3) == BOTH ? 2 : 1;
    for (int i = 0; i < 9 && (major == 1 || major == 2); i++)
        if (names[i][0] - '0' == directions % 4 && names[i][1] - '0' == directions / 4)
            type = 3 + 2 * i + major;
    w[0][0] |= major | type << 8 | (BIT(1, 0, 7) && !minors) << 15 | vectors % 32 << 24;
    w[0][6] |= minors << 8 | directions << 16;
}

/* `used` has a bit for each direction. */
static bool is_forbidden_mix(int used)
{
    return (BIT(1, 1, 28) && used % 4 == 3) || (BIT(1, 0, 2) && used > 4);
}

/* ---- IME ---- */

/* By size, and by the number of the first 4x4 block. */
static struct match {
    int distortion, id;
    struct vector v;
} matches[2][7][16];

static bool searched[16][16], stopped;

static bool search_unit(int record, int side, int column, int row)
{
    const struct vector corner = unpack(m[0][side]);
    if (column < 0 || row < 0 || 4 * column >= M(0, 5, 23, 16) - 16 || 4 * row >= M(0, 5, 31, 24) - 16 ||
        searched[row][column])
        return false;
    searched[row][column] = true;
    w[0][1] += 1 << 8;
    for (int position = 0; position < 16; position++) {
        struct vector v = {4 * (corner.x + 4 * column + position % 4),
                           4 * (corner.y + 4 * row + position / 4)};
        int blocks[16];
        predict_inter((struct block){0, 0, 16, 16}, 0, side, (struct vector[]){v, v});
        for (int i = 0; i < 16; i++)
            blocks[i] = measure((struct block){i % 4 * 4, i / 4 * 4, 4, 4}, false);
        for (int i = 0; i < 7 * 16; i++) {
            struct block b = {i % 4 * 4, i / 4 % 4 * 4, sizes[i / 16].x, sizes[i / 16].y};
            if (b.x % b.width || b.y % b.height)
                continue;
            struct match *best = &matches[record][i / 16][z_order(b.x, b.y)];
            int distortion = vector_cost(v, b, record);
            EACH_PIXEL(b, 4)
            distortion += blocks[y + x / 4];
            if (MIN(distortion, 65535) < best->distortion)
                *best = (struct match){MIN(distortion, 65535), best->id, v};
        }
    }
    stopped |= !record && BIT(1, 0, 5) && matches[0][0][0].distortion < u4u4(byte_at(1, 3));
    return true;
}

static bool search_adaptively(int record, int side)
{
    static const int dx[] = {-1, 1, 0, 0, -1, 1, -1, 1}, dy[] = {0, 0, -1, 1, -1, -1, 1, 1};
    for (int i = 0; i < 32; i++) {
        const struct match *best = &matches[record][3][i / 8 * 4];
        int x = best->v.x / 4 - unpack(m[0][side]).x + dx[i % 8],
            y = best->v.y / 4 - unpack(m[0][side]).y + dy[i % 8];
        if (best->distortion <= 65535 && x >= 0 && y >= 0 && search_unit(record, side, x / 4, y / 4))
            return true;
    }
    return false;
}

static void search(int record, int side)
{
    const int control = M(0, 3, 10, 8), limit = byte_at(1, 9), interleaved = BIT(0, 3, 11) && control > 1;
    int used = 0, start = byte_at(1, 10 + record), x, y;
    for (int i = 0; i < 7 * 16; i++)
        matches[record][i / 16][i % 16] = (struct match){65536, reference_id(0, side)};
    if (control == 1) {
        search_unit(0, 0, start % 16, start / 16);
        start = byte_at(1, 11);
        used++;
    }
    x = start % 16, y = start / 16;
    for (int i = 0; used < byte_at(1, 8) && used < limit && !stopped; i++) {
        int index = interleaved ? 2 * i + record : i;
        int step = index < 56 ? byte_at(4 + index / 32, index % 32) : 0;
        search_unit(record, side, x & 15, y & 15);
        used++;
        if (!step)
            break;
        x += (step % 16 ^ 8) - 8, y += (step / 16 ^ 8) - 8;
    }
    while (BIT(1, 0, 1) && used++ < limit && !stopped && search_adaptively(record, side))
        continue;
}

static void stream(int side, bool in, bool out)
{
    static const struct vector streamed[9] = {{1, 0}, {1, 8}, {2, 0},  {2, 4}, {3, 0},
                                              {3, 4}, {3, 8}, {3, 12}, {0, 0}};
    const uint32_t(*from)[8] = m + 6 + 2 * side;
    uint32_t(*to)[8] = w + 7 + 2 * side;
    for (int i = 0; i < 9; i++) {
        struct match *best = &matches[side][streamed[i].x][streamed[i].y];
        const int id_dword = i < 8 ? 6 : 4, id_bit = i < 8 ? 4 * i : 16, reg = i < 8, dword = i < 8 ? i : 5;
        struct match other = {(uint16_t)(from[0][i / 2] >> i % 2 * 16),
                              (int)(from[0][id_dword] >> id_bit & 15), unpack(from[reg][dword])};
        if (in && other.distortion + reference_cost(other.id) < best->distortion + reference_cost(best->id))
            *best = other;
        if (out) {
            to[0][i / 2] |= (uint32_t)MIN(best->distortion, 65535) << i % 2 * 16;
            to[0][id_dword] |= (uint32_t)best->id << id_bit;
            to[reg][dword] = pack(best->v);
        }
    }
}

static const struct match *match_of(const struct part *part, int side)
{
    return &matches[side][part->size][z_order(part->block.x, part->block.y)];
}

static int searched_distortion(const struct part *part, int side)
{
    const struct match *match = match_of(part, side);
    return match->distortion + part->shape_cost +
           (part->starts_group ? direction_cost(side) + reference_cost(match->id) : 0);
}

struct choice {
    int distortion, major, minors, directions, vectors;
};

static struct choice try_all_shapes(int sides, int max_vectors)
{
    struct choice best = {NONE};
    for (int shape = 0; shape < 3 + 256; shape++) {
        struct part parts[16];
        struct choice c = {0, MIN(shape, 3), MAX(shape - 3, 0)};
        c.vectors = list_parts(c.major, c.minors, parts);
        for (int backward = 0; backward < (sides == 1 ? 1 : 2 << parts[c.vectors - 1].group); backward++) {
            int used = 0;
            c.distortion = c.directions = 0;
            for (int i = 0; i < c.vectors; i++) {
                int side = backward >> parts[i].group & 1;
                used |= 1 << side;
                c.directions |= side << 2 * parts[i].group;
                c.distortion += BIT(0, 3, 24 + parts[i].size) ? NONE : searched_distortion(&parts[i], side);
            }
            /* If directions must not mix, all forward choices come before any backward one. */
            bool comes_first = BIT(1, 1, 28) && c.major == best.major && c.directions < best.directions;
            if (c.vectors <= max_vectors && !is_forbidden_mix(used) &&
                c.distortion < best.distortion + comes_first)
                best = c;
        }
    }
    return best;
}

static void ime(bool streams_in, bool streams_out)
{
    const int control = M(0, 3, 10, 8), sides = control == 7 ? 2 : 1;
    stopped = false;
    for (int record = 0; record < (control >= 3 ? 2 : 1); record++) {
        if (record < sides)
            memset(searched, 0, sizeof searched);
        search(record, record % sides);
    }
    for (int i = 0; control == 3 && i < 7 * 16; i++)
        if (matches[1][i / 16][i % 16].distortion < matches[0][i / 16][i % 16].distortion)
            matches[0][i / 16][i % 16] = matches[1][i / 16][i % 16];
    for (int side = 0; side < sides; side++)
        stream(side, streams_in, streams_out);

    const struct choice best = try_all_shapes(sides, M(1, 1, 5, 0));
    struct part parts[16];
    for (int i = 0, count = list_parts(best.major, best.minors, parts); i < count; i++) {
        const struct match *forward = match_of(&parts[i], 0);
        const struct match *backward = sides == 2 ? match_of(&parts[i], 1) : &(struct match){0};
        const int side = best.directions >> 2 * parts[i].group & 1;
        put_part(parts[i].block, (struct vector[]){forward->v, backward->v}, forward->id | backward->id << 4,
                 best.distortion == NONE ? NONE : searched_distortion(&parts[i], side));
        int x = (match_of(&parts[i], side)->v.x >> 2) - unpack(m[0][side]).x;
        int y = (match_of(&parts[i], side)->v.y >> 2) - unpack(m[0][side]).y;
        w[0][1] |=
            ((x <= 0) | (x >= M(0, 5, 23, 16) - 17) << 1 | (y <= 0) << 2 | (y >= M(0, 5, 31, 24) - 17) << 3)
            << 4 * side;
    }
    put_shape(best.major, best.minors, best.directions);
    w[0][6] |= stopped << 24 | (try_all_shapes(sides, 16).vectors > M(1, 1, 5, 0)) << 25;
}

/* ---- FBR ---- */

static int rate(struct block b, int direction, const struct vector v[2])
{
    predict_inter(b, quadrant(b), direction, v);
    return measure(b, false) + (direction != BACKWARD ? vector_cost(v[0], b, 0) : 0) +
           (direction != FORWARD ? vector_cost(v[1], b, 1) : 0);
}

static void refine(struct block b, int side, struct vector v[2])
{
    int least = rate(b, side, v);
    for (int step = 2; step && BIT(0, 3, 14 - step); step--) {
        const struct vector middle = v[side];
        for (int i = 0; i < 9; i++) {
            struct vector moved = {middle.x + (i % 3 - 1) * step, middle.y + (i / 3 - 1) * step};
            int distortion = rate(b, side, (struct vector[]){moved, moved});
            if (distortion < least)
                least = distortion, v[side] = moved;
        }
    }
}

/* Returns the directions. `totals` and `counts` are for each major partition. */
static int choose_directions(int totals[4][3], const int counts[4], int vectors)
{
    int least = NONE, best = 0;
    for (int allowed = 1; allowed < 8; allowed++) {
        int sum = 0, directions = 0, spare = (M(1, 1, 5, 0) ? M(1, 1, 5, 0) : 32) - vectors;
        for (int group = 0; group < 4 && counts[group]; group++) {
            int costs[3], chosen = 0;
            for (int d = 0; d < 3; d++) {
                costs[d] =
                    allowed >> d & 1 && (d != BOTH || counts[group] <= spare) ? totals[group][d] : NONE;
                chosen = costs[d] < costs[chosen] ? d : chosen;
            }
            spare -= chosen == BOTH ? counts[group] : 0;
            directions |= chosen << 2 * group;
            sum += costs[chosen];
        }
        if (!is_forbidden_mix(allowed) && sum < least)
            least = sum, best = directions;
    }
    return best;
}

static void fbr(void)
{
    const int major = M(2, 5, 1, 0), minors = major == 3 ? M(2, 5, 15, 8) : 0, one_direction = BIT(0, 3, 18);
    struct part parts[16];
    struct vector vectors[16][2];
    int count = list_parts(major, minors, parts), distortions[16][3], totals[4][3] = {0}, counts[4] = {0};
    int directions = 0;
    for (int i = 0; i < count; i++) {
        const struct block b = parts[i].block;
        const int z = z_order(b.x, b.y), group = parts[i].group, given = BIT(2, 5, 16 + 2 * group);
        for (int side = 0; side < 2; side++) {
            vectors[i][side] = unpack(m[4 + z / 4][z % 4 * 2 + side]);
            if (!one_direction || side == given)
                refine(b, side, vectors[i]);
        }
        for (int d = 0; d < 3; d++) {
            distortions[i][d] = rate(b, d, vectors[i]) + parts[i].shape_cost;
            if (parts[i].starts_group)
                distortions[i][d] += direction_cost(d) +
                                     (d != BACKWARD) * reference_cost(reference_id(z / 4, 0)) +
                                     (d != FORWARD) * reference_cost(reference_id(z / 4, 1));
            totals[group][d] += distortions[i][d];
        }
        counts[group]++;
        directions |= given << 2 * group;
    }
    if (!one_direction)
        directions = choose_directions(totals, counts, count);
    for (int i = 0; i < count; i++)
        put_part(parts[i].block, vectors[i], byte_at(1, 24 + quadrant(parts[i].block)),
                 distortions[i][directions >> 2 * parts[i].group & 3]);
    put_shape(major, minors, directions);
}

/* ---- SIC ---- */

static void transform_residual(void)
{
    static const int core[4][4] = {{1, 1, 1, 1}, {2, 1, -1, -2}, {1, -1, -1, 1}, {1, -2, 2, -1}};
    int excess[4] = {0};
    for (int y = 0; y < 16; y++) {
        for (int x = 0; x < 16; x++) {
            int diagonal = x % 4 + y % 4, q = y / 8 * 2 + x / 8;
            int above = coefficient(core[y % 4], core[x % 4], x - x % 4, y - y % 4) -
                        (diagonal ? byte_at(2, 25 + diagonal) : M(2, 6, 15, 0));
            w[6][1] += (uint32_t)(above > 0) << 8 * q;
            excess[q] += MAX(above, 0);
        }
    }
    for (int q = 0; q < 4; q++)
        w[6][2 + q / 2] |= (uint32_t)MIN(excess[q], 65535) << q % 2 * 16;
}

static void check_skip(void)
{
    const int major = BIT(0, 3, 14) ? 3 : 0, size = !BIT(0, 3, 19) ? 16 : BIT(1, 0, 7) ? 8 : 4;
    const struct block whole = {0, 0, 16, 16};
    struct part parts[16];
    int directions = 0, raw = 0;
    for (int q = 0, count = list_parts(major, 0, parts); q < count; q++) {
        const struct vector v[2] = {unpack(m[4][2 * q]), unpack(m[4][2 * q + 1])};
        const int direction = M(1, 7, 25 + 2 * q, 24 + 2 * q) - 1;
        predict_inter(parts[q].block, q, direction, v);
        int distortion = measure(parts[q].block, false) + BIT(1, 7, 6) * parts[q].shape_cost;
        for (int side = 0; side < 2 && BIT(1, 7, 5); side++)
            if (direction != !side)
                distortion += MIN(2 * distance_cost(0), 1023) + reference_cost(reference_id(q, side));
        put_part(parts[q].block, v, byte_at(1, 24 + q), distortion);
        directions |= direction << 2 * q;
    }
    put_shape(major, 0, directions);
    EACH_PIXEL(whole, size)
    raw = MAX(raw, measure((struct block){x, y, size, size}, false));
    w[0][2] |= (uint32_t)raw << 16;
    if (BIT(0, 3, 17))
        transform_residual();
}

/* The standard's p[x, y] of one block. A pixel that is not available is negative. */
static int edge[17][33];
#define P(x, y) edge[(y) + 1][(x) + 1]
#define TAP(a, b, c) (((a) + 2 * (b) + (c) + 2) >> 2)
#define MEAN(a, b) (((a) + (b) + 1) >> 1)

/* `done` has a bit for each 4x4 block that has been predicted. */
static int luma_neighbour(int x, int y, int done)
{
    const int corner = byte_at(5, 7), last_left = byte_at(6, 15), swapped = BIT(1, 7, 7);
    if (x < 0 && y < 0)
        return !BIT(1, 7, 10) ? -1 : swapped ? last_left : corner;
    if (y < 0)
        return BIT(1, 7, x < 16 ? 12 : 11) && x < 24 ? byte_at(5, 8 + x) : -1;
    if (x < 0)
        return !BIT(1, 7, 13) ? -1 : swapped && y == 15 ? corner : byte_at(6, y);
    return x < 16 && done >> z_order(x, y) & 1 ? source(x, y) : -1;
}

/* 8.3.2.2.1 */
static void filter_edge(void)
{
    int top[16], left[8], corner = P(-1, -1);
    for (int i = 0; i < 16; i++)
        top[i] = TAP(i || corner >= 0 ? P(i - 1, -1) : P(0, -1), P(i, -1), P(MIN(i + 1, 15), -1));
    for (int i = 0; i < 8; i++)
        left[i] = TAP(i || corner >= 0 ? P(-1, i - 1) : P(-1, 0), P(-1, i), P(-1, MIN(i + 1, 7)));
    if (corner >= 0 && P(0, -1) >= 0 && P(-1, 0) >= 0)
        P(-1, -1) = TAP(P(0, -1), corner, P(-1, 0));
    for (int i = 0; i < 16; i++) {
        P(i, -1) = P(i, -1) < 0 ? -1 : top[i];
        P(-1, i) = P(-1, i) < 0 ? -1 : left[i % 8];
    }
}

static int dc(int n, int x, int y, bool uses_left, bool uses_top)
{
    int left = 0, top = 0;
    for (int i = 0; i < n; i++)
        left += P(-1, y + i), top += P(x + i, -1);
    if (uses_left && uses_top)
        return (left + top + n) / (2 * n);
    return uses_left ? (left + n / 2) / n : uses_top ? (top + n / 2) / n : 128;
}

static int plane(int n, int x, int y)
{
    int h = 0, v = 0, half = n / 2, factor = n == 16 ? 5 : 34;
    for (int i = 0; i < half; i++) {
        h += (i + 1) * (P(half + i, -1) - P(half - 2 - i, -1));
        v += (i + 1) * (P(-1, half + i) - P(-1, half - 2 - i));
    }
    int a = 16 * (P(-1, n - 1) + P(n - 1, -1)), b = (factor * h + 32) >> 6, c = (factor * v + 32) >> 6;
    return clip((a + b * (x - half + 1) + c * (y - half + 1) + 16) >> 5);
}

/* 8.3.2.2.2 to 8.3.2.2.10, which for n = 4 are those of 8.3.1.2. */
static int intra_sample(int mode, int n, int x, int y)
{
    const int vr = 2 * x - y, hd = 2 * y - x, hu = x + 2 * y, i = x - (y >> 1), j = y - (x >> 1);
    const int vl = x + (y >> 1), k = y + (x >> 1), corner = TAP(P(0, -1), P(-1, -1), P(-1, 0));
    switch (mode) {
    case 0: return P(x, -1);
    case 1: return P(-1, y);
    case 2: return dc(n, 0, 0, P(-1, 0) >= 0, P(0, -1) >= 0);
    case 3: return TAP(P(x + y, -1), P(x + y + 1, -1), P(MIN(x + y + 2, 2 * n - 1), -1));
    case 4:
        return x > y   ? TAP(P(x - y - 2, -1), P(x - y - 1, -1), P(x - y, -1))
               : x < y ? TAP(P(-1, y - x - 2), P(-1, y - x - 1), P(-1, y - x))
                       : corner;
    case 5:
        if (vr < 0)
            return vr == -1 ? corner : TAP(P(-1, -vr - 1), P(-1, -vr - 2), P(-1, -vr - 3));
        return vr % 2 ? TAP(P(i - 2, -1), P(i - 1, -1), P(i, -1)) : MEAN(P(i - 1, -1), P(i, -1));
    case 6:
        if (hd < 0)
            return hd == -1 ? corner : TAP(P(-hd - 1, -1), P(-hd - 2, -1), P(-hd - 3, -1));
        return hd % 2 ? TAP(P(-1, j - 2), P(-1, j - 1), P(-1, j)) : MEAN(P(-1, j - 1), P(-1, j));
    case 7: return y % 2 ? TAP(P(vl, -1), P(vl + 1, -1), P(vl + 2, -1)) : MEAN(P(vl, -1), P(vl + 1, -1));
    case 8:
        if (hu >= 2 * n - 3)
            return hu == 2 * n - 3 ? TAP(P(-1, n - 2), P(-1, n - 1), P(-1, n - 1)) : P(-1, n - 1);
        return hu % 2 ? TAP(P(-1, k), P(-1, k + 1), P(-1, k + 2)) : MEAN(P(-1, k), P(-1, k + 1));
    default: return plane(n, x, y);
    }
}

static bool is_available(int mode)
{
    const char needs = "tl-taaatla"[mode]; /* top, left, nothing or all */
    const bool top = P(0, -1) >= 0, left = P(-1, 0) >= 0;
    return needs == 't' ? top : needs == 'l' ? left : needs == '-' || (top && left && P(-1, -1) >= 0);
}

/* Returns the distortion, and sets the block's `modes`. */
static int best_luma_mode(int shape, struct block b, int *done, int modes[16])
{
    const int n = b.width, forbidden = shape == 0   ? M(5, 1, 3, 0)
                                       : shape == 1 ? M(5, 0, 24, 16)
                                                    : M(5, 0, 8, 0);
    for (int i = -1; i < 2 * n; i++) {
        P(i, -1) = luma_neighbour(b.x + i, b.y - 1, *done);
        if (i >= n && (P(i, -1) < 0 || P(0, -1) < 0))
            P(i, -1) = P(n - 1, -1);
        if (i < n)
            P(-1, i) = luma_neighbour(b.x - 1, b.y + i, *done);
    }
    if (n == 8)
        filter_edge();
    int left = b.x ? modes[z_order(b.x - 4, b.y)] : M(6, 4, b.y + 3, b.y);
    int top = b.y ? modes[z_order(b.x, b.y - 4)] : M(6, 4, b.x + 19, b.x + 16);
    int predicted = P(0, -1) < 0 || P(-1, 0) < 0 ? 2 : MIN(left, top), least = NONE, best = 0;
    for (int number = 0; number < (shape ? 9 : 4); number++) {
        int mode = !shape && number == 3 ? 9 : number;
        if (forbidden >> number & 1 || !is_available(mode))
            continue;
        EACH_PIXEL(b, 1)
        residual[y][x] = source(x, y) - intra_sample(mode, n, x - b.x, y - b.y);
        int distortion = measure(b, true) + (mode != 2) * byte_at(6, 28 + shape) +
                         (shape && mode != predicted) * u4u4(byte_at(2, 0));
        if (distortion < least)
            least = distortion, best = number;
    }
    EACH_PIXEL(b, 4)
    {
        modes[z_order(x, y)] = best;
        *done |= 1 << z_order(x, y);
    }
    return least;
}

static void check_luma(void)
{
    int least = NONE, best = 0, best_modes[16] = {0};
    for (int shape = 0; shape < 3; shape++) {
        struct part parts[16];
        int modes[16] = {0}, done = 0, distortion = u4u4(byte_at(2, 1 + shape));
        for (int i = 0, count = list_parts(shape ? 3 : 0, shape == 2 ? 0xFF : 0, parts); i < count; i++)
            distortion += best_luma_mode(shape, parts[i].block, &done, modes);
        if (!BIT(1, 7, shape) && distortion < least) {
            least = distortion, best = shape;
            memcpy(best_modes, modes, sizeof modes);
        }
    }
    for (int i = 0; i < 16; i++)
        w[0][4 + i / 8] |= (uint32_t)best_modes[i] << i % 8 * 4;
    w[0][0] = (w[0][0] & ~0x8000u) | best << 4 | (best == 1) << 15 | (best ? 0 : 1 + best_modes[0]) << 16;
    w[0][3] = 0xFFFF0000 | MIN(least, 65535);
    w[0][6] |= M(1, 7, 15, 8);
}

static int chroma_distortion(int mode, int component)
{
    const struct block b = {0, 0, 8, 8};
    const bool left = BIT(1, 7, 13), top = BIT(1, 7, 12);
    P(-1, -1) = BIT(1, 7, 10) ? byte_at(6, 20 + component) : -1;
    for (int i = 0; i < 8; i++) {
        P(-1, i) = left ? byte_at(7, 2 * i + component) : -1;
        P(i, -1) = top ? byte_at(7, 16 + 2 * i + component) : -1;
    }
    EACH_PIXEL(b, 1)
    {
        int column = MIN(M(0, 2, 15, 0) / 2 + x, scene->width / 2 - 1), block = y / 4 * 2 + x / 4;
        residual[y][x] = pixel(scene->chroma, scene->height / 2, BIT(0, 3, 6), BIT(1, 7, 19),
                               2 * column + component, M(0, 2, 31, 16) / 2 + y);
        residual[y][x] -=
            mode != 2 ? intra_sample(mode, 8, x, y)
                      : dc(4, x & 4, y & 4, left && !(block == 1 && top), top && !(block == 2 && left));
    }
    return is_available(mode) ? measure(b, true) : NONE;
}

static void check_chroma(void)
{
    static const int modes[] = {2, 1, 0, 9}, factors[] = {0, 1, 1, 2};
    int least = 65535, best = 0;
    for (int number = 0; number < 4; number++) {
        int distortion = chroma_distortion(modes[number], 0) + chroma_distortion(modes[number], 1) +
                         factors[number] * u4u4(byte_at(2, 11));
        if (!BIT(5, 1, 4 + MIN(modes[number], 3)) && distortion < least)
            least = distortion, best = number;
    }
    w[0][3] = (w[0][3] & 0xFFFF) | (uint32_t)least << 16;
    w[0][6] |= best;
}

static void sic(void)
{
    w[0][3] = UINT32_MAX;
    if (BIT(1, 0, 0))
        check_skip();
    else
        w[0][2] = UINT32_MAX;
    if (M(5, 1, 9, 8) < 2)
        check_luma();
    if (M(5, 1, 9, 8) == 0)
        check_chroma();
}

unsigned model_reply(const struct model_scene *pictures, const struct model_message *message,
                     uint32_t reply[MODEL_REPLY_REGS][8])
{
    const bool streams_out = message->descriptor >> 15 & 1;
    scene = pictures;
    m = message->m;
    w = memset(reply, 0, MODEL_REPLY_REGS * sizeof *reply);
    w[0][0] = BIT(0, 3, 6) << 14 | (BIT(0, 3, 6) && BIT(1, 7, 19)) << 7;
    switch (message->descriptor >> 13 & 3) {
    case MODEL_IME: ime(message->descriptor >> 16 & 1, streams_out); break;
    case MODEL_FBR: fbr(); break;
    default: sic();
    }
    return (7 + streams_out * (M(0, 3, 10, 8) == 7 ? 4 : 2)) * sizeof *reply;
}
