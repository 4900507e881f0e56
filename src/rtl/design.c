#include "rtl/design.h"

#include "rtl/circuit/verilog.h"
#include "support/embedded.h"
#include "support/file.h"
#include "support/paths.h"

#include <assert.h>
#include <string.h>
#include <unistd.h>

static const char MARK[] = "// Written by tta. Changes to this file are lost when it is written again.\n";

/* Made by CMakeLists.txt, and ended by NULLs. */
extern const EmbeddedFile rtl_fixed_files[];

static bool is_verilog(const char *path)
{
    return strcmp(path_suffix(path), ".v") == 0;
}

static DesignFile *add_empty(RtlDesign *design, const char *path)
{
    DesignFile *file = ARENA_NEW(design->arena, DesignFile, 1);
    *file = (DesignFile){.path = path, .text = {.arena = design->arena}};
    ARRAY_PUSH(design->arena, design->files, file);
    return file;
}

Text *design_add(RtlDesign *design, const char *path)
{
    Text *text = &add_empty(design, path)->text;
    text_append(text, is_verilog(path) ? MARK : "");
    return text;
}

void design_add_fixed(RtlDesign *design, const char *folder, const char *name)
{
    size_t i = 0;
    while (rtl_fixed_files[i].name && strcmp(rtl_fixed_files[i].name, name) != 0)
        i++;
    assert(rtl_fixed_files[i].name);
    text_append(design_add(design, arena_format(design->arena, "%s/%s", folder, name)),
                rtl_fixed_files[i].text);
}

static void write_skeleton(const Core *core, const UserModule *user, Text *text)
{
    Arena *arena = text->arena;
    Text parameters = {.arena = arena}, ports = {.arena = arena}, body = {.arena = arena},
         unused = {.arena = arena};
    const NetModule *instance = user->instance;
    ARRAY_EACH (id, user->operations) {
        const char *name = core->machine->operations.items[*id].name;
        text_format(&parameters, ",\n    parameter %s_latency = 1", name);
        text_format(&unused, ", %s_latency == 1", name);
    }
    ARRAY_EACH (input, instance->inputs) {
        text_format(&ports, ",\n    input  wire %s%s", verilog_range(arena, (*input)->bits), (*input)->name);
        text_format(&unused, ", %s", (*input)->name);
    }
    ARRAY_EACH (output, instance->outputs) {
        text_format(&ports, ",\n    output wire %s%s", verilog_range(arena, (*output)->bits),
                    (*output)->name);
        text_format(&body, "    assign %s = %u'd0;\n", (*output)->name, (*output)->bits);
    }
    text_format(
        text,
        "// A skeleton for operations that have only a plug-in. Fill it in, and keep it beside their .opp "
        "file.\n"
        "// NAME_start is high in the cycle after a trigger, and the inputs hold only then. The outputs are\n"
        "// taken NAME_latency - 1 cycles later. Cycles in which lock is high do not count: change no "
        "register then.\n"
        "module %s #(%s\n) (%s\n);\n%s\n    wire unused = &{1'b0%s};\nendmodule\n",
        user->name, parameters.bytes + 1, ports.bytes + 1, text_string(&body), unused.bytes);
}

static bool add_user_module(RtlDesign *design, const Core *core, const UserModule *user,
                            Diagnostics *diagnostics)
{
    Arena *arena = design->arena;
    const char *path = arena_format(arena, "core/%s.v", user->name);
    const char *source = path_with_suffix(arena, user->opp_path, ".v");
    if (path_exists(source)) {
        Text own = {.arena = arena};
        bool is_read = file_read(source, &own, diagnostics);
        text_format(design_add(design, path), "%s\n",
                    text_string(&own) + text_mark_length(text_string(&own)));
        return is_read;
    }
    DesignFile *file = add_empty(design, path);
    file->is_skeleton = true;
    write_skeleton(core, user, &file->text);
    diagnostics_add(diagnostics, SEVERITY_WARNING, (Place){user->opp_path, 0},
                    "'%s' has no DAG, so %s is a skeleton that gives 0; fill it in, and save it as %s",
                    core->machine->operations.items[user->first_used].name, path, source);
    return true;
}

bool design_add_core(RtlDesign *design, const Core *core, Diagnostics *diagnostics)
{
    const Netlist *netlist = core->top->netlist;
    NetArray live = netlist_live_nets(design->arena, netlist);
    ARRAY_EACH (module, netlist->modules) {
        Text text = {.arena = design->arena};
        if (!(*module)->parameters)
            verilog_write(*module, live, &text);
        if (text.length)
            text_append(design_add(design, arena_format(design->arena, "core/%s.v", (*module)->name)),
                        text.bytes);
    }
    bool is_whole = true;
    ARRAY_EACH (user, core->user_modules)
        is_whole &= add_user_module(design, core, user, diagnostics);
    return is_whole;
}

void design_list_verilog(const RtlDesign *design, const char *prefix, StringArray *paths)
{
    ARRAY_EACH (file, design->files)
        if (is_verilog((*file)->path) && strncmp((*file)->path, prefix, strlen(prefix)) == 0)
            ARRAY_PUSH(design->arena, *paths, (*file)->path);
}

static bool is_marked(const char *path)
{
    char line[sizeof MARK] = "";
    FILE *stream = fopen(path, "re");
    bool is_ours = stream && fgets(line, sizeof line, stream) && strcmp(line, MARK) == 0;
    if (stream)
        fclose(stream);
    return is_ours;
}

/* People pass all the Verilog of a folder to their tools, so a module of another machine must not stay. */
static bool prepare_folder(Arena *arena, const char *folder, Diagnostics *diagnostics)
{
    StringArray paths = path_match(arena, folder, "*.v");
    ARRAY_EACH (path, paths)
        if (is_marked(*path))
            unlink(*path);
    return folder_make(folder, diagnostics);
}

bool design_save(const RtlDesign *design, const char *folder, Diagnostics *diagnostics)
{
    Arena *arena = design->arena;
    Map prepared = {.arena = arena};
    ARRAY_EACH (each, design->files) {
        const DesignFile *file = *each;
        const char *path = arena_format(arena, "%s/%s", folder, file->path);
        const char *parent = path_folder(arena, path);
        if (map_get_name(&prepared, parent) == NO_ID && !prepare_folder(arena, parent, diagnostics))
            return false;
        map_put_name(&prepared, parent, 0);
        bool is_users = is_verilog(path) && path_exists(path);
        if (is_users && !file->is_skeleton)
            return diagnostics_error(diagnostics, (Place){path, 0},
                                     "tta did not write this file, and would replace it; move it away");
        if (!is_users && !file_write(path, text_string(&file->text), file->text.length, diagnostics))
            return false;
    }
    return true;
}
