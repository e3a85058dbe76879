/* Gives a zebin of several kernels the line tables that the compiler has left out. In the helper program. */
#pragma once

#include "util/io.h"

bool zebin_has_lines(struct bytes zebin);

/* `kernels` and `debug_data` are the same build in the older container (patch_tokens.h). If its code is the
 * zebin's, returns a copy of the zebin with the debug data as a further section. Otherwise returns `zebin`.
 */
struct bytes zebin_with_lines(struct bytes zebin, struct bytes kernels, struct bytes debug_data);
