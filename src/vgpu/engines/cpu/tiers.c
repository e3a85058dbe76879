/* The rules are those of renting before buying. A kernel is compiled once the time that it has lost is a fair
 * part of what compiling costs, so the compiler's time stays in proportion to the kernels' own. */
#include "vgpu/engines/cpu/tiers.h"

#include "util/clock.h"
#include "vgpu/engines/cpu/code_image.h"

#include <stdio.h>

enum {
    /* A kernel on the baseline is hot after 1/32 of the time to compile it. That doubles with every second
     * compilation, up to the whole, so that a kernel with ever new surfaces or shapes does not keep a core
     * busy. */
    FIRST_HOT_SHIFT = 5,
    /* So often at most does a shape get its own code while there is no generic code. */
    MAX_DIRECT_COMPILATIONS = 4,
    LONG_COMPILATION_NS = NS_PER_S,
    /* A program that is over before its compiler would never get warm. So after two tries, and once its runs
     * have lost a quarter of the time to compile, it waits. */
    MAX_CUT_SHORT = 2,
    WAIT_SHIFT = 2,
    REVIEW_PERIOD_NS = 200 * NS_PER_US,
    /* A thread that stays on the baseline counts for a tenth toward the timeout, for up to a minute more. */
    SLOWDOWN = 10,
    MAX_GRACE_S = 60,
};

bool tiers_open(struct tiers *tiers, struct error *error)
{
    background_init(&tiers->background, &tiers->cache);
    return code_image_configure(&tiers->cache, error) && jit_cache_open(&tiers->cache, error);
}

/* Gives the time that nobody has reviewed to the dispatch's heats. */
static void add_heat(struct tiers *tiers)
{
    uint64_t ns = atomic_exchange(&tiers->unreviewed_ns, 0);
    if (!ns)
        return;
    heat_add(tiers->specialised.heat, ns);
    if (!tiers->variant && tiers->generic.heat != tiers->specialised.heat)
        heat_add(tiers->generic.heat, ns);
}

void tiers_close(struct tiers *tiers)
{
    add_heat(tiers);
    background_finish(&tiers->background);
    heat_table_finish(&tiers->heats, &tiers->background);
    baseline_kernels_clear(&tiers->baselines);
    jit_cache_close(&tiers->cache);
}

static void tell_failure(const struct vgpu_dispatch *dispatch, const char *name, const struct error *error)
{
    char text[BACKGROUND_NAME_BYTES + sizeof error->text + 64];
    snprintf(text, sizeof text, "%s%s runs without its optimised code: %s",
             name[0] ? "the kernel " : "a kernel", name, error->text);
    if (dispatch->listener.tell)
        dispatch->listener.tell(dispatch->listener.context, text);
}

/* Moves their variants into the cache. If the dispatch `is_running`, returns one that it can switch to. */
static const struct vgpu_kernel *collect_ended_jobs(struct tiers *tiers, const struct vgpu_dispatch *dispatch,
                                                    bool is_running)
{
    const struct vgpu_kernel *fitting = NULL;
    for (struct heat *heat = tiers->heats.first; heat && tiers->jobs; heat = heat->next) {
        struct background_job *job = heat->job;
        if (!job || !job->has_ended)
            continue;
        bool is_own = is_running && (heat == tiers->specialised.heat || heat == tiers->generic.heat);
        if (is_own && job->variant && jit_guards_hold(job->variant, dispatch))
            fitting = job->variant;
        if (job->variant)
            jit_cache_add(&tiers->cache, job->variant);
        else
            tell_failure(dispatch, job->name, &job->error);
        heat->has_failed = !job->variant;
        heat->job = NULL;
        job->variant = NULL;
        background_job_destroy(&tiers->background, job);
        tiers->jobs--;
        heat_clear(heat);
    }
    return fitting;
}

/* Whether the dispatch's shape has most of the kernel's heat. */
static bool has_one_shape(const struct tiers *tiers)
{
    uint64_t all_ns = tiers->generic.heat->ns;
    return tiers->specialised.heat->ns >= all_ns - all_ns / 4;
}

/* One wait should be enough, so it is for the specialised code if that is what the kernel will need in the
 * end. */
static bool is_worth_waiting_for(const struct tiers *tiers, const struct tier_candidate *candidate)
{
    uint32_t cut_short = candidate->heat->cut_short;
    if (candidate == &tiers->specialised && has_one_shape(tiers))
        cut_short = MAX(cut_short, tiers->generic.heat->cut_short);
    return cut_short >= MAX_CUT_SHORT && candidate->heat->ns >= candidate->heat->cost_ns >> WAIT_SHIFT;
}

