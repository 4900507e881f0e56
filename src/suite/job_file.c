/* Jobs and results as JSON documents. */
#include "machine/osal.h"
#include "sim/json.h"
#include "suite/job.h"
#include "suite/modules.h"
#include "suite/runner.h"
#include "support/document.h"
#include "support/paths.h"
#include "support/quote.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char job_format_name[] = "tta-job", result_format_name[] = "tta-job-result";

static json_t *bytes_of(const Text *text)
{
    return document_from_bytes(text_string(text), text->length);
}

static json_t *pack_words(StringArray words)
{
    json_t *list = json_array();
    ARRAY_EACH (word, words)
        json_array_append_new(list, document_from_bytes(*word, strlen(*word)));
    return list;
}

static bool unpack_words(Arena *arena, const json_t *list, StringArray *words)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        Text word = {.arena = arena};
        if (!document_to_bytes(json_array_get(list, i), &word))
            return false;
        ARRAY_PUSH(arena, *words, text_string(&word));
    }
    return true;
}

/* A name is bytes too, so the names are no keys. */
static json_t *pack_files(FileSet files)
{
    json_t *list = json_array();
    ARRAY_EACH (file, files)
        json_array_append_new(list, json_pack("[o, o]", document_from_bytes(file->name, strlen(file->name)),
                                              bytes_of(&file->bytes)));
    return list;
}

/* A NULL list is empty. */
static bool unpack_files(Arena *arena, const json_t *list, FileSet *files)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *pair = json_array_get(list, i);
        Text name = {.arena = arena}, bytes = {.arena = arena};
        if (!document_to_bytes(json_array_get(pair, 0), &name) ||
            !document_to_bytes(json_array_get(pair, 1), &bytes))
            return false;
        ARRAY_PUSH(arena, *files, (NamedFile){text_string(&name), bytes});
    }
    return true;
}

bool job_format(const Job *job, Text *text, Diagnostics *diagnostics)
{
    FileSet modules = {0};
    if (!modules_gather(text->arena, job->adf->machine, &modules, diagnostics))
        return false;
    json_t *document = document_create(job_format_name);
    json_put(document, "tta", json_string(TTA_VERSION));
    json_put(document, "name", json_string(quote_unicode(text->arena, job->code->name)));
    json_put_count(document, "kind", job->code->kind);
    json_put(document, "flags", pack_words(job->code->flags));
    json_put(document, "profile", bytes_of(&job->code->profile));
    json_put_count(document, "cycle_limit", job->cycle_limit);
    json_put(document, "adf", bytes_of(&job->adf->text));
    json_put(document, "code", bytes_of(&job->code->bytes));
    if (job->verifies)
        json_put(document, "reference", bytes_of(&job->code->reference));
    json_put(document, "uses_rtl", json_boolean(job->uses_rtl));
    json_put(document, "arguments", pack_words(job->code->input.arguments));
    json_put(document, "stdin", bytes_of(&job->code->input.standard_input));
    if (job->code->input.memory_model)
        json_put(document, "memory", json_string(quote_unicode(text->arena, job->code->input.memory_model)));
    json_put(document, "inputs", pack_files(job->code->input.files));
    json_put(document, "trusts_modules",
             json_boolean(osal_replaces_natively(text->arena, job->adf->machine)));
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
    FileSet modules;
} JobContents;

