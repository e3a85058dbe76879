/* Watches the interpreter for a kernel's mistakes. Its findings are faults of the thread. It expects one
 * worker. */
#pragma once

#include "vgpu/engines/interp/thread.h"
#include "vgpu/units/request.h"

struct checker *checker_create(void);
void checker_destroy(struct checker *checker);

void checker_start_dispatch(struct checker *checker);
/* `first` is the group's first thread, with its registers loaded. */
void checker_start_group(struct checker *checker, struct eu_thread *first, uint32_t dependencies);

/* Carries out a message, as unit_execute() does. */
bool checker_execute(struct eu_thread *thread, const struct unit_request *request,
                     const struct unit_message *message, struct unit_fault *fault);

/* All threads of the group wait at a barrier. Returns one that it finds fault with, or NULL. */
struct eu_thread *checker_pass_barrier(struct checker *checker, struct eu_thread *threads, uint32_t count);
