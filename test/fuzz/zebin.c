#include "fuzz/fuzz.h"
#include "fuzz/program.h"
#include "support/opencl.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    load_and_check(data, size);
    return 0;
}

void fuzz_seeds(void (*add)(const void *data, size_t size))
{
    static const struct {
        const char *source, *platform, *options;
    } seeds[] = {
        {"constant int t[2] = {1, 2}, *constant p[2] = {t, t + 1};\n"
         "kernel void a(global int *o, int2 v, local int *l) { l[*o] = *p[v.x]; printf(\"%d\", l[v.y]); }\n"
         "kernel void b() {}\n",
         "tgl"},
        {"kernel __attribute__((reqd_work_group_size(8, 1, 1))) void c(image2d_t i, sampler_t s, global "
         "float4 *o)\n"
         "{\n"
         "    const sampler_t own = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;\n"
         "    o[get_local_id(0)] = read_imagef(i, s, o->xy) + read_imagef(i, own, o->zw);\n"
         "}\n",
         "skl", "-g"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(seeds); i++) {
        struct bytes binary = opencl_build(seeds[i].source, seeds[i].platform, seeds[i].options);
        add(binary.data, binary.size);
        free(binary.data);
    }
}