/* Code that is loaded or in the disk cache, or that is worth waiting for. */
static const struct vgpu_kernel *find_code(struct tiers *tiers, const struct tier_candidate *candidate,
                                           const struct vgpu_dispatch *dispatch)
{
    struct jit_cache *cache = &tiers->cache;
    struct heat *heat = candidate->heat;
    const struct vgpu_kernel *variant = jit_cache_find_loaded(cache, &candidate->setup, dispatch);
    if (variant || heat->job || heat->has_failed)
        return variant;

    struct error error;
    struct vgpu_kernel *stored =
        jit_variant_fetch(cache, &candidate->setup, dispatch, tiers->baseline->program.size_bytes);
    if (stored)
        variant = jit_cache_load(cache, stored, dispatch->name, &error);
    else if (is_worth_waiting_for(tiers, candidate))
        variant = jit_cache_obtain(cache, &candidate->setup, dispatch, &error);
    else
        return NULL;
    /* All variants of a setup share its heat, so one from the disk leaves that to those that are missing. */
    if (!stored && heat->cut_short)
        heat_clear(heat);
    if (!stored && tiers->generic.heat->cut_short)
        heat_clear(tiers->generic.heat);
    if (!variant)
        tell_failure(dispatch, dispatch->name, &error);
    heat->has_failed = !variant;
    return variant;
}

static bool find_heat(struct tiers *tiers, struct tier_candidate *candidate, struct error *error)
{
    const struct baseline_kernel *kernel = tiers->baseline;
    struct cache_key key =
        jit_variants_key(&tiers->cache, &candidate->setup, kernel->code, kernel->program.size_bytes);
    candidate->heat = heat_find(&tiers->heats, key, kernel->program.count);
    return candidate->heat || error_set(error, "out of memory for a kernel");
}

/* For a dispatch whose specialised code is not loaded. */
static bool prepare_lower_tiers(struct tiers *tiers, const struct vgpu_dispatch *dispatch,
                                struct error *error)
{
    tiers->generic.setup = tiers->specialised.setup;
    jit_setup_make_generic(&tiers->generic.setup);
    if (!(tiers->baseline = baseline_kernels_find(&tiers->baselines, dispatch, error)) ||
        !find_heat(tiers, &tiers->specialised, error) || !find_heat(tiers, &tiers->generic, error))
        return false;
    if ((tiers->variant = find_code(tiers, &tiers->specialised, dispatch)))
        return true;
    tiers->is_specialised = false;
    if (tiers->generic.heat != tiers->specialised.heat)
        tiers->variant = find_code(tiers, &tiers->generic, dispatch);
    /* Workers cannot bind, and a request to the compiler or a new variant may need anything. */
    vgpu_bind_all(dispatch);
    tiers->excused_until_ns = clock_now_ns();
    tiers->grace_ns = 0;
    return true;
}

bool tiers_prepare(struct tiers *tiers, const struct vgpu_dispatch *dispatch, struct error *error)
{
    if (!tiers->is_specialised)
        add_heat(tiers);
    collect_ended_jobs(tiers, dispatch, false);
    struct jit_setup *setup = &tiers->specialised.setup;
    jit_cache_setup(&tiers->cache, dispatch, setup);
    tiers->is_specialised = true;
    tiers->baseline = NULL;
    const struct vgpu_kernel *variant = jit_cache_find_loaded(&tiers->cache, setup, dispatch);
    if (!variant && !dispatch->optimizes_first)
        return prepare_lower_tiers(tiers, dispatch, error);
    if (!variant)
        variant = jit_cache_obtain(&tiers->cache, setup, dispatch, error);
    atomic_store_explicit(&tiers->variant, variant, memory_order_relaxed);
    if (variant && variant->reply->hands_over)
        return (tiers->baseline = baseline_kernels_find(&tiers->baselines, dispatch, error)) != NULL;
    return variant != NULL;
}

/* The heat that counts toward a job in the background. If that has been tried in vain, only this process's
 * does. */
static uint64_t heat_for_job(const struct heat *heat)
{
    return heat->cut_short < MAX_CUT_SHORT ? heat->ns : heat->ns - heat->inherited_ns;
}

