/* Plain C for regions.cm. */
#include "compiler/cm/harness.h"

static void constructors(const union block *in, union block *out)
{
    static const int32_t constants[3][8] = {
        {-3, 1, 4, -1, 5}, {1, 2, 3, 4, 5, 6, 7, 8}, {8, 7, 6, 5, 0, 3, 2, 1}};
    int32_t(*rows)[8] = (void *)out;
    memcpy(rows, constants, sizeof constants);
    rows[2][4] = in->s32[0];
    for (int i = 0; i < 8; i++) {
        rows[3][i] = in->s32[1];
        rows[4][i] = (int16_t)in->s32[i];
        rows[5][i] = in->s32[2];
        rows[6][i] = 888 + 8 + 30;
    }
    memcpy(rows[7], (const int32_t[]){8, 64, in->s32[3], 1, 2, 3, 0, 0}, sizeof rows[7]);
}

static void selects(const union block *in, union block *out)
{
    const int16_t(*m)[12] = (const void *)in;
    int16_t(*rows)[8] = (void *)out, (*changed)[12] = (void *)&out->u8[96];
    for (int i = 0; i < 8; i++) {
        rows[0][i] = m[1 + i / 4 * 3][3 + i % 4 * 2];
        rows[1][i] = m[i][7];
        rows[2][i] = m[5][3 + i];
        rows[3][i] = m[2 + i / 4 * 4][5 + i % 4 * 2];
        rows[4][i] = m[i][8];
        rows[5][i] = in->s16[2 + 11 * i];
    }
    memcpy(changed, m, 8 * sizeof *m);
    for (int i = 0; i < 9; i++)
        changed[1 + i / 3 * 2][2 + i % 3 * 3] = -1;
    for (int i = 0; i < 8; i++)
        changed[i][0] = changed[i][11];
    for (int i = 0; i < 4; i++)
        changed[7][1 + 3 * i] += 5;
    memmove(&changed[6][1], &changed[6][0], 11 * sizeof(int16_t));
}

static void run_time_indices(const union block *in, union block *out)
{
    uint8_t(*m)[16] = memcpy(out, in, 128), picked[16];
    unsigned at[4];
    for (int i = 0; i < 4; i++)
        at[i] = in->u32[32 + i] & 3;
    for (unsigned i = 0; i < 16; i++)
        picked[i] = m[at[0] + i / 8 * 2][at[1] + i % 8];
    memcpy(m[at[2]], picked, sizeof picked);
    for (unsigned i = 0; i < 8; i++)
        m[at[3] + i / 2][at[0] + i % 2 * 5] = 7;
    m[at[1] + 4][at[2]] += m[at[0]][at[3]];
    for (int i = 0; i < 8; i++)
        m[i][at[1] + 12] ^= 0x55;
}

static void elements(const union block *in, union block *out)
{
    int32_t *v = out->s32;
    for (int i = 0; i < 8; i++)
        v[i] = in->s32[i] & 0xFFFF;
    v[0]++;
    v[1] *= 3;
    v[2] = v[3] > v[4] ? v[5] : v[6];
    v[v[7] & 1 ? 3 : 4] = 9;
}

static void formats(const union block *in, union block *out)
{
    uint32_t(*rows)[4] = (void *)out;
    for (int i = 0; i < 4; i++) {
        rows[0][i] = in->u32[1 + 4 * i];
        rows[1][i] = (uint32_t)in->s16[10 + i / 2 * 16 + i % 2];
        rows[2][i] = in->u16[1 + 6 * i];
        rows[3][i] = in->u16[i / 2 * 6 + i % 2];
        rows[4][i] = in->u8[19 + 2 * i] | in->u8[20 + 2 * i] << 8;
        rows[5][i] = in->u32[16];
    }
    memcpy(&out->u8[96], in, 64);
    out->f32[24 + 9] = 1.5f;
    memcpy(&out->u8[96 + 49], (const uint8_t[]){4, 3, 2, 1}, 4);
}

static void replicates(const union block *in, union block *out)
{
    const int16_t *m = in->s16;
    int16_t(*rows)[16] = (void *)out;
    for (int i = 0; i < 16; i++) {
        int index = m[i] & 31;
        rows[0][i] = m[8 + i % 8];
        rows[1][i] = m[19 + i % 4];
        rows[2][i] = m[5 + i / 4 + i % 4];
        rows[3][i] = m[2 + i / 8 * 8];
        rows[4][i] = m[(m[0] & 7) + i / 2 * 3 + i % 2 * 2];
        rows[5][i] = m[index];
        rows[6][i] = m[(index & 3) * 8 + (index >> 2)];
    }
}

static void merges(const union block *in, union block *out)
{
    const int32_t(*m)[16] = (const void *)in;
    int32_t(*rows)[16] = (void *)out;
    int positives = 0;
    bool has_minimum = false;
    for (int i = 0; i < 16; i++) {
        rows[0][i] = m[3][0] >> i & 1 ? m[0][i] : 1;
        rows[1][i] = m[2][i] & 1 ? m[0][i] : m[1][i];
        rows[2][i] = m[0][i] > m[1][i] ? 5 : m[0][i];
        rows[3][i] = i % 2 && 0x16 >> i / 2 & 1 ? m[0][i / 2] : 1;
        positives += m[0][i] > 0;
    }
    for (int i = 0; i < 64; i++)
        has_minimum |= in->s32[i] == INT32_MIN;
    rows[3][12] = (positives > 0) + 2 * (positives == 16) + 4;
    rows[3][14] = has_minimum + 2 * (m[0][0] < 0 && m[0][1] < 0 && m[0][2] < 0);
}

static void references(const union block *in, union block *out)
{
    int32_t(*m)[8] = (void *)out, own[8];
    for (int i = 0; i < 32; i++)
        out->s32[i] = in->s32[i] & 0xFFFF;
    for (int i = 0; i < 8; i++) {
        own[i] = 2 * m[0][i];
        m[0][i] = own[i] - (m[0][i] + 1);
    }
    for (int i = 0; i < 8; i += 2) {
        m[3][i + 1] *= 2;
        m[1][i / 2] = m[2][i] + 1;
    }
    m[3][7] = 0;
    m[3][0] = m[2][1] ^ own[2];
}

static void chosen_references(const union block *in, union block *out)
{
    const int32_t(*old)[8] = (const void *)in, *old_v = &in->s32[24];
    int32_t(*m)[8] = memcpy(out, in, 160), *v = &out->s32[24];
    for (int i = 0; i < 8; i++) {
        int even = 2 * i, odd = even + 1;
        m[0][i] = old_v[0] & 1 ? old[1][i] : old_v[even];
        m[1][i] = old_v[2] & 1 ? old[2][i] : old_v[odd];
        *(old_v[4] & 1 ? &m[2][i] : &v[odd]) ^= 77;
        int32_t a = old[0][i], b = old[1][i];
        if (i == 3 || i == 4)
            *(old_v[6] & 1 ? &a : &b) = 5;
        v[even] = old_v[8] & 1 ? m[2][i] : a ^ b;
    }
}

int main(void)
{
    static const struct kernel_case cases[] = {
        {"constructors", constructors},
        {"selects", selects},
        {"run_time_indices", run_time_indices},
        {"elements", elements},
        {"formats", formats},
        {"replicates", replicates},
        {"merges", merges},
        {"references", references},
        {"chosen_references", chosen_references},
    };
    return run_kernel_cases("regions.cm", cases, ARRAY_SIZE(cases));
}
