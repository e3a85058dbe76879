/* Fibers on the C library's ucontext functions, which also switch the floating-point modes. */
#include "vgpu/fiber.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    /* As much as a worker thread has. Only the pages that are touched take memory. */
    STACK_BYTES = 8 << 20,
    /* The inaccessible end of the stack. It is a multiple of any page size. */
    GUARD_BYTES = 64 << 10,
};

struct fiber {
    ucontext_t context;
    struct fiber *next, *previous;
    uint8_t *stack; /* NULL for the original context */
    void (*body)(void *argument);
    void *argument;
};

/* makecontext() can pass only ints, so a new fiber finds its ring here. */
static _Thread_local struct fiber_ring *switching_ring;

static void fiber_main(void)
{
    struct fiber_ring *ring = switching_ring;
    struct fiber *self = ring->running;
    self->body(self->argument);

    self->previous->next = self->next;
    self->next->previous = self->previous;
    ring->running = self->next;
    ring->count--;
    self->next = ring->unused;
    ring->unused = self;
    switching_ring = ring;
    setcontext(&ring->running->context);
}

static uint8_t *map_stack(void)
{
    uint8_t *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return NULL;
    if (mprotect(stack, GUARD_BYTES, PROT_NONE) == 0)
        return stack;
    munmap(stack, STACK_BYTES);
    return NULL;
}

static struct fiber *take_unused_or_allocate(struct fiber_ring *ring)
{
    struct fiber *fiber = ring->unused;
    if (fiber) {
        ring->unused = fiber->next;
        return fiber;
    }
    fiber = calloc(1, sizeof *fiber);
    if (!fiber)
        return NULL;
    fiber->stack = map_stack();
    if (fiber->stack)
        return fiber;
    free(fiber);
    return NULL;
}

static bool enter_original_context(struct fiber_ring *ring)
{
    struct fiber *original = calloc(1, sizeof *original);
    if (original)
        ring->running = original->next = original->previous = original;
    return original != NULL;
}

static void prepare_context(struct fiber *fiber)
{
    getcontext(&fiber->context);
    fiber->context.uc_stack =
        (stack_t){.ss_sp = fiber->stack + GUARD_BYTES, .ss_size = STACK_BYTES - GUARD_BYTES};
    fiber->context.uc_link = NULL;
    makecontext(&fiber->context, fiber_main, 0);
}

bool fiber_start(struct fiber_ring *ring, void (*body)(void *argument), void *argument)
{
    bool has_original = ring->running || enter_original_context(ring);
    struct fiber *fiber = has_original ? take_unused_or_allocate(ring) : NULL;
    if (!fiber) {
        ring->is_out_of_memory = true;
        return false;
    }
    fiber->body = body;
    fiber->argument = argument;
    prepare_context(fiber);

    fiber->previous = ring->running;
    fiber->next = ring->running->next;
    fiber->previous->next = fiber->next->previous = fiber;
    ring->count++;
    return true;
}

void fiber_yield(struct fiber_ring *ring)
{
    if (!ring->count)
        return;
    struct fiber *self = ring->running;
    ring->running = self->next;
    switching_ring = ring;
    swapcontext(&self->context, &ring->running->context);
}

void fiber_ring_finish(struct fiber_ring *ring)
{
    while (ring->count)
        fiber_yield(ring);
    while (ring->unused) {
        struct fiber *fiber = ring->unused;
        ring->unused = fiber->next;
        munmap(fiber->stack, STACK_BYTES);
        free(fiber);
    }
    free(ring->running);
    *ring = (struct fiber_ring){0};
}
