/* Surfaces that kernels reach by their GPU addresses (stateless access), SVM buffers among them. Once the
 * application knows a surface's address, it can hide that in any argument or buffer. So the manager keeps a
 * list of these "addressed" surfaces, all of which a kernel uses if its code follows pointers. */
#pragma once

#include "surface/surface.h"

/* Takes an owner off that list, if it is there. */
void surface_drop_address(struct surface *owner);
