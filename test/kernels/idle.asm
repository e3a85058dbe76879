// idle(surface, value): ends at once. It takes a software scoreboard, so any dependency pattern will do.
// input: surface 32 4
// input: value 36 4
// input: scoreboard 40 4
// input: vectors 64 16
#include "gen.inc"
END_THREAD
