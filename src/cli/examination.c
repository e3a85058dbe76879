/* Findings are printed when the work has ended, so that each place comes once, with its whole count. The
 * work runs in a child process, and so an interrupted or crashed run is reported too. */
#include "cli/examination.h"

#include "cli/journal.h"
#include "util/file.h"
#include "util/variable.h"
#include "vgpu/observer/settings.h"
#include "vgpu/report/record.h"
#include "vgpu/report/suppressions.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static bool set_variable(const char *name, const char *value, struct error *error)
{
    return !setenv(name, value, true) || error_set(error, "out of memory");
}

static const char *output_path(const char *path)
{
    return path && !strcmp(path, "-") ? STANDARD_OUTPUT_PATH : path;
}

/* A memory file stays open until the process ends. */
static bool create_file(const char *folder, const char *name, char path[static PATH_MAX], struct error *error)
{
    if (folder)
        snprintf(path, PATH_MAX, "%s/%s", folder, name);
    int fd = folder ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : memfd_create(name, MFD_CLOEXEC);
    if (fd < 0)
        return error_set(error, "cannot make a temporary file: %s", strerror(errno));
    if (folder)
        close(fd);
    else
        snprintf(path, PATH_MAX, "/proc/self/fd/%d", fd);
    return true;
}

/* Children get a copy, since they may change their folder, and the file may be a pipe. */
static bool pass_suppressions(const char *path, const char *folder, struct error *error)
{
    struct file file;
    char copy[PATH_MAX];
    if (!file_load(path, SUPPRESSIONS_MAX_BYTES, &file, error))
        return false;
    struct suppressions *rules = suppressions_parse(path, (const char *)file.bytes, file.size, error);
    bool is_passed = rules && create_file(folder, "suppressions", copy, error) &&
                     file_store(copy, file.bytes, file.size, error) &&
                     set_variable(SUPPRESSIONS_VARIABLE, copy, error);
    suppressions_free(rules);
    file_release(&file);
    return is_passed;
}

/* The virtual GPUs append to it. */
static bool pass_listing(const char *path, struct error *error)
{
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0), absolute[2 * PATH_MAX];
    snprintf(absolute, sizeof absolute, "%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    free(folder);
    return file_store(path, "", 0, error) && set_variable(LISTING_VARIABLE, absolute, error);
}

static bool is_checking(const struct invocation *invocation)
{
    return invocation->options[OPTION_CHECK] || variable_is_on("CM_CHECK");
}

static bool check_usage(const struct invocation *invocation, struct error *error)
{
    const char *const *options = invocation->options;
    struct watch_target target;
    if (options[OPTION_WATCH] && !watch_target_parse(options[OPTION_WATCH], &target, error))
        return error_wrap(error, "--watch");
    bool is_observing = options[OPTION_WATCH] || options[OPTION_PROFILE] || observer_is_wanted();
    if (!is_observing && (options[OPTION_INSTRUCTIONS] || options[OPTION_LISTING]))
        return error_set(error, "--instructions and --listing go with --watch or --profile");
    return true;
}

static bool pass_observing(const char *const *options, struct error *error)
{
    return (!options[OPTION_WATCH] || set_variable(WATCH_VARIABLE, options[OPTION_WATCH], error)) &&
           (!options[OPTION_PROFILE] || set_variable(PROFILE_VARIABLE, "1", error)) &&
           (!options[OPTION_INSTRUCTIONS] || set_variable(INSTRUCTIONS_VARIABLE, "1", error)) &&
           (!options[OPTION_LISTING] || pass_listing(output_path(options[OPTION_LISTING]), error));
}

static const char *report_path(const struct invocation *invocation)
{
    return output_path(invocation->options[OPTION_REPORT]);
}

