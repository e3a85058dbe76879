/* cmrt install-compiler and cmrt install-libmfx. The work is apt's and dpkg's, so both hand over to a script
 * that is installed among libcmrt's companions. */
#include "cli/cli.h"
#include "util/companion.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Returns only if the script cannot be started. */
static enum exit_status run_installer(const char *part, struct error *error)
{
    char script[PATH_MAX];
    if (companion_find_for(cm_version(), "install-intel", script, error)) {
        execl(script, script, part, (char *)NULL);
        error_set(error, "cannot run %s: %s", script, strerror(errno));
    }
    return STATUS_FAILED;
}

static enum exit_status install_compiler(const struct invocation *invocation, struct error *error)
{
    return run_installer("compiler", error);
}

static enum exit_status install_libmfx(const struct invocation *invocation, struct error *error)
{
    return run_installer("libmfx", error);
}

const struct command install_compiler_command = {
    .name = "install-compiler",
    .synopsis = "",
    .summary = "unpack Intel's compiler into a private folder",
    .help =
        (const struct help_item[]){
            {NULL,
             "Downloads Debian 12's build of Intel's compiler and of clang 14, for CM, OpenCL C and vISA, "
             "and unpacks them into "
             "CM_INTEL_DIR, where libcmrt finds them if the system has none for a platform. It takes 320 "
             "MB, needs no root, and changes nothing outside that folder."},
            {NULL, "apt does the downloading, from this machine's Debian mirror or from the URL in "
                   "DEBIAN_MIRROR, and checks Debian's signatures."},
            {0}},
    .examples = "cmrt install-compiler\n",
    .run = install_compiler,
};

const struct command install_libmfx_command = {
    .name = "install-libmfx",
    .synopsis = "",
    .summary = "unpack Intel's CM kernels into a private folder",
    .help =
        (const struct help_item[]){{NULL, "Does the same as install-compiler for Debian 12's libmfx1, the "
                                          "library of Intel's Media SDK that holds the denoiser."},
                                   {0}},
    .examples = "cmrt install-libmfx\n",
    .run = install_libmfx,
};
