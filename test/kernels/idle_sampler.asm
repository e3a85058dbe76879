// idle_sampler(image, sampler): ends at once.
// input: surface 32 4
// input: sampler 36 4
#include "gen.inc"
END_THREAD