static bool pass_checking(struct examination *examination, const char *folder, struct error *error)
{
    const struct invocation *invocation = examination->invocation;
    const char *rules = invocation->options[OPTION_SUPPRESSIONS];
    if (!rules && is_checking(invocation))
        rules = variable_text(SUPPRESSIONS_VARIABLE, NULL);
    return (!report_path(invocation) || file_can_store(report_path(invocation), error)) &&
           (!rules || pass_suppressions(rules, folder, error)) &&
           create_file(folder, "journal", examination->journal, error) &&
           set_variable(JOURNAL_VARIABLE, examination->journal, error);
}

static enum exit_status begin(struct examination *examination, const struct invocation *invocation,
                              const char *folder, bool has_journal, struct error *error)
{
    examination->invocation = invocation;
    snprintf(examination->outer_journal, PATH_MAX, "%s", variable_text(JOURNAL_VARIABLE, ""));
    if (!check_usage(invocation, error))
        return STATUS_USAGE;
    return exit_status_of((!has_journal || pass_checking(examination, folder, error)) &&
                          pass_observing(invocation->options, error));
}

enum exit_status examination_begin(struct examination *examination, const struct invocation *invocation,
                                   const char *folder, struct error *error)
{
    return begin(examination, invocation, folder, true, error);
}

/* Whether the records let a command succeed. */
static bool judge(const cJSON *records, struct error *error)
{
    unsigned places, accepted;
    double times, ignored;
    journal_count(records, RECORD_SUPPRESSED, &accepted, &ignored);
    if (journal_count(records, RECORD_FINDING, &places, &times))
        return error_set(error,
                         accepted ? "the checker found %u mistake%s, beside %u suppressed"
                                  : "the checker found %u mistake%s",
                         places, places == 1 ? "" : "s", accepted);
    const cJSON *fault = journal_count(records, RECORD_FAULT, &places, &times);
    return !fault ||
           error_set(
               error,
               "the virtual GPU was reset %.0f time%s, and --allow-resets is not given; first in %s: %s",
               times, times == 1 ? "" : "s", record_text(fault, "program"), record_text(fault, "message"));
}

bool examination_end(const struct examination *examination, int status, struct error *error)
{
    const struct invocation *invocation = examination->invocation;
    int exit_code = child_exit_code(status);
    cJSON *records = journal_read(examination->journal, error);
    if (!records)
        return false;
    /* A program that turns the checker on by itself sees a finding as a reset, and may be testing for that.
     */
    if (invocation->options[OPTION_ALLOW_RESETS])
        journal_accept_resets(records, !is_checking(invocation));
    journal_print(records);
    if (examination->outer_journal[0])
        journal_forward(records, examination->outer_journal);

    bool is_good = exit_code || judge(records, error);
    struct error failure;
    if (report_path(invocation) && !journal_write_report(records, is_good ? exit_code : STATUS_FAILED,
                                                         report_path(invocation), &failure)) {
        if (exit_code || !is_good)
            fprintf(stderr, "cmrt: %s\n", failure.text);
        else
            is_good = error_set(error, "%s", failure.text);
    }
    cJSON_Delete(records);
    return is_good;
}

enum exit_status examine(const struct invocation *invocation,
                         enum exit_status (*work)(const struct invocation *, struct error *),
                         struct error *error)
{
    struct examination examination;
    bool has_journal = is_checking(invocation) || invocation->options[OPTION_REPORT] ||
                       invocation->options[OPTION_SUPPRESSIONS];
    enum exit_status begun = begin(&examination, invocation, NULL, has_journal, error);
    if (begun != STATUS_DONE || !has_journal)
        return begun != STATUS_DONE ? begun : work(invocation, error);
    if (!set_variable(KEEP_GOING_VARIABLE, "1", error))
        return STATUS_FAILED;

    struct child_signals signals;
    child_block_signals(&signals);
    pid_t child = fork();
    if (child < 0)
        return error_code(error, STATUS_FAILED, "cannot start a process: %s", strerror(errno));
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &signals.old_mask, NULL);
        return work(invocation, error);
    }
    int status = child_await(child, &signals);
    if (!examination_end(&examination, status, error))
        return STATUS_FAILED;
    child_end_like(status, &signals);
}
