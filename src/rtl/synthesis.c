#include "rtl/synthesis.h"

#include "rtl/circuit/verilog.h"
#include "rtl/tool.h"
#include "support/file.h"
#include "support/paths.h"

#include <stdlib.h>
#include <string.h>

const char *synthesis_run_yosys(const SynthesisJob *job, const char *other_folder, bool keeps_parts,
                                const char *commands)
{
    Arena *arena = job->design->arena;
    Text script = {.arena = arena}, report = {.arena = arena};
    text_format(&script, "read_verilog -sv core/*.v %s\n",
                other_folder ? arena_format(arena, "%s/*.v", other_folder) : "");
    if (keeps_parts)
        text_append(
            &script,
            "setattr -mod -set keep_hierarchy 1 tta_core tta_fetch tta_decoder tta_fu_* tta_rf_* tta_iu_*\n");
    text_format(&script, "%s\n", commands);
    const char *name = keeps_parts ? "parts.ys" : "synthesis.ys";
    bool is_done =
        file_write(path_join(arena, job->folder, name), script.bytes, script.length, job->diagnostics) &&
        tool_run(arena, TOOL(job->folder, "yosys", "yosys", "-qq", name), job->diagnostics) &&
        file_read(path_join(arena, job->folder, "report"), &report, job->diagnostics);
    return is_done ? text_string(&report) : NULL;
}

double synthesis_number(const char *start, const char *key)
{
    const char *found = strstr(start, key);
    if (!found)
        return 0;
    const char *line = found + strlen(key), *end = strchrnul(line, '\n');
    return strtod(memrchr(line, ' ', (size_t)(end - line)) ?: line, NULL);
}

static PartArea part_of(const Core *core, const NetModule *module)
{
    const Machine *machine = core->machine;
    for (UnitId id = 0; id < machine->units.count; id++)
        if (core->units[id] == module)
            return (PartArea){"unit", machine->units.items[id].name, 0};
    for (FileId id = 0; id < machine->files.count; id++)
        if (core->files[id] == module)
            return (PartArea){"file", machine->files.items[id].name, 0};
    return (PartArea){module == core->top ? "interconnect" : module->instance, "", 0};
}

void synthesis_share_area(const SynthesisJob *job, const char *statistics, const char *key, Synthesis *result)
{
    Arena *arena = job->design->arena;
    double total = 0;
    ARRAY_EACH (module, job->core->top->netlist->modules) {
        if ((*module)->parameters)
            continue;
        PartArea part = part_of(job->core, *module);
        const char *start = strstr(statistics, arena_format(arena, "=== %s ===\n", (*module)->name));
        if (start) {
            const char *end = strstr(start, "\n===");
            part.area =
                synthesis_number(end ? arena_substring(arena, start, (size_t)(end - start)) : start, key);
        }
        total += part.area;
        ARRAY_PUSH(arena, result->parts, part);
    }
    ARRAY_EACH (part, result->parts)
        part->area *= total > 0 ? result->area / total : 0;
}

/* The operand whose bit the net passes on as it is, or inverted; else NULL. */
static const Net *passed_operand(const Net *net, uint32_t bit)
{
    for (int i = 0; (net->kind == NET_OR || net->kind == NET_XOR) && i < 2; i++)
        if (net_bit_is_zero(net->operands[i], bit))
            return net->operands[1 - i];
    return net->kind != NET_REGISTER && net->kind <= NET_NOT ? net->operands[0] : NULL;
}

/* Follows one bit back through wiring. */
static const Net *find_driver(const Net *net, uint32_t *bit)
{
    for (const Net *next; (next = passed_operand(net, *bit));) {
        if (net->kind == NET_SLICE)
            *bit += (uint32_t)net->value;
        else if (net->kind == NET_REPEAT)
            *bit = 0;
        else if (net->kind == NET_JOIN && *bit < net->operands[1]->bits)
            next = net->operands[1];
        else if (net->kind == NET_JOIN)
            *bit -= net->operands[1]->bits;
        net = next;
    }
    return net;
}

