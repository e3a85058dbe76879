/* Spells the types of <cm/cm.h> as a kernel's author writes them. */
#pragma once

/* Turns each name like __cm::vector_of<int[8]> in `text` into vector<int, 8>, and drops clang's "(aka '...')"
 * where that only repeats such a type. */
char *respell_types(const char *text);
