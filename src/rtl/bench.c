/* The top of the test bench: the core, with the modules of verilog/ on its channels. */
#include "rtl/circuit/verilog.h"
#include "rtl/surroundings.h"

#include <inttypes.h>

typedef struct {
    Arena *arena;
    const Core *core;
    Text *text;
    Text start, edge; /* statements: at the start, and at each edge at which the core advances */
    Map opened;       /* the files that `start` has */
} Bench;

const char *bench_unit_name(const Core *core, UnitId unit)
{
    return core->units[unit]->instance + sizeof "fu";
}

static void write_control(Bench *bench)
{
    const Core *core = bench->core;
    text_format(bench->text,
                "\n    wire is_running, is_at_host, is_after_host;\n    wire [31:0] address;\n"
                "    tta_bench_control #(.ADDRESS_BITS(%u), .FIRST_ADDRESS(%u'd%" PRIu64
                "), .FETCH_CYCLES(%u), "
                ".ACCESS_STAGE(%u))\n"
                "        control (clk, reset, lock, fetch_address, is_running, address, is_at_host, "
                "is_after_host);\n\n",
                core->address_bits, core->address_bits,
                core->machine->spaces.items[machine_code_space(core->machine)].min_address &
                    bits_mask(core->address_bits),
                core->fetch_cycles, core->access_stage);
}

static void write_waits(Bench *bench)
{
    const Core *core = bench->core;
    for (uint32_t i = 0; i < core->channels.count; i++) {
        const Channel *channel = &core->channels.items[i];
        if (!channel->request)
            continue;
        const char *option =
            channel->space == NO_ID
                ? "stream_wait"
                : arena_format(bench->arena, "wait_%s",
                               bench_space_name(bench->arena, core->machine, channel->space));
        text_format(
            bench->text,
            "    tta_bench_wait #(.OPTION(\"%s=%%d\"), .NUMBER(%u)) wait_%u (clk, reset, lock, %s, %s);\n",
            option, i, i, channel->request->name, channel->ready->name);
    }
}

static void write_memory(Bench *bench, SpaceId space, MemoryShape shape, uint32_t mau_bits)
{
    Bundle ports = bundle_of_space(bench->core, space, shape, mau_bits, bench->text);
    text_format(bench->text,
                "    tta_bench_memory #(.IMAGE(\"images/%s.hex\"), .SPACE(%u), .PORTS(%u), "
                ".ADDRESS_BITS(%u), .MAUS(%u), "
                ".MAU_BITS(%u))\n"
                "        memory_%u (clk, advances, is_after_host, %s, %s,\n            %s, %s, rows_%u);\n",
                bench_space_name(bench->arena, bench->core->machine, space), space, ports.count,
                shape.address_bits, shape.row_maus, mau_bits, space, ports.request, ports.address,
                ports.write_mask, ports.write_data, space);
}

/* Declares the stream's file on first use, and returns its name. */
static const char *open_stream(Bench *bench, UnitId unit, bool is_input)
{
    const char *name = bench_unit_name(bench->core, unit), *direction = is_input ? "in" : "out";
    const char *file = arena_format(bench->arena, "%s_%u", direction, unit);
    if (map_get_name(&bench->opened, file) != NO_ID)
        return file;
    map_put_name(&bench->opened, file, 0);
    text_format(bench->text, "    integer %s;\n", file);
    text_format(&bench->start, "        %s = $fopen(\"%s.%s\", \"%s\");\n", file, name, direction,
                is_input ? "rb" : "wb");
    if (is_input) {
        text_format(bench->text, "    integer %s_next;\n", file);
        text_format(&bench->start, "        %s_next = -1;\n        if (%s != 0) %s_next = $fgetc(%s);\n",
                    file, file, file, file);
    }
    return file;
}

static void write_device(Bench *bench, const Channel *channel)
{
    const char *file = "output_file", *data = channel->read_data ? channel->read_data->name : NULL;
    if (channel->kind == CHANNEL_STREAM_OUT || channel->kind == CHANNEL_STREAM_IN ||
        channel->kind == CHANNEL_STREAM_IN_STATUS)
        file = open_stream(bench, channel->unit, channel->kind != CHANNEL_STREAM_OUT);
    switch (channel->kind) {
    case CHANNEL_STDOUT:
    case CHANNEL_STREAM_OUT:
        text_format(&bench->edge, "            if (%s) $fwrite(%s, \"%%c\", %s);\n", channel->request->name,
                    file, channel->write_data->name);
        break;
    case CHANNEL_STREAM_IN:
        text_format(bench->text, "    assign %s = %s_next < 0 ? 8'd0 : %s_next[7:0];\n", data, file, file);
        text_format(&bench->edge, "            if (%s && %s_next >= 0) %s_next <= $fgetc(%s);\n",
                    channel->request->name, file, file, file);
        break;
    case CHANNEL_STREAM_IN_STATUS:
        text_format(bench->text, "    assign %s = %s_next >= 0;\n", data, file);
        break;
    case CHANNEL_STREAM_OUT_STATUS:
    case CHANNEL_SWITCHES:
    case CHANNEL_BUTTONS:
        text_format(bench->text, "    assign %s = %s;\n", data,
                    channel->kind == CHANNEL_STREAM_OUT_STATUS ? "1'b0" : "~32'd0");
        break;
    case CHANNEL_LEDS:
        text_format(bench->text, "    wire [31:0] unused_%s = %s;\n", channel->write_data->name,
                    channel->write_data->name);
        break;
    default:
        break;
    }
}

