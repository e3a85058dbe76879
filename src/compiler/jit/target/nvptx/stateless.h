/* Stateless accesses, which name memory by an address of the virtual GPU. On Gen8 all of an OpenCL kernel's
 * accesses are of this kind, and elsewhere its atomics and its spills.
 *
 * Searching the buffer objects for every lane is slow. But nearly every address is a pointer argument plus an
 * offset, or lies in the scratch space. The engine looks those up once, and passes each as a "window" (struct
 * cuda_window). The code tests the window that the address seems to come from, and searches only if that
 * fails. */
#pragma once

#include "compiler/jit/target/nvptx/accesses.h"

/* The addresses of a message's offsets. They may have bits above UNIT_ADDRESS_MASK, which do not count. */
ir_ref stateless_addresses(const struct bounds *bounds, ir_ref offsets);

/* The window that the addresses probably lie in. Returns false if there is none. */
bool stateless_find_window(const struct message *m, ir_ref addresses, struct window *window);

/* nvptx_look_up() with that window. */
ir_ref stateless_locate(const struct message *m, ir_ref addresses, ir_ref enabled, unsigned bytes);
