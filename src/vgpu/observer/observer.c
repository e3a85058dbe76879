/* Owns the listing, and passes the interpreter's calls to the watch and the profile.
 *
 * Many programs never close their device, and the node's GPU is never closed. So all observers are kept in a
 * list, and those that are left are finished when the process ends. */
#include "vgpu/observer/observer.h"

#include "util/file.h"
#include "vgpu/observer/profile.h"
#include "vgpu/observer/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

enum { LISTING_BUFFER_BYTES = 1 << 20 };

struct observer {
    struct observer *next;
    pid_t process; /* a child of fork() must not print its parent's profile */
    FILE *listing;
    struct watch *watch;     /* or NULL */
    struct profile *profile; /* or NULL */
    char buffer[LISTING_BUFFER_BYTES];
};

/* Guards the list, and the totals that the end of the process prints while a dispatch may be running. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct observer *observers;

/* It has a large buffer of its own, so that processes do not cut into each other's listings. */
static bool open_listing(struct observer *observer, struct error *error)
{
    const char *path = variable_text(LISTING_VARIABLE, NULL);
    int own = path ? file_descriptor(path) : STDERR_FILENO;
    int fd = own < 0 ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)
                     : fcntl(own, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (fd < 0 || !(observer->listing = fdopen(fd, "w")))
        return error_set(error, LISTING_VARIABLE ": cannot write %s: %s", path ? path : "standard error",
                         strerror(errno));
    setvbuf(observer->listing, observer->buffer, _IOFBF, sizeof observer->buffer);
    return true;
}

static bool start(struct observer *observer, struct error *error)
{
    const char *watched = variable_text(WATCH_VARIABLE, NULL);
    bool by_instruction = variable_is_on(INSTRUCTIONS_VARIABLE);
    struct watch_target target;
    if (watched && !watch_target_parse(watched, &target, error))
        return error_wrap(error, WATCH_VARIABLE);
    if (!open_listing(observer, error))
        return false;
    if ((watched && !(observer->watch = watch_create(&target, by_instruction, observer->listing))) ||
        (variable_is_on(PROFILE_VARIABLE) && !(observer->profile = profile_create(by_instruction))))
        return error_set(error, "out of memory for the observer");
    return true;
}

static void release(struct observer *observer)
{
    watch_destroy(observer->watch);
    profile_destroy(observer->profile);
    if (observer->listing)
        fclose(observer->listing);
    free(observer);
}

bool observer_create(struct observer **created, struct error *error)
{
    if (!observer_is_wanted())
        return true;
    struct observer *observer = calloc(1, sizeof *observer);
    if (!observer)
        return error_set(error, "out of memory for the observer");
    if (!start(observer, error)) {
        release(observer);
        return false;
    }
    observer->process = getpid();
    pthread_mutex_lock(&lock);
    observer->next = observers;
    observers = *created = observer;
    pthread_mutex_unlock(&lock);
    return true;
}

/* Needs the lock. */
static void finish(struct observer *observer)
{
    if (observer->process != getpid())
        return;
    observer->process = 0;
    if (observer->watch)
        watch_print_summary(observer->watch);
    if (observer->profile)
        profile_print(observer->profile, observer->listing);
    if (fflush(observer->listing) || ferror(observer->listing))
        fprintf(stderr, "libcmrt: cannot write the listing: %s\n", strerror(errno));
}

void observer_destroy(struct observer *observer)
{
    if (!observer)
        return;
    pthread_mutex_lock(&lock);
    struct observer **link = &observers;
    while (*link != observer)
        link = &(*link)->next;
    *link = observer->next;
    finish(observer);
    pthread_mutex_unlock(&lock);
    release(observer);
}

static void reset_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, reset_in_child);
}

__attribute__((destructor)) static void finish_all(void)
{
    pthread_mutex_lock(&lock);
    for (struct observer *observer = observers; observer; observer = observer->next)
        finish(observer);
    pthread_mutex_unlock(&lock);
}

void observer_begin_dispatch(struct observer *observer, const struct vgpu_dispatch *dispatch,
                             struct launch *launch)
{
    pthread_mutex_lock(&lock);
    if (observer->watch)
        watch_begin_dispatch(observer->watch, dispatch, launch);
    if (observer->profile)
        profile_begin_dispatch(observer->profile, dispatch, launch);
    pthread_mutex_unlock(&lock);
}

void observer_end_dispatch(struct observer *observer)
{
    pthread_mutex_lock(&lock);
    if (observer->watch)
        watch_end_dispatch(observer->watch);
    if (observer->profile)
        profile_end_dispatch(observer->profile);
    fflush(observer->listing);
    pthread_mutex_unlock(&lock);
}

void observer_start_group(const struct eu_thread *threads)
{
    const struct observer *observer = threads->group->dispatch->observer;
    if (observer->watch)
        watch_start_group(observer->watch, threads);
    if (observer->profile)
        profile_start_group(observer->profile, threads);
}

void observer_before(const struct eu_thread *thread)
{
    const struct observer *observer = thread->group->dispatch->observer;
    if (observer->watch)
        watch_before(observer->watch, thread);
    if (observer->profile)
        profile_instruction(observer->profile, thread);
}

void observer_message(const struct eu_thread *thread, const struct unit_request *request,
                      const struct unit_message *message)
{
    const struct vgpu_dispatch *dispatch = thread->group->dispatch;
    const struct unit_access access = {dispatch->bindings, request, message, &(struct unit_fault){0}};
    if (dispatch->observer->watch)
        watch_message(dispatch->observer->watch, thread, &access);
    if (dispatch->observer->profile)
        profile_message(dispatch->observer->profile, thread, &access);
}

void observer_after(const struct eu_thread *thread)
{
    const struct observer *observer = thread->group->dispatch->observer;
    if (observer->watch)
        watch_after(observer->watch, thread);
}