static bool is_hot_on_generic_code(const struct tiers *tiers)
{
    const struct heat *shape = tiers->specialised.heat;
    return tiers->variant->setup.lane_mask == JIT_ANY_SHAPE && heat_for_job(shape) >= shape->cost_ns / 2;
}

static bool is_hot_on_baseline(const struct tiers *tiers)
{
    const struct heat *shape = tiers->specialised.heat, *all = tiers->generic.heat;
    uint64_t threshold_ns = all->cost_ns >> (FIRST_HOT_SHIFT - MIN(all->compilations / 2, FIRST_HOT_SHIFT));
    return heat_for_job(all) >= threshold_ns && (!shape->cut_short || heat_for_job(shape) >= threshold_ns);
}

/* What to compile for the dispatch now, if anything. */
static struct tier_candidate *find_hot(struct tiers *tiers)
{
    const struct heat *shape = tiers->specialised.heat, *all = tiers->generic.heat;
    bool may_specialise = !shape->job && !shape->has_failed;
    if (tiers->variant)
        return may_specialise && is_hot_on_generic_code(tiers) ? &tiers->specialised : NULL;
    if (shape->job || all->job)
        return NULL;
    /* An earlier process found this shape hot, and ended before its compiler. */
    if (may_specialise && shape->cut_short && shape->cut_short < MAX_CUT_SHORT)
        return &tiers->specialised;
    if (!is_hot_on_baseline(tiers))
        return NULL;
    /* Most kernels only ever see one shape, and need no generic code. But that takes half the time to
     * compile, which gets a long kernel off the baseline sooner. */
    bool skips_generic = has_one_shape(tiers) && all->cost_ns <= LONG_COMPILATION_NS && !all->cut_short &&
                         all->compilations < MAX_DIRECT_COMPILATIONS;
    if (may_specialise && (skips_generic || all->has_failed || shape == all))
        return &tiers->specialised;
    return all->has_failed ? NULL : &tiers->generic;
}

static void start_job(struct tiers *tiers, struct tier_candidate *candidate,
                      const struct vgpu_dispatch *dispatch)
{
    struct jit_request *request =
        jit_request_create(&candidate->setup, dispatch, tiers->baseline->program.size_bytes);
    heat_begin_job(candidate->heat, background_submit(&tiers->background, request, dispatch->name));
    tiers->jobs += candidate->heat->job != NULL;
    tiers->generic.heat->compilations++;
    if (!tiers->variant && candidate->heat != tiers->generic.heat)
        heat_clear(tiers->generic.heat);
}

static bool is_pending(const struct heat *heat)
{
    return heat->job && !heat->job->has_ended;
}

/* A timeout is meant for the optimised code, so the baseline's time does not count while that is on its way.
 */
static void excuse_baseline(struct tiers *tiers, const struct vgpu_dispatch *dispatch, uint64_t now_ns)
{
    const struct heat *shape = tiers->specialised.heat, *all = tiers->generic.heat;
    uint64_t ns = now_ns - MIN(tiers->excused_until_ns, now_ns);
    tiers->excused_until_ns += ns;
    bool is_still_cold = !shape->job && !all->job && !(shape->has_failed && all->has_failed);
    if (!tiers->variant && (is_still_cold || is_pending(shape) || is_pending(all))) {
        dispatch->excuse(dispatch, ns, true);
    } else if (!tiers->variant || tiers->grace_ns < (uint64_t)MAX_GRACE_S * NS_PER_S) {
        tiers->grace_ns += ns - ns / SLOWDOWN;
        dispatch->excuse(dispatch, ns - ns / SLOWDOWN, false);
    }
}

uint64_t tiers_account(struct tiers *tiers, const struct vgpu_dispatch *dispatch, uint64_t since_ns,
                       bool is_on_baseline)
{
    uint64_t now_ns = clock_now_ns();
    tiers->unreviewed_ns += now_ns - since_ns;
    if (now_ns < tiers->next_review_ns || atomic_flag_test_and_set(&tiers->is_under_review))
        return now_ns;
    tiers->next_review_ns = now_ns + REVIEW_PERIOD_NS;
    add_heat(tiers);
    if (is_on_baseline)
        excuse_baseline(tiers, dispatch, now_ns);
    /* The cache may evict code, so it changes only while none runs. */
    if (!tiers->variant)
        tiers->variant = collect_ended_jobs(tiers, dispatch, true);
    struct tier_candidate *hot = find_hot(tiers);
    if (hot)
        start_job(tiers, hot, dispatch);
    atomic_flag_clear(&tiers->is_under_review);
    return clock_now_ns();
}
