/* Jobs and results as JSON documents. */
#include "sim/json.h"
#include "suite/job.h"
#include "suite/modules.h"
#include "suite/paths.h"
#include "suite/quote.h"
#include "suite/runner.h"
#include "support/document.h"

#include <stdlib.h>
#include <string.h>

static const char job_format_name[] = "tta-job", result_format_name[] = "tta-job-result";

static json_t *bytes_of(const Text *text)
{
    return document_from_bytes(text_string(text), text->length);
}

bool job_format(const Job *job, Text *text, Diagnostics *diagnostics)
{
    ModuleFiles modules = {0};
    if (!modules_gather(text->arena, job->adf->machine, &modules, diagnostics))
        return false;
    json_t *document = document_create(job_format_name);
    json_put(document, "tta", json_string(TTA_VERSION));
    json_put(document, "name", json_string(quote_unicode(text->arena, job->code->name)));
    json_put_count(document, "kind", job->code->kind);
    json_put_count(document, "level", job->code->level);
    json_put_count(document, "cycle_limit", job->cycle_limit);
    json_put(document, "adf", bytes_of(&job->adf->text));
    json_put(document, "code", bytes_of(&job->code->bytes));
    json_t *files = json_child(document, "modules");
    ARRAY_EACH (module, modules)
        json_put(files, module->name, bytes_of(&module->bytes));
    json_finish(document, text);
    return true;
}

typedef struct {
    Text adf;
    ProgramCode code;
    uint64_t cycle_limit;
    ModuleFiles modules;
} JobContents;

static bool unpack_job(Arena *arena, const char *path, json_t *document, JobContents *contents,
                       Diagnostics *diagnostics)
{
    const char *version, *name;
    int kind, level;
    json_int_t cycle_limit;
    json_t *adf, *code, *modules;
    json_error_t error;
    if (json_unpack_ex(document, &error, 0, "{s:s, s:s, s:i, s:i, s:I, s:o, s:o, s:o}", "tta", &version,
                       "name", &name, "kind", &kind, "level", &level, "cycle_limit", &cycle_limit, "adf",
                       &adf, "code", &code, "modules", &modules))
        return document_refuse(path, &error, diagnostics);
    if (strcmp(version, TTA_VERSION) != 0)
        return diagnostics_error(
            diagnostics, (Place){path, 0},
            "this job is from tta %s, and this is tta %s; install one version everywhere", version,
            TTA_VERSION);
    *contents = (JobContents){
        .adf = {.arena = arena},
        .cycle_limit = (uint64_t)cycle_limit,
        .code = {arena_string(arena, name), (CodeKind)kind, (OptimisationLevel)level, {.arena = arena}}};
    bool valid = kind >= 0 && kind <= CODE_TPEF && level >= 0 && level <= LEVEL_OS &&
                 document_to_bytes(adf, &contents->adf) && document_to_bytes(code, &contents->code.bytes);
    for (void *entry = json_object_iter(modules); valid && entry;
         entry = json_object_iter_next(modules, entry)) {
        ModuleFile file = {arena_string(arena, json_object_iter_key(entry)), {.arena = arena}};
        valid = document_to_bytes(json_object_iter_value(entry), &file.bytes);
        ARRAY_PUSH(arena, contents->modules, file);
    }
    return valid || diagnostics_error(diagnostics, (Place){path, 0}, "this job is damaged; make it again");
}

static bool keep_result(void *context, uint32_t index, const JobResult *result)
{
    (void)index;
    job_result_format(result, context);
    return true;
}

bool job_run_file(const char *path, Text *result, Diagnostics *diagnostics)
{
    Arena *arena = result->arena;
    json_t *document = document_load(path, job_format_name, diagnostics);
    JobContents contents = {0};
    bool valid = document && unpack_job(arena, path, document, &contents, diagnostics);
    json_decref(document);
    const char *folder = valid ? folder_make_temporary(arena, NULL, diagnostics) : NULL;
    if (!folder)
        return false;
    /* The job's modules must come before any that this computer has. */
    setenv("TCE_OSAL_PATH", folder, 1);
    Adf adf;
    Job job = {&adf, &contents.code, contents.cycle_limit};
    bool done = modules_write(arena, contents.modules, folder, diagnostics) &&
                adf_parse(arena, path, contents.adf, &adf, diagnostics) &&
                runner_run(arena, &(Runner){0}, &job, 1, keep_result, result, diagnostics);
    folder_remove(folder);
    return done;
}

static json_t *pack_usage(const Usage *usage)
{
    json_t *counts = json_array();
    for (size_t i = 0; i < usage->count; i++)
        json_array_append_new(counts, json_integer((json_int_t)usage->counts[i]));
    return counts;
}

static bool unpack_usage(const json_t *counts, Usage *usage)
{
    for (size_t i = 0; i < usage->count; i++)
        usage->counts[i] = (uint64_t)json_integer_value(json_array_get(counts, i));
    return json_array_size(counts) == usage->count;
}

void job_result_format(const JobResult *result, Text *text)
{
    json_t *document = document_create(result_format_name);
    json_put(document, "status", json_string(job_status_name(result->status)));
    json_put(document, "message", json_string(quote_unicode(text->arena, result->message)));
    json_put(document, "exit_status", json_integer(result->exit_status));
    json_put_count(document, "cycles", result->cycles);
    json_put_count(document, "code_instructions", result->instructions);
    json_put(document, "output", bytes_of(&result->output));
    json_put(document, "executed", pack_usage(&result->executed));
    json_put(document, "written", pack_usage(&result->written));
    document_finish(document, JSON_COMPACT, text);
}

static bool unpack_result(Arena *arena, const Job *job, json_t *document, JobResult *result)
{
    const char *status_name, *message;
    int exit_status;
    json_int_t cycles, instructions;
    json_t *output, *executed, *written;
    if (json_unpack(document, "{s:s, s:s, s:i, s:I, s:I, s:o, s:o, s:o}", "status", &status_name, "message",
                    &message, "exit_status", &exit_status, "cycles", &cycles, "code_instructions",
                    &instructions, "output", &output, "executed", &executed, "written", &written))
        return false;
    JobStatus status = JOB_EXITED;
    while (status < JOB_LOST && strcmp(job_status_name(status), status_name) != 0)
        status++;
    *result = job_failure(arena, job, status, message);
    result->exit_status = exit_status;
    result->cycles = (uint64_t)cycles;
    result->instructions = (uint64_t)instructions;
    return document_to_bytes(output, &result->output) && unpack_usage(executed, &result->executed) &&
           unpack_usage(written, &result->written);
}

bool job_result_parse(Arena *arena, const Job *job, const char *path, const Text *text, JobResult *result,
                      Diagnostics *diagnostics)
{
    json_t *document = document_parse(path, text, result_format_name, diagnostics);
    if (!document)
        return false;
    bool valid = unpack_result(arena, job, document, result);
    json_decref(document);
    return valid || diagnostics_error(diagnostics, (Place){path, 0},
                                      "this result is damaged, or is that of another job");
}
