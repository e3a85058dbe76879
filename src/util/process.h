/* Asks a helper program for one answer. Compilers run this way, so that one that aborts, hangs or clashes
 * with the host's libraries costs only an error. It is safe in a threaded host, whatever that does with
 * SIGCHLD and SIGPIPE. */
#pragma once

#include "util/error.h"
#include "util/io.h"

#include <stdatomic.h>

enum { PROCESS_MAX_BYTES = 1 << 30 };

struct process_call {
    const char *name;        /* for messages: "the kernel compiler" */
    const char *const *argv; /* ends with NULL; argv[0] is the program's path */
    const void *request;
    size_t request_size;
    unsigned timeout_ms;
    const atomic_bool *cancelled; /* optional: once this is set, the helper is killed and the call fails */
};

/* Succeeds when the helper called process_reply(). Otherwise the error says how it ended, followed by what it
 * printed; nothing that it prints reaches the host's own output. The reply is followed by a NUL. */
bool process_run(const struct process_call *call, struct bytes *reply, struct error *error);

/* The helper's side; both print the cause of a failure. The first also ties the helper's life to its
 * caller's. To fail, a helper prints why and exits. */
bool process_read_request(struct bytes *request);
bool process_reply(const void *data, size_t size);
