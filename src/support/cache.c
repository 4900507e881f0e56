#include "support/cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The folders are private, since what is in them runs as native code. */
const char *cache_folder(Arena *arena, const char *kind)
{
    const char *own = getenv("TTA_CACHE_DIR"), *common = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    char *path = own && *own         ? arena_format(arena, "%s/%s/", own, kind)
                 : common && *common ? arena_format(arena, "%s/tta/%s/", common, kind)
                 : home && *home     ? arena_format(arena, "%s/.cache/tta/%s/", home, kind)
                                     : NULL;
    for (char *slash = path; slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = slash[1] ? '/' : 0;
    }
    return path && access(path, W_OK | X_OK) == 0 ? path : NULL;
}

const char *cache_key(Arena *arena, const Text *source)
{
    unsigned __int128 hash = (unsigned __int128)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d;
    for (size_t i = 0; i < source->length; i++)
        hash = (hash ^ (unsigned char)source->bytes[i]) * ((unsigned __int128)1 << 88 | 0x13b);
    return arena_format(arena, "%016" PRIx64 "%016" PRIx64, (uint64_t)(hash >> 64), (uint64_t)hash);
}
