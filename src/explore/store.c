#include "explore/store.h"

#include <inttypes.h>
#include <sqlite3.h>

struct Store {
    sqlite3 *database;
    Place place;
};

static const char schema[] =
    "CREATE TABLE IF NOT EXISTS exploration (format TEXT, version INTEGER, settings TEXT);"
    "CREATE TABLE IF NOT EXISTS runs (adf_digest TEXT, program INTEGER, name TEXT, status TEXT, cycles "
    "INTEGER,"
    " result TEXT, PRIMARY KEY (adf_digest, program));";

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

static bool claim(const Store *store, const char *settings, Diagnostics *diagnostics)
{
    if (!finish(store,
                prepare(store,
                        "INSERT INTO exploration SELECT 'tta-exploration', 1, ?1 WHERE NOT EXISTS (SELECT * "
                        "FROM exploration)",
                        settings),
                diagnostics))
        return false;
    sqlite3_stmt *query =
        prepare(store, "SELECT 1 FROM exploration WHERE version = 1 AND settings = ?1", settings);
    bool is_same = sqlite3_step(query) == SQLITE_ROW;
    sqlite3_finalize(query);
    return is_same || diagnostics_error(diagnostics, store->place,
                                        "this is an exploration of another machine, or with other programs, "
                                        "options or version of tta; "
                                        "only --budget may change, so name another folder");
}

Store *store_open(Arena *arena, const char *path, const char *settings, Diagnostics *diagnostics)
{
    Store *store = ARENA_NEW(arena, Store, 1);
    store->place = (Place){path, 0};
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
