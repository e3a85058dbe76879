/* SIMD control flow, in which each lane takes its own path. The thread runs every block that at least one
 * lane takes, and a mask keeps the other lanes' elements as they are. The mask is an integer, and so the back
 * end holds it in a flag register. */
#pragma once

#include "object.h"

namespace __cm
{

constexpr uint all_lanes(int width)
{
    return ~0u >> (32 - width);
}

/* Returns the lanes that are active at the start of a statement whose condition has _N elements. */
template <int _N> uint enter_simd_statement()
{
    static_assert(_N <= 32 && round_up_to_power_of_two(_N) == _N,
                  "the condition of SIMD control flow must have 2, 4, 8, 16 or 32 elements");
    if (simd.width) {
        check(_N == 1 || _N == simd.width,
              "a condition of %d elements is inside SIMD control flow of width %d", _N, simd.width);
        return simd.active;
    }
    check(_N > 1, "the condition of the outermost SIMD statement must be a vector or a matrix");
    simd.width = _N > 1 ? _N : 0; /* or else each assignment inside would be an error too */
    return all_lanes(_N);
}

inline void leave_simd_statement(int outer_width, uint outer_lanes)
{
    simd.width = outer_width;
    simd.active = outer_lanes & ~(simd.broken | simd.continued);
}

template <Operand _X> uint lanes_where(const _X &condition)
{
    if constexpr (count_of<_X> == 1)
        return element_of<_X>(condition) ? ~0u : 0;
    else
        return pack_mask<_X::_count>(nonzero<_X::_count>(condition));
}

/* Each of the functions that start a branch returns whether any lane takes it. */
class simd_if
{
public:
    template <class _X> bool start_branch(const _X &condition)
    {
        uint candidates = enter_simd_statement<count_of<_X>>();
        simd.active = candidates & lanes_where(condition);
        waiting = candidates & ~simd.active;
        return simd.active;
    }
    bool start_else()
    {
        simd.active = waiting;
        return simd.active;
    }
    void end_if()
    {
        leave_simd_statement(outer_width, outer_lanes);
    }

private:
    int outer_width = simd.width;
    uint outer_lanes = simd.active, waiting;
};

class simd_loop
{
public:
    template <class _Condition> void start_loop(const _Condition *)
    {
        simd.active = enter_simd_statement<count_of<_Condition>>();
        simd.in_loop = true;
        simd.broken = simd.continued = 0;
    }
    /* Returns whether any lane has not left the loop. */
    bool end_body()
    {
        simd.active |= simd.continued;
        simd.continued = 0;
        return simd.active;
    }
    template <class _X> bool repeats_if(const _X &condition)
    {
        simd.active &= lanes_where(condition);
        return simd.active;
    }
    void end_loop()
    {
        simd.in_loop = outer_in_loop;
        simd.broken = outer_broken;
        simd.continued = outer_continued;
        leave_simd_statement(outer_width, outer_lanes);
    }

private:
    int outer_width = simd.width;
    bool outer_in_loop = simd.in_loop;
    uint outer_lanes = simd.active, outer_broken = simd.broken, outer_continued = simd.continued;
};

template <class _X> const _X *pointer_to(const _X &);

inline void simd_jump(uint &jumped)
{
    check(simd.in_loop, "SIMD_BREAK or SIMD_CONTINUE is outside of any SIMD_DO_WHILE_BEGIN");
    jumped |= simd.active;
    simd.active = 0;
}

inline void simd_break()
{
    simd_jump(simd.broken);
}

inline void simd_continue()
{
    simd_jump(simd.continued);
}

inline bool all_lanes_jumped()
{
    return simd.in_loop && !simd.active;
}

} // namespace __cm

/* Scalar statements must not run once the last lane has jumped, so then the rest of the enclosing block is
 * skipped. A goto cannot do that, since the outermost statement has no such block to name. So each block has
 * a number, and the compiler connects the marks (src/compiler/cm/lower/simd_blocks.c). */
enum { __cm_block = 0 };

/* These expand among the user's macros, so they use no name as plain as `end`. */
// clang-format off
#define __CM_OPEN_BLOCK \
    { enum { __cm_block = __COUNTER__ + 1 }; __cm::builtin<void>("@block_start", int(__cm_block)); {
#define __CM_CLOSE_BLOCK } for (;;) { __cm::builtin<void>("@block_end", int(__cm_block)); break; } }
#define __CM_SKIP_IF_IDLE if (__cm::all_lanes_jumped()) __cm::builtin<void>("@skip_block", int(__cm_block));

#define SIMD_IF_BEGIN(...) \
    { __cm::simd_if __cm_if; if (__cm_if.start_branch(__VA_ARGS__)) __CM_OPEN_BLOCK
#define SIMD_ELSEIF(...) \
    __CM_CLOSE_BLOCK if (__cm_if.start_else() && __cm_if.start_branch(__VA_ARGS__)) __CM_OPEN_BLOCK
#define SIMD_ELSE \
    __CM_CLOSE_BLOCK if (__cm_if.start_else()) __CM_OPEN_BLOCK
#define SIMD_IF_END \
    __CM_CLOSE_BLOCK __cm_if.end_if(); __CM_SKIP_IF_IDLE }

/* A loop's width is that of its condition, which comes last. So the loop starts with a detour to its end. */
#define SIMD_DO_WHILE_BEGIN                                          \
    {                                                                \
        __label__ __cm_start, __cm_body;                             \
        __cm::simd_loop __cm_loop;                                   \
        goto __cm_start;                                             \
    __cm_body: __CM_OPEN_BLOCK
#define SIMD_DO_WHILE_END(...)                                       \
        __CM_CLOSE_BLOCK                                             \
        if (__cm_loop.end_body() && __cm_loop.repeats_if(__VA_ARGS__)) \
            goto __cm_body;                                          \
        if (false) {                                                 \
        __cm_start:                                                  \
            __cm_loop.start_loop(decltype(__cm::pointer_to(__VA_ARGS__))()); \
            goto __cm_body;                                          \
        }                                                            \
        __cm_loop.end_loop();                                        \
    }

#define SIMD_BREAK do { __cm::simd_break(); __CM_SKIP_IF_IDLE } while (false)
#define SIMD_CONTINUE do { __cm::simd_continue(); __CM_SKIP_IF_IDLE } while (false)
// clang-format on
