/* The qualifiers of functions and variables, in both of their spellings. */
#pragma once

#define __CM 1

/* The compiler takes every function in this section for a kernel. */
#define _GENX_MAIN_ __attribute__((__section__("cm_kernel"), __used__))

/* Every function is inlined, and every variable lives in registers. So these change nothing. */
#define _GENX_
#define _GENX_VOLATILE_
#define _GENX_VOLATILE_BINDING_(offset)
#define _CM_INPUT_
#define CM_INLINE inline
#define CM_NOINLINE

#define __declspec(qualifier) __CM_DECLSPEC_##qualifier
#define __CM_DECLSPEC_genx_main _GENX_MAIN_
#define __CM_DECLSPEC_genx _GENX_
#define __CM_DECLSPEC_genx_volatile _GENX_VOLATILE_
#define __CM_DECLSPEC_noinline CM_NOINLINE
#define __CM_DECLSPEC_align(bytes) __attribute__((__aligned__(bytes)))
