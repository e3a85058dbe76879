/* Runs the files named on the command line on the default device. Each case gets a line of four columns.
 *   piglit-run [--save FOLDER | --load FOLDER] FILE...     only builds into the folder, or takes its builds
 */
#include "piglit/run.h"

#include <string.h>

static void print_line(const char *path, const char *name, enum verdict verdict, const char *reason)
{
    static const char *const words[] = {"pass", "loose", "fail", "skip"};
    printf("%s\t%s\t%s\t%.*s\n", words[verdict], path, name, (int)strcspn(reason, "\n"), reason);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    struct binaries binaries = {.saves = argc > 2 && !strcmp(argv[1], "--save")};
    if (binaries.saves || (argc > 2 && !strcmp(argv[1], "--load")))
        binaries.folder = argv[2];
    cm_device *device;
    if (cm_device_create(NULL, &device) != CM_SUCCESS) {
        fprintf(stderr, "%s\n", cm_last_error());
        return 1;
    }
    for (int i = binaries.folder ? 3 : 1; i < argc; i++)
        piglit_run(device, &binaries, argv[i], print_line);
    cm_device_destroy(&device);
    return 0;
}
