/* cmrt-compiler, the JIT's program. It reads one request, compiles the kernel for the CPU or for CUDA,
 * replies and exits; vgpu/engines/jit_abi/protocol.h defines the messages. It is a process of its own because
 * LLVM aborts on errors, and may clash with another LLVM that the application has loaded.
 *
 * The target drives the compilation: it calls translate_kernel() in lower/ to get LLVM IR, adds an entry
 * point, and has backend.h optimise it and generate code. docs/jit.md has an overview, and
 * docs/walkthrough.md an example. */
#include "compiler/jit/target/target.h"
#include "util/process.h"
#include "vgpu/engines/jit_abi/protocol.h"
#include "vgpu/eu/inst.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct target *const targets[] = {
    [JIT_TARGET_X86_64] = &x86_target,
    [JIT_TARGET_NVPTX] = &nvptx_target,
};

const struct target *target;

static void reply_with(const struct jit_reply *reply, const struct jit_guard *guards, struct bytes image)
{
    size_t guard_bytes = reply->guard_count * sizeof *guards, size = sizeof *reply + guard_bytes + image.size;
    uint8_t *all = compiler_alloc(size, 1);
    memcpy(all, reply, sizeof *reply);
    if (guard_bytes)
        memcpy(all + sizeof *reply, guards, guard_bytes);
    memcpy(all + sizeof *reply + guard_bytes, image.data, image.size);
    /* _exit() skips LLVM's destructors, which would only delay the caller. */
    _exit(process_reply(all, size) ? EXIT_SUCCESS : EXIT_FAILURE);
}

int main(void)
{
    struct bytes input;
    if (!process_read_request(&input))
        return EXIT_FAILURE;
    const struct jit_request *request = (const struct jit_request *)input.data;
    const struct gen_info *gen = input.size >= sizeof *request ? gen_find(request->setup.platform) : NULL;
    if (!gen || input.size - sizeof *request != request->code_bytes ||
        request->setup.target >= ARRAY_SIZE(targets))
        compiler_fail("the request is not from this build's virtual GPU");

    struct eu_program program;
    struct error error;
    if (!eu_program_decode(gen, input.data + sizeof *request, request->code_bytes, &program, &error))
        compiler_fail("%s", error.text);

    ir.context = LLVMContextCreate();
    ir.builder = LLVMCreateBuilderInContext(ir.context);
    struct jit_reply reply = {0};
    struct jit_guard *guards = NULL;
    target = targets[request->setup.target];
    struct bytes image = target->compile(request, &program, &reply, &guards);
    reply.image_bytes = (uint32_t)image.size;
    reply_with(&reply, guards, image);
}
