/* A core with all that it needs in an FPGA: its program and data in block RAM, a reset, and a UART. */
#include "rtl/surroundings.h"

#include <inttypes.h>
#include <math.h>

enum { BAUD_RATE = 115200, RAM_LIMIT_BITS = 32 * 4096 }; /* of the largest iCE40 */

static void write_instructions(const Core *core, const Program *program, Text *text)
{
    SpaceId space = machine_code_space(core->machine);
    uint64_t first = core->machine->spaces.items[space].min_address;
    uint32_t last_bit = core->channels.items[0].read_data->bits - 1;
    uint32_t count = MAX(program->instructions.count, 1),
             address_bits = MAX(bits_length(first + count - 1), 1);
    text_format(text,
                "\n    (* rom_style = \"block\" *) reg [%u:0] instructions [%" PRIu64 ":%" PRIu64
                "];\n    reg [%u:0] instruction;\n"
                "    initial $readmemh(\"images/%s.hex\", instructions);\n"
                "    always @(posedge clk)\n"
                "        if (fetch_request && advances) instruction <= instructions[fetch_address[%u:0]];\n"
                "    assign fetch_read_data = instruction;\n    assign fetch_ready = 1'b1;\n",
                last_bit, first, first + count - 1, last_bit,
                bench_space_name(text->arena, core->machine, space), address_bits - 1);
}

static bool write_memory(const Core *core, SpaceId id, Text *text, Diagnostics *diagnostics)
{
    const AddressSpace *space = &core->machine->spaces.items[id];
    MemoryShape shape = core->memories[id];
    if (space->max_address - space->min_address >= RAM_LIMIT_BITS / space->mau_bits)
        return diagnostics_error(
            diagnostics, (Place){core->machine->path, 0},
            "the space '%s' is larger than the block RAM of an iCE40; shrink it with the edit "
            "'set-space %s bytes=4096', and compile again",
            space->name, space->name);
    Bundle ports = bundle_of_space(core, id, shape, space->mau_bits, text);
    text_format(text,
                "    tta_chip_memory #(.IMAGE(\"images/%s.hex\"), .PORTS(%u), .ADDRESS_BITS(%u), .MAUS(%u), "
                ".MAU_BITS(%u),\n"
                "            .FIRST_ROW(%" PRIu64 "), .LAST_ROW(%" PRIu64 "))\n"
                "        memory_%u (clk, reset, lock, %s, %s, %s,\n            %s, %s, rows_%u);\n",
                bench_space_name(text->arena, core->machine, id), ports.count, shape.address_bits,
                shape.row_maus, space->mau_bits, space->min_address / shape.row_maus,
                space->max_address / shape.row_maus, id, ports.request, ports.ready, ports.address,
                ports.write_mask, ports.write_data, id);
    return true;
}

/* All output goes to the UART. Input is 0, and other devices are always ready. */
static void write_devices(const Core *core, double clock_megahertz, Text *text)
{
    Bundle outputs = {.row_bits = 8};
    text_append(text, "\n");
    ARRAY_EACH (channel, core->channels) {
        if (channel->kind == CHANNEL_STDOUT || channel->kind == CHANNEL_STREAM_OUT)
            bundle_add(text->arena, &outputs, channel, (MemoryShape){1, 1});
        else if (channel->space == NO_ID && channel->ready)
            text_format(text, "    assign %s = 1'b1;\n", channel->ready->name);
        if (channel->space == NO_ID && channel->read_data)
            text_format(text, "    assign %s = %u'd0;\n", channel->read_data->name, channel->read_data->bits);
    }
    if (outputs.count)
        text_format(text,
                    "    tta_chip_uart #(.PORTS(%u), .CYCLES_A_BIT(%ld))\n        uart (clk, reset, lock, "
                    "%s, %s, %s, tx);\n",
                    outputs.count, MAX(lround(1e6 * clock_megahertz / BAUD_RATE), 1), outputs.request,
                    outputs.ready, outputs.write_data);
    else
        text_append(text, "    // Nothing is printed, and a chip with no output would be synthesised away.\n"
                          "    assign tx = ^fetch_address;\n");
}

bool design_add_chip(RtlDesign *design, const Core *core, const Program *program, double clock_megahertz,
                     Diagnostics *diagnostics)
{
    Text *text = design_add(design, "chip/tta_chip.v");
    text_format(text,
                "// The core with its program in block RAM. With clk at %g MHz, tx sends what it prints at "
                "%d baud, 8N1.\n"
                "module tta_chip (\n    input  wire clk,\n    output wire tx\n);\n",
                clock_megahertz, BAUD_RATE);
    surroundings_write_core(core, text);
    text_append(
        text, "\n    // Block RAM is not ready in the first cycles after the FPGA is configured.\n"
              "    reg [8:0] age = 9'd0;\n    always @(posedge clk)\n        if (reset) age <= age + 9'd1;\n"
              "    assign reset = !age[8];\n");
    write_instructions(core, program, text);
    for (SpaceId space = 0; space < core->machine->spaces.count; space++)
        if (core->memories[space].row_maus && !write_memory(core, space, text, diagnostics))
            return false;
    write_devices(core, clock_megahertz, text);
    text_append(text, "endmodule\n");
    design_add_fixed(design, "chip", "tta_chip_arbiter.v");
    design_add_fixed(design, "chip", "tta_chip_memory.v");
    design_add_fixed(design, "chip", "tta_chip_uart.v");
    return true;
}
