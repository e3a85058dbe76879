/* What the files of the x86-64 target share. */
#pragma once

#include "compiler/jit/target/cpu/cpu.h"

/* permute.c, for the members of struct cpu_isa. The first pair needs AVX2, and the second AVX-512 VBMI. */
bool x86_can_permute(const struct scattered *s);
fast_path x86_permute;
bool x86_can_look_up(const struct scattered *s);
fast_path x86_look_up;

/* link.c. Lays out an object file as struct jit_reply describes, and gives the offset of the named function.
 */
struct bytes x86_link_image(struct bytes object, const char *entry_name, uint32_t *entry);

/* transcendental.c */
ir_ref x86_exp2(struct float_mode mode, ir_ref x, float_series *series);
ir_ref x86_log2(struct float_mode mode, ir_ref x, float_series *series);
