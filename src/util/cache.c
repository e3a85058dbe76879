/* An entry is one file, named by its key: the value, then a checksum of the key and the value. The first
 * digit of the name is its shard. Each shard gets an equal part of the budget, so that a store examines few
 * files. */
#include "util/cache.h"

#include "util/array.h"
#include "util/macros.h"
#include "util/variable.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <xxhash.h>

#define SUFFIX ".cmrt"

enum {
    SHARDS = 16,
    DEFAULT_MEGABYTES = 512,
    KEY_DIGITS = 32,
    NAME_BYTES = 64,
    BLOCK_BYTES = 4096,
    REFRESH_SECONDS = 3600, /* how stale the time of an entry's last use may be */
};

struct entry {
    char name[NAME_BYTES];
    int64_t used_ns;
    uint64_t bytes;
};

struct shard {
    struct entry *entries;
    size_t count, capacity;
    uint64_t bytes;
};

void cache_key_add(struct cache_key *key, const void *data, size_t size)
{
    XXH128_hash_t part = XXH3_128bits(data, size);
    const uint64_t chain[] = {key->low, key->high, part.low64, part.high64};
    XXH128_hash_t whole = XXH3_128bits(chain, sizeof chain);
    *key = (struct cache_key){whole.low64, whole.high64};
}

void cache_key_add_text(struct cache_key *key, const char *text)
{
    cache_key_add(key, text ? text : "", text ? strlen(text) + 1 : 0);
}

void cache_key_add_file(struct cache_key *key, const char *path)
{
    struct stat status;
    if (stat(path, &status))
        status = (struct stat){.st_size = -1};
    const int64_t identity[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    cache_key_add(key, identity, sizeof identity);
}

static uint64_t shard_budget(void)
{
    const char *text = variable_text("CM_CACHE_MB", NULL);
    char *end = NULL;
    uint64_t megabytes = text ? strtoull(text, &end, 10) : 0;
    return (text && !*end ? MIN(megabytes, UINT32_MAX) : DEFAULT_MEGABYTES) * ((1u << 20) / SHARDS);
}

static bool find_folder(char path[static PATH_MAX])
{
    static const struct {
        const char *variable, *tail;
    } places[] = {{"CM_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/cmrt"}, {"HOME", "/.cache/cmrt"}};
    for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
        const char *root = variable_text(places[i].variable, NULL);
        if (root)
            return snprintf(path, PATH_MAX, "%s%s", root, places[i].tail) < PATH_MAX;
    }
    return false;
}

static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
}

