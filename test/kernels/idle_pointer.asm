// idle_pointer(address): ends at once.
// input: value 32 8
#include "gen.inc"
END_THREAD
