/* A process may end at any moment and without warning, so the disk cache is brought up to date as it goes:
 * whenever this process's own part of the heat has doubled, and when a job begins or ends. Processes that run
 * at the same time overwrite each other's records, which only delays a compilation. */
#include "vgpu/engines/cpu/heat.h"

#include "util/clock.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_ENTRIES = 1024,
    /* The compiler's start, and its time for each Gen instruction (docs/speed.md). */
    START_COST_NS = 40 * NS_PER_MS,
    INSTRUCTION_COST_NS = NS_PER_MS,
    /* Less is not worth a file. A test suite has thousands of kernels that run once. */
    LEAST_SAVED_NS = NS_PER_MS,
};

/* What the disk cache holds. */
struct record {
    uint64_t ns;
    int64_t saved_at_s;  /* since the epoch */
    int32_t job_process; /* 0 if no job was running */
    uint32_t cut_short;
};

static void save(struct heat *heat)
{
    const struct record record = {heat->ns, time(NULL), heat->job ? getpid() : 0, heat->cut_short};
    cache_store(heat->key, &record, sizeof record);
    heat->saved_ns = heat->ns;
}

/* A process id can be reused, or be one of another container, so the time counts too. */
static bool was_cut_short(const struct record *record, uint64_t cost_ns)
{
    int64_t ample_s = 2 + (int64_t)(4 * cost_ns / NS_PER_S);
    return record->job_process > 0 &&
           (kill(record->job_process, 0) || time(NULL) - record->saved_at_s > ample_s);
}

static void restore(struct heat *heat)
{
    struct bytes stored;
    if (!cache_load(heat->key, &stored))
        return;
    const struct record *record = (const struct record *)stored.data;
    if (stored.size == sizeof *record) {
        heat->ns = heat->saved_ns = heat->inherited_ns = record->ns;
        heat->cut_short = record->cut_short + was_cut_short(record, heat->cost_ns);
    }
    free(stored.data);
}

static void save_and_free(struct heat *heat)
{
    if (heat->ns >= heat->saved_ns + LEAST_SAVED_NS)
        save(heat);
    free(heat);
}

struct heat *heat_find(struct heat_table *table, struct cache_key variants_key, uint32_t instructions)
{
    struct cache_key key = variants_key;
    cache_key_add_text(&key, "heat");
    struct heat **link = &table->first, *heat;
    for (unsigned kept = 0; (heat = *link) && memcmp(&heat->key, &key, sizeof key) != 0;) {
        if (++kept < MAX_ENTRIES || heat->job) {
            link = &heat->next;
        } else {
            *link = heat->next;
            save_and_free(heat);
        }
    }
    if (heat) {
        *link = heat->next;
    } else {
        if (!(heat = malloc(sizeof *heat)))
            return NULL;
        *heat = (struct heat){key, START_COST_NS + (uint64_t)instructions * INSTRUCTION_COST_NS};
        restore(heat);
    }
    heat->next = table->first;
    return table->first = heat;
}

void heat_add(struct heat *heat, uint64_t ns)
{
    heat->ns += ns;
    if (heat->job)
        heat->job->urgency = (heat->ns << 10) / heat->cost_ns;
    if (heat->ns - heat->inherited_ns >= 2 * (heat->saved_ns - heat->inherited_ns + LEAST_SAVED_NS))
        save(heat);
}

void heat_begin_job(struct heat *heat, struct background_job *job)
{
    heat->job = job;
    heat->has_failed = !job;
    heat_add(heat, 0);
    save(heat);
}

void heat_clear(struct heat *heat)
{
    heat->ns = heat->inherited_ns = 0;
    heat->cut_short = 0;
    save(heat);
}

void heat_table_finish(struct heat_table *table, const struct background *background)
{
    for (struct heat *heat; (heat = table->first);) {
        table->first = heat->next;
        struct background_job *job = heat->job;
        heat->job = NULL;
        if (job && job->has_ended) {
            heat_clear(heat);
        } else if (job) {
            heat->cut_short++;
            save(heat);
        }
        if (job)
            background_job_destroy(background, job);
        save_and_free(heat);
    }
}
