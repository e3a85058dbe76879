#include "fuzz/fuzz.h"
#include "fuzz/program.h"
#include "isa_loader/cisa_bundle.h"
#include "support/cisa_writer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t offset = 0, length;
    if (!cisa_find(data, size, &offset, &length))
        return 0;
    require(offset + length <= size);
    load_and_check(data + offset, length);
    return 0;
}

void fuzz_seeds(void (*add)(const void *data, size_t size))
{
    static const struct cisa_kernel kernels[] = {
        {"a", {{CISA_INPUT_SURFACE, 32, 4}, {CISA_INPUT_VALUE, 36, 2}}, {{3, "code", 4}, {5, "more", 4}}, 1},
        {"b", {{CISA_INPUT_SAMPLER, 32, 4}, {CISA_INPUT_LOCAL_ID, 64, 12}}, .no_barrier = true},
    };
    static const unsigned versions[] = {30, 34, 36, 41};
    for (size_t i = 0, size; i < ARRAY_SIZE(versions); i++) {
        uint8_t *bytes = cisa_write(versions[i] / 10, versions[i] % 10, kernels, ARRAY_SIZE(kernels), &size);
        add(bytes, size);
        free(bytes);
    }
}
