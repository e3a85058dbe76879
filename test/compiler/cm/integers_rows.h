/* The cases of integers.cm and integers.c. Each row is the result's type, those of the two operands, and the
 * flags. A list has at most ROWS_PER_KERNEL rows, chosen to take each path through its function. */
#pragma once

#include <stdint.h>

/* A row computes PASSES vectors of LANES, each in a slot of its own. */
enum { LANES = 16, PASSES = 4, SLOT_BYTES = 128, ROWS_PER_KERNEL = 8, SECOND_OPERAND = 2048 };

typedef int8_t s8;
typedef uint8_t u8;
typedef int16_t s16;
typedef uint16_t u16;
typedef int32_t s32;
typedef uint32_t u32;
typedef int64_t s64;
typedef uint64_t u64;

// clang-format off
#define ADD_ROWS(X) X(u8, u8, s16, SAT) X(s32, s32, s32, SAT) X(s16, u32, u16, 0) X(u32, u32, s32, SAT) \
    X(s32, u32, s32, SAT) X(s64, s32, u32, SAT) X(s64, s64, u64, SAT) X(u32, u8, u64, SAT)
#define MUL_ROWS(X) X(u64, u16, u16, SAT) X(s8, s16, u8, SAT) X(s32, s32, s32, SAT) X(u32, u32, u32, SAT) \
    X(u16, u32, s16, SAT) X(s64, s32, u32, 0) X(s64, s16, s64, SAT) X(s32, s32, u32, 0)
#define AVG_ROWS(X) X(u8, u8, u8, 0) X(u8, s16, u16, SAT) X(u32, u32, u32, 0) X(s32, s32, s32, 0) \
    X(s32, u32, s32, SAT) X(s64, s64, s64, 0)
#define MIN_ROWS(X) X(u8, u8, u8, 0) X(u8, s16, u16, SAT) X(s32, u32, s32, 0) X(s64, u64, u64, SAT)
#define MAX_ROWS(X) X(s16, s8, s16, 0) X(s32, s32, u32, SAT) X(u16, s64, s64, SAT) X(u64, s16, s64, 0)
#define ABS_ROWS(X) X(s8, s8, s8, SAT) X(u16, s16, s8, 0) X(s32, s32, s8, SAT) X(s32, s32, s8, 0) \
    X(u64, s32, s8, 0) X(s64, s64, s8, SAT)
#define SHL_ROWS(X) X(u16, u16, u8, SAT) X(s32, s32, s32, SAT) X(u32, u32, s32, 0) X(s64, s64, u8, SAT)
#define SHR_ROWS(X) X(u8, s16, u8, SAT) X(s32, u32, s32, SAT) X(s64, s64, u8, 0)
#define LSR_ROWS(X) X(s32, s8, u8, SAT) X(u32, s32, s32, 0)
#define ASR_ROWS(X) X(u16, u32, u8, SAT) X(s32, u8, s32, 0)
#define ROL_ROWS(X) X(u8, u8, u8, 0) X(s32, s16, s32, 0) X(u32, u32, s32, 0) X(u64, u64, u8, 0)
#define ROR_ROWS(X) X(u16, u16, s8, 0) X(s32, s32, s32, 0)
#define QUOT_ROWS(X) X(s32, s32, s32, 0) X(s32, s16, u16, 0) X(u32, u32, u8, 0)
#define MOD_ROWS(X) X(s16, s32, s16, 0) X(u32, u32, u32, 0)

#define INTEGER_FUNCTIONS(X) X(add, ADD_ROWS) X(mul, MUL_ROWS) X(avg, AVG_ROWS) X(min, MIN_ROWS) \
    X(max, MAX_ROWS) X(abs, ABS_ROWS) X(shl, SHL_ROWS) X(shr, SHR_ROWS) X(lsr, LSR_ROWS) X(asr, ASR_ROWS) \
    X(rol, ROL_ROWS) X(ror, ROR_ROWS) X(quot, QUOT_ROWS) X(mod, MOD_ROWS)
// clang-format on