static bool unpack_job(Arena *arena, const char *path, json_t *document, JobContents *contents,
                       Diagnostics *diagnostics)
{
    const char *version, *name;
    int kind;
    json_int_t cycle_limit;
    json_t *adf, *code, *modules;
    json_error_t error;
    if (json_unpack_ex(document, &error, 0, "{s:s, s:s, s:i, s:I, s:o, s:o, s:o}", "tta", &version, "name",
                       &name, "kind", &kind, "cycle_limit", &cycle_limit, "adf", &adf, "code", &code,
                       "modules", &modules))
        return document_refuse(path, &error, diagnostics);
    if (strcmp(version, TTA_VERSION) != 0)
        return diagnostics_error(
            diagnostics, (Place){path, 0},
            "this job is from tta %s, and this is tta %s; install one version everywhere", version,
            TTA_VERSION);
    *contents = (JobContents){.adf = {.arena = arena},
                              .cycle_limit = (uint64_t)cycle_limit,
                              .code = {.name = arena_string(arena, name),
                                       .kind = (CodeKind)kind,
                                       .profile = {.arena = arena},
                                       .input = {.standard_input = {.arena = arena}},
                                       .bytes = {.arena = arena},
                                       .reference = {.arena = arena}}};
    const char *memory_model = json_string_value(json_object_get(document, "memory"));
    contents->code.input.memory_model = memory_model ? arena_string(arena, memory_model) : NULL;
    const json_t *reference = json_object_get(document, "reference");
    bool valid =
        kind >= 0 && kind <= CODE_TPEF &&
        unpack_words(arena, json_object_get(document, "flags"), &contents->code.flags) &&
        parse_flags(arena, contents->code.flags, &contents->code.request, diagnostics) &&
        document_to_bytes(json_object_get(document, "profile"), &contents->code.profile) &&
        document_to_bytes(adf, &contents->adf) && document_to_bytes(code, &contents->code.bytes) &&
        (!reference || document_to_bytes(reference, &contents->code.reference)) &&
        unpack_words(arena, json_object_get(document, "arguments"), &contents->code.input.arguments) &&
        document_to_bytes(json_object_get(document, "stdin"), &contents->code.input.standard_input) &&
        unpack_files(arena, json_object_get(document, "inputs"), &contents->code.input.files);
    for (void *entry = json_object_iter(modules); valid && entry;
         entry = json_object_iter_next(modules, entry)) {
        NamedFile file = {arena_string(arena, json_object_iter_key(entry)), {.arena = arena}};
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

static bool enter_folder(const char *folder, Diagnostics *diagnostics)
{
    return chdir(folder) == 0 || diagnostics_error(diagnostics, (Place){folder, 0},
                                                   "cannot enter this folder: %s", strerror(errno));
}

/* The job's modules must come before any that this computer has, but gain no right that they lacked at home.
 */
static bool prefer_modules(const char *folder, bool is_trusted, Diagnostics *diagnostics)
{
    setenv("TCE_OSAL_PATH", is_trusted ? "." : "", 1);
    return enter_folder(folder, diagnostics);
}

bool job_run_file(const char *path, Text *result, Diagnostics *diagnostics)
{
    Arena *arena = result->arena;
    json_t *document = document_load(path, job_format_name, diagnostics);
    JobContents contents = {0};
    bool valid = document && unpack_job(arena, path, document, &contents, diagnostics);
    bool trusts_modules = json_is_true(json_object_get(document, "trusts_modules"));
    bool uses_rtl = json_is_true(json_object_get(document, "uses_rtl"));
    json_decref(document);
    const char *folder = valid ? folder_make_temporary(arena, NULL, diagnostics) : NULL;
    if (!folder)
        return false;
    const char **profile_path = &contents.code.request.compile.scheduler.profile_path;
    if (*profile_path) {
        ARRAY_PUSH(arena, contents.modules, (NamedFile){"tta-profile.json", contents.code.profile});
        *profile_path = ARRAY_LAST(contents.modules).name;
    }
    char *before = get_current_dir_name();
    Adf adf;
    Job job = {&adf, &contents.code, contents.cycle_limit, .verifies = true, .uses_rtl = uses_rtl};
    bool done = file_set_write(contents.modules, folder, diagnostics) &&
                prefer_modules(folder, trusts_modules, diagnostics) &&
                adf_parse(arena, path, contents.adf, &adf, diagnostics) &&
                runner_run(arena, &(Runner){0}, &job, 1, keep_result, result, diagnostics);
    done &= !before || enter_folder(before, diagnostics);
    free(before);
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
    json_put(document, "files", pack_files(result->files));
    json_t *emulations = json_child(document, "emulated");
    ARRAY_EACH (emulation, result->emulations)
        json_put(emulations, quote_unicode(text->arena, emulation->operation), json_real(emulation->cycles));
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
    json_t *emulations = json_object_get(document, "emulated");
    for (void *entry = json_object_iter(emulations); entry; entry = json_object_iter_next(emulations, entry))
        emulation_add(
            arena, &result->emulations,
            (Emulation){json_object_iter_key(entry), json_number_value(json_object_iter_value(entry))});
    return document_to_bytes(output, &result->output) &&
           unpack_files(arena, json_object_get(document, "files"), &result->files) &&
           unpack_usage(executed, &result->executed) && unpack_usage(written, &result->written);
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
