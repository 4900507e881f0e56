#include "explore/store.h"

#include "support/paths.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <string.h>

struct Store {
    Arena *arena;
    sqlite3 *database;
    const char *folder;
    Place place;
};

static const char schema[] =
    "CREATE TABLE IF NOT EXISTS exploration (format TEXT, version INTEGER, settings TEXT);"
    "CREATE TABLE IF NOT EXISTS runs (adf_digest TEXT, program INTEGER, name TEXT, status TEXT, cycles "
    "INTEGER,"
    " result TEXT, PRIMARY KEY (adf_digest, program));"
    "CREATE TABLE IF NOT EXISTS earlier_designs (design INTEGER PRIMARY KEY, parent INTEGER, change TEXT,"
    " edits TEXT, adf BLOB);"
    "CREATE TABLE IF NOT EXISTS earlier_runs (settings TEXT, adf_digest TEXT, program INTEGER, name TEXT,"
    " status TEXT, cycles INTEGER, result TEXT);";

const char *store_digest(Arena *arena, const Text *bytes)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < bytes->length; i++)
        hash = (hash ^ (uint8_t)bytes->bytes[i]) * 0x100000001b3;
    return arena_format(arena, "%016" PRIx64, hash);
}

static bool fail(const Store *store, Diagnostics *diagnostics)
{
    int code = sqlite3_errcode(store->database);
    if (code == SQLITE_BUSY)
        return diagnostics_error(
            diagnostics, store->place,
            "another exploration is running in this folder; wait for it, or name another folder");
    bool is_room = code == SQLITE_FULL || code == SQLITE_IOERR;
    return diagnostics_error(diagnostics, store->place, "cannot keep results here: %s; %s",
                             sqlite3_errmsg(store->database),
                             is_room ? "make room, and the same command resumes" : "name another folder");
}

static bool execute(const Store *store, const char *statements, Diagnostics *diagnostics)
{
    return sqlite3_exec(store->database, statements, NULL, NULL, NULL) == SQLITE_OK ||
           fail(store, diagnostics);
}

/* Its first parameter is set. A NULL statement fails when it is stepped. */
static sqlite3_stmt *prepare(const Store *store, const char *text, const char *first)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(store->database, text, -1, &statement, NULL) == SQLITE_OK)
        sqlite3_bind_text(statement, 1, first, -1, SQLITE_STATIC);
    return statement;
}

static bool finish(const Store *store, sqlite3_stmt *statement, Diagnostics *diagnostics)
{
    bool done = (statement && sqlite3_step(statement) == SQLITE_DONE) || fail(store, diagnostics);
    sqlite3_finalize(statement);
    return done;
}

static const char *column_string(const Store *store, sqlite3_stmt *query, int column)
{
    return arena_string(store->arena, (const char *)sqlite3_column_text(query, column) ?: "");
}

/* "" unless the store has our format. */
static const char *read_settings(const Store *store)
{
    sqlite3_stmt *query = prepare(store, "SELECT settings FROM exploration WHERE format = ?1 AND version = 1",
                                  "tta-exploration");
    const char *settings = sqlite3_step(query) == SQLITE_ROW ? column_string(store, query, 0) : "";
    sqlite3_finalize(query);
    return settings;
}

static bool has_programs(const Store *store, const char *stored, ProgramCodeArray codes)
{
    uint32_t count = 0;
    for (const char *at = stored; (at = strstr(at, " program=")); at++)
        count++;
    bool is_same = count == codes.count;
    for (uint32_t i = 0; is_same && i < count; i++) {
        sqlite3_stmt *query =
            prepare(store, "SELECT 1 FROM runs WHERE name <> ?1 AND program = ?2", codes.items[i].name);
        sqlite3_bind_int64(query, 2, i);
        is_same = sqlite3_step(query) == SQLITE_DONE;
        sqlite3_finalize(query);
    }
    return is_same;
}

static bool add_earlier(const Store *store, uint32_t number, const EarlierDesign *design,
                        Diagnostics *diagnostics)
{
    sqlite3_stmt *insertion =
        prepare(store, "INSERT OR IGNORE INTO earlier_designs VALUES (?2, ?3, ?1, ?4, ?5)", design->title);
    sqlite3_bind_int64(insertion, 2, number);
    if (design->parent != NO_ID)
        sqlite3_bind_int64(insertion, 3, design->parent);
    sqlite3_bind_text(insertion, 4, design->edits, -1, SQLITE_STATIC);
    sqlite3_bind_blob64(insertion, 5, design->adf.bytes, design->adf.length, SQLITE_STATIC);
    return finish(store, insertion, diagnostics);
}

/* Cycles of two compilers cannot share a front, so no run is kept in use. */
static bool take_over(const Store *store, const char *release, const char *settings, Diagnostics *diagnostics)
{
    EarlierDesigns designs = {0};
    bool is_done = earlier_gather(store->arena, store->folder, release, &designs, diagnostics);
    for (uint32_t i = 0; is_done && i < designs.count; i++)
        is_done = add_earlier(store, i + 1, &designs.items[i], diagnostics);
    if (is_done)
        diagnostics_add(diagnostics, SEVERITY_NOTE, store->place,
                        "tta %s began this exploration, so its designs are measured and priced again; "
                        "results-%s.csv keeps the old figures",
                        release, release);
    return is_done &&
           execute(
               store,
               "INSERT INTO earlier_runs SELECT settings, runs.* FROM exploration, runs; DELETE FROM runs",
               diagnostics) &&
           finish(store, prepare(store, "UPDATE exploration SET settings = ?1", settings), diagnostics);
}

