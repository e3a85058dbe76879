/* The first byte picks the platform and the rest is code, which is disassembled and run under the checker. */
#include "fuzz/fuzz.h"
#include "vgpu/eu/generator.h"

#include <stdlib.h>
#include <string.h>

enum { PLATFORMS = 4 };

static struct code code;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct vgpu_engine *engine;
    struct error error;
    if (size < 1 || size > sizeof(code.bytes) || (!engine && !(engine = check_engine_create(&error))))
        return 0;
    code.gen = gen_at(data[0] % PLATFORMS);
    code.size = size - 1;
    memcpy(code.bytes, data + 1, code.size);

    struct eu_inst inst;
    for (uint32_t offset = 0; offset < code.size; offset += inst.size) {
        char line[96];
        if (eu_decode(code.gen, data + 1, code.size, offset, &inst, &error) == (inst.op == EU_OP_ILLEGAL))
            abort();
        eu_format(code.gen, &inst, line, sizeof(line));
    }

    /* With the stop flag set, every program ends. */
    struct rig_job job = {.lane_mask = 0xFFFFFFFE, .threads = 2, .stop = true, .is_checked = true};
    struct rig_result result;
    memcpy(job.input, data, MIN(size, sizeof(job.input)));
    rig_run(engine, &code, &job, &result);
    if (result.outcome == VGPU_FAULTED && !result.fault.cause.text[0])
        abort();
    return 0;
}

void fuzz_seeds(void (*add)(const void *data, size_t size))
{
    for (unsigned seed = 0; seed < 2 * PLATFORMS; seed++) {
        static uint8_t input[1 + sizeof(code.bytes)];
        struct rig_job job;
        generate_program(gen_at(seed % PLATFORMS), seed, 24, &code, &job);
        input[0] = seed;
        memcpy(input + 1, code.bytes, code.size);
        add(input, 1 + code.size);
    }
}
