/* <stdbool.h> for kernels, which are C++ and have bool already. */
#pragma once

#define __bool_true_false_are_defined 1