/* Entries are code that we will run, so only we and root may be able to change them. */
static int open_trusted(int folder, const char *name, int flags, struct stat *status)
{
    int fd = openat(folder, name, flags | O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return -1;
    if (!fstat(fd, status) && (status->st_uid == geteuid() || !status->st_uid) &&
        !(status->st_mode & (S_IWGRP | S_IWOTH)))
        return fd;
    close(fd);
    return -1;
}

static int open_folder(bool create)
{
    char path[PATH_MAX];
    if (!shard_budget() || !find_folder(path))
        return -1;
    if (create)
        make_folders(path);
    return open_trusted(AT_FDCWD, path, O_DIRECTORY, &(struct stat){0});
}

static void name_entry(char name[static NAME_BYTES], struct cache_key key, const char *tag)
{
    snprintf(name, NAME_BYTES, "%016" PRIx64 "%016" PRIx64 "%s" SUFFIX, key.high, key.low, tag);
}

static bool read_entry(int fd, struct cache_key checksum, struct bytes *value)
{
    struct bytes file;
    if (!io_read_file(fd, shard_budget(), &file))
        return false;
    if (file.size >= sizeof checksum) {
        file.size -= sizeof checksum;
        cache_key_add(&checksum, file.data, file.size);
        if (!memcmp(&checksum, file.data + file.size, sizeof checksum)) {
            file.data[file.size] = '\0';
            *value = file;
            return true;
        }
    }
    free(file.data);
    return false;
}

bool cache_load(struct cache_key key, struct bytes *value)
{
    int folder = open_folder(false);
    if (folder < 0)
        return false;
    char name[NAME_BYTES];
    struct stat status;
    name_entry(name, key, "");
    int fd = open_trusted(folder, name, O_NOFOLLOW, &status);
    close(folder);
    if (fd < 0)
        return false;
    bool found = S_ISREG(status.st_mode) && read_entry(fd, key, value);
    if (found && time(NULL) - status.st_mtime > REFRESH_SECONDS)
        futimens(fd, NULL);
    close(fd);
    return found;
}

/* The folder may hold files of the user's, which are never counted or removed. */
static bool is_entry(const char *name)
{
    size_t length = strlen(name);
    return strspn(name, "0123456789abcdef") == KEY_DIGITS && length < NAME_BYTES &&
           !strcmp(name + length - strlen(SUFFIX), SUFFIX);
}

static bool note_entry(struct shard *shard, const char *name, const struct stat *status)
{
    if (!ARRAY_RESERVE(shard->entries, shard->capacity, shard->count + 1))
        return false;
    struct entry *entry = &shard->entries[shard->count++];
    memcpy(entry->name, name, strlen(name) + 1);
    entry->used_ns =
        (int64_t)((uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec);
    entry->bytes = ALIGN_UP((uint64_t)status->st_size, BLOCK_BYTES);
    shard->bytes += entry->bytes;
    return true;
}

static bool list_shard(DIR *folder, char digit, struct shard *shard)
{
    struct stat status;
    for (const struct dirent *file; (file = readdir(folder));)
        if (file->d_name[0] == digit && is_entry(file->d_name) &&
            !fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) &&
            !note_entry(shard, file->d_name, &status))
            return false;
    return true;
}

static int compare_use(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    return (a->used_ns > b->used_ns) - (a->used_ns < b->used_ns);
}

/* Removes the entries that were used longest ago, and files that a killed writer left, until `bytes` more
 * fit. */
static bool make_room(DIR *folder, char digit, uint64_t bytes)
{
    uint64_t budget = shard_budget();
    struct shard shard = {.bytes = ALIGN_UP(bytes, BLOCK_BYTES)};
    bool listed = shard.bytes <= budget && list_shard(folder, digit, &shard);
    if (listed && shard.count && shard.bytes > budget) {
        qsort(shard.entries, shard.count, sizeof *shard.entries, compare_use);
        for (size_t i = 0; i < shard.count && shard.bytes > budget; i++) {
            unlinkat(dirfd(folder), shard.entries[i].name, 0);
            shard.bytes -= shard.entries[i].bytes;
        }
    }
    free(shard.entries);
    return listed;
}

/* A reader sees the old file or the whole new one. What a power cut truncates fails its checksum. */
static void write_entry(int folder, const char *name, struct cache_key key, const void *data, size_t size)
{
    char tag[NAME_BYTES - KEY_DIGITS - sizeof SUFFIX], draft[NAME_BYTES];
    snprintf(tag, sizeof tag, ".%d", gettid());
    name_entry(draft, key, tag);
    int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    struct cache_key checksum = key;
    cache_key_add(&checksum, data, size);
    bool written = io_write_all(fd, data, size) && io_write_all(fd, &checksum, sizeof checksum);
    if (close(fd) || !written || renameat(folder, draft, folder, name))
        unlinkat(folder, draft, 0);
}

void cache_store(struct cache_key key, const void *data, size_t size)
{
    uint64_t file_bytes = size + sizeof key;
    int fd = io_size_allowed(file_bytes) ? open_folder(true) : -1;
    if (fd < 0)
        return;
    DIR *folder = fdopendir(fd);
    if (!folder) {
        close(fd);
        return;
    }
    char name[NAME_BYTES];
    name_entry(name, key, "");
    if (make_room(folder, name[0], file_bytes))
        write_entry(fd, name, key, data, size);
    closedir(folder);
}