static void write_trace(Bench *bench)
{
    const Core *core = bench->core;
    text_append(&bench->edge, "            if (trace_file != 0 && is_running) begin\n"
                              "                $fwrite(trace_file, \"%0d\", address);\n");
    for (BusId bus = 0; bus < core->machine->buses.count; bus++)
        text_format(&bench->edge,
                    "                if (core.%s) $fwrite(trace_file, \" %%0h\", core.%s); else "
                    "$fwrite(trace_file, \" -\");\n",
                    core->moves[bus]->name, core->buses[bus]->name);
    text_append(&bench->edge, "                $fwrite(trace_file, \"\\n\");\n"
                              "                if (is_at_host) $fflush(trace_file);\n            end\n");
}

/* The core resets only its control state. */
static void fill_registers(Bench *bench)
{
    NetArray live = netlist_live_nets(bench->arena, bench->core->top->netlist);
    ARRAY_EACH (each, live) {
        const Net *net = *each;
        if (net->kind != NET_REGISTER)
            continue;
        text_format(&bench->start, "        stir; core.%s.%s = ", net->module->instance, net->name);
        if (net->bits >= 64)
            text_format(&bench->start, "{{%u{junk}}%s", net->bits / 64, net->bits % 64 ? ", " : "");
        if (net->bits % 64)
            text_format(&bench->start, "junk[%u:0]", net->bits % 64 - 1);
        text_append(&bench->start, net->bits >= 64 ? "};\n" : ";\n");
    }
}

void design_add_bench(RtlDesign *design, const Core *core)
{
    Arena *arena = design->arena;
    const Machine *machine = core->machine;
    Bench bench = {
        arena,           core, design_add(design, "bench/tta_bench.v"), {.arena = arena}, {.arena = arena},
        {.arena = arena}};
    text_append(
        bench.text,
        "// Runs the program of images/, and writes output.bin and cycles.txt. Its options:\n"
        "//   +junk=SEED          registers, and memory beyond the images, start with junk instead of zeros\n"
        "//   +wait_SPACE=N       each request to that address space waits N cycles\n"
        "//   +stream_wait=N      and so does each other request\n"
        "//   +random_waits=SEED  each request waits up to 3 cycles more\n"
        "//   +max_cycles=N       give up after N cycles\n"
        "//   +trace=FILE         a line for each instruction: its address, and the value on each bus\n"
        "module tta_bench;\n    wire clk;\n");
    surroundings_write_core(core, bench.text);
    write_control(&bench);
    write_waits(&bench);
    write_memory(&bench, machine_code_space(machine), (MemoryShape){1, core->address_bits},
                 core->channels.items[0].read_data->bits);
    for (SpaceId space = 0; space < machine->spaces.count; space++)
        if (core->memories[space].row_maus)
            write_memory(&bench, space, core->memories[space], machine->spaces.items[space].mau_bits);
    text_append(
        bench.text,
        "\n    integer output_file, trace_file;\n    reg [8*256-1:0] trace_path;\n    reg [63:0] junk;\n");
    ARRAY_EACH (channel, core->channels)
        write_device(&bench, channel);
    write_trace(&bench);
    fill_registers(&bench);
    text_format(
        bench.text,
        "\n    task stir;\n        junk = (junk ^ (junk >> 29)) * 64'hbf58476d1ce4e5b9;\n    endtask\n\n"
        "    initial begin\n"
        "        output_file = $fopen(\"output.bin\", \"wb\");\n"
        "        trace_file = 0;\n"
        "        if ($value$plusargs(\"trace=%%s\", trace_path)) trace_file = $fopen(trace_path, \"w\");\n"
        "        if (output_file == 0) $display(\"error: cannot write output.bin\");\n"
        "        if ($value$plusargs(\"junk=%%d\", junk)) junk = ~junk; else junk = 0;\n"
        "%s    end\n\n"
        "    always @(posedge clk)\n        if (advances) begin\n%s        end\nendmodule\n",
        bench.start.bytes, bench.edge.bytes);
    design_add_fixed(design, "bench", "tta_bench_control.v");
    design_add_fixed(design, "bench", "tta_bench_memory.v");
    design_add_fixed(design, "bench", "tta_bench_wait.v");
}