static bool claim(const Store *store, const StoreSettings *wanted, Diagnostics *diagnostics)
{
    const char *settings =
        arena_format(store->arena, "tta=%s %s %s", TTA_VERSION, wanted->course, wanted->details);
    if (!finish(store,
                prepare(store,
                        "INSERT INTO exploration SELECT 'tta-exploration', 1, ?1 WHERE NOT EXISTS (SELECT * "
                        "FROM exploration)",
                        settings),
                diagnostics))
        return false;
    const char *stored = read_settings(store);
    if (strcmp(stored, settings) == 0)
        return true;
    char release[32];
    int length = 0;
    const char *course = arena_format(store->arena, "%s cost=", wanted->course);
    if (sscanf(stored, "tta=%31[0-9.] %n", release, &length) == 1 && strcmp(release, TTA_VERSION) != 0 &&
        strncmp(stored + length, course, strlen(course)) == 0 && has_programs(store, stored, wanted->codes))
        return take_over(store, release, settings, diagnostics);
    return diagnostics_error(diagnostics, store->place,
                             "this is an exploration of another machine, or with other programs or options; "
                             "only --budget may change, so name another folder");
}

Store *store_open(Arena *arena, const char *folder, const StoreSettings *settings, Diagnostics *diagnostics)
{
    const char *path = path_join(arena, folder, "results.sqlite");
    Store *store = ARENA_NEW(arena, Store, 1);
    *store = (Store){.arena = arena, .folder = folder, .place = {path, 0}};
    /* SQLite would take a relative path that starts with "file:" for a URI. */
    const char *plain_path = *path == '/' ? path : arena_format(arena, "./%s", path);
    if ((sqlite3_open(plain_path, &store->database) == SQLITE_OK || fail(store, diagnostics)) &&
        execute(store, "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE", diagnostics) &&
        execute(store, schema, diagnostics) && claim(store, settings, diagnostics) &&
        execute(store, "COMMIT", diagnostics))
        return store;
    store_close(store);
    return NULL;
}

bool store_list_earlier(Store *store, EarlierDesigns *designs, Diagnostics *diagnostics)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(store->database,
                       "SELECT ifnull(parent, -1), change, edits, adf FROM earlier_designs ORDER BY design",
                       -1, &query, NULL);
    int code;
    while ((code = sqlite3_step(query)) == SQLITE_ROW) {
        int parent = sqlite3_column_int(query, 0);
        EarlierDesign design = {{.arena = store->arena},
                                parent >= 0 && (uint32_t)parent <= designs->count ? (uint32_t)parent : NO_ID,
                                column_string(store, query, 1),
                                column_string(store, query, 2)};
        const void *adf = sqlite3_column_blob(query, 3);
        text_append_bytes(&design.adf, adf ?: "", (size_t)sqlite3_column_bytes(query, 3));
        ARRAY_PUSH(store->arena, *designs, design);
    }
    bool is_done = code == SQLITE_DONE || fail(store, diagnostics);
    sqlite3_finalize(query);
    return is_done;
}

void store_close(Store *store)
{
    if (store)
        sqlite3_close(store->database);
}

bool store_find(Store *store, Arena *arena, const Job *job, uint32_t program, JobResult *result)
{
    sqlite3_stmt *query = prepare(store, "SELECT result FROM runs WHERE adf_digest = ?1 AND program = ?2",
                                  store_digest(arena, &job->adf->text));
    sqlite3_bind_int64(query, 2, program);
    Text text = {.arena = arena};
    if (sqlite3_step(query) == SQLITE_ROW && sqlite3_column_text(query, 0))
        text_append(&text, (const char *)sqlite3_column_text(query, 0));
    sqlite3_finalize(query);
    return text.length &&
           job_result_parse(arena, job, store->place.file, &text, result, &(Diagnostics){.arena = arena});
}

bool store_add(Store *store, const Job *job, uint32_t program, const JobResult *result,
               Diagnostics *diagnostics)
{
    Text text = {.arena = arena_create()};
    job_result_format(result, &text);
    sqlite3_stmt *insertion = prepare(store, "INSERT OR REPLACE INTO runs VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                                      store_digest(text.arena, &job->adf->text));
    sqlite3_bind_int64(insertion, 2, program);
    sqlite3_bind_text(insertion, 3, job->code->name, -1, SQLITE_STATIC);
    sqlite3_bind_text(insertion, 4, job_status_name(result->status), -1, SQLITE_STATIC);
    sqlite3_bind_int64(insertion, 5, (sqlite3_int64)result->cycles);
    sqlite3_bind_text(insertion, 6, text.bytes, -1, SQLITE_STATIC);
    bool added = finish(store, insertion, diagnostics);
    arena_destroy(text.arena);
    return added;
}
