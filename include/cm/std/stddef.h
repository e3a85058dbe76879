/* <stddef.h> for kernels. */
#pragma once

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;

/* Kernels pass it where a result is not wanted, and expect an int. */
#define NULL 0

#define offsetof(type, member) __builtin_offsetof(type, member)
