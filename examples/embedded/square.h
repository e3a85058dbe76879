/* What the kernel and the program agree on. */
enum { BLOCK = 16 };