static const char *part_name(Arena *arena, const Core *core, const NetModule *module)
{
    PartArea part = part_of(core, module);
    return *part.name ? arena_format(arena, "%s %s", part.kind, part.name) : part.kind;
}

/* A register of the user's own Verilog keeps the name that it came with, and gives NULL. */
static const Net *find_register(const SynthesisJob *job, NetArray live, const char **name)
{
    Arena *arena = job->design->arena;
    const char *wanted = arena_substring(arena, *name, strcspn(*name, " [")), *index = strchr(*name, '[');
    ARRAY_EACH (each, live) {
        const Net *net = *each;
        if (!net->name || strcmp(wanted, net->module->parent
                                             ? arena_format(arena, "%s.%s", net->module->instance, net->name)
                                             : net->name) != 0)
            continue;
        uint32_t named_bit = index ? (uint32_t)strtoul(index + 1, NULL, 10) : 0, bit = named_bit;
        net = find_driver(net, &bit);
        /* Synthesis may name a flip-flop after logic that it has found to be idle. */
        bool is_register = net->kind == NET_REGISTER;
        if (!is_register) {
            net = *each;
            bit = named_bit;
        }
        *name = arena_format(arena, "%s: %s%s", part_name(arena, job->core, net->module), net->name,
                             net->bits > 1 ? arena_format(arena, "[%u]", bit) : "");
        return is_register ? net : NULL;
    }
    return NULL;
}

/* By net id: whether logic leads from `first` to the net, and from it to the input of `last`. */
static bool *find_between(Arena *arena, NetArray live, const Net *first, const Net *last)
{
    uint32_t count = first->module->netlist->net_count;
    bool *follows = ARENA_NEW(arena, bool, count), *is_between = ARENA_NEW(arena, bool, count);
    follows[first->id] = true;
    ARRAY_EACH (net, live)
        for (int i = 0; (*net)->kind != NET_REGISTER && i < 3 && (*net)->operands[i]; i++)
            follows[(*net)->id] |= follows[(*net)->operands[i]->id];
    for (uint32_t position = live.count + 1; position--;) {
        const Net *net = position == live.count ? last : live.items[position];
        if (position == live.count || (is_between[net->id] && net->kind != NET_REGISTER))
            for (int i = 0; i < 3 && net->operands[i]; i++)
                is_between[net->operands[i]->id] = follows[net->operands[i]->id];
    }
    return is_between;
}

static void list_between(const SynthesisJob *job, NetArray live, const Net *first, const Net *last,
                         StringArray *path)
{
    Arena *arena = job->design->arena;
    const Core *core = job->core;
    const bool *is_between = find_between(arena, live, first, last);
    Map listed = {.arena = arena};
    Text buses = {.arena = arena};
    ARRAY_EACH (each, live) {
        const NetModule *module = (*each)->module;
        if (is_between[(*each)->id] && module->parent && !module->parameters && module != first->module &&
            module != last->module && map_get_name(&listed, module->name) == NO_ID) {
            map_put_name(&listed, module->name, 0);
            ARRAY_PUSH(arena, *path, part_name(arena, core, module));
        }
    }
    for (BusId bus = 0; bus < core->machine->buses.count; bus++)
        if (is_between[core->buses[bus]->id])
            text_format(&buses, "%s%s", buses.length ? " or " : "bus ", core->machine->buses.items[bus].name);
    if (buses.length)
        ARRAY_PUSH(arena, *path, buses.bytes);
}

void synthesis_describe_path(const SynthesisJob *job, const char *first, const char *last, Synthesis *result)
{
    Arena *arena = job->design->arena;
    NetArray live = netlist_live_nets(arena, job->core->top->netlist);
    const Net *from = find_register(job, live, &first), *to = find_register(job, live, &last);
    ARRAY_PUSH(arena, result->path, first);
    if (from && to)
        list_between(job, live, from, to, &result->path);
    ARRAY_PUSH(arena, result->path, last);
}
