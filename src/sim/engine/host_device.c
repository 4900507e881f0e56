/* The base operations for output, streams, time and switches. */
#include "machine/origin.h"
#include "sim/engine/host_unit.h"
#include "sim/engine/system.h"
#include "support/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *stream_path(const HostUnit *unit, const char *variable, const char *suffix)
{
    const char *path = getenv(variable);
    return path ? path : arena_format(unit->simulator->arena, "%s.%s", unit->unit->name, suffix);
}

static void open_input(HostUnit *unit, Diagnostics *diagnostics)
{
    const char *path = stream_path(unit, "TTASIM_STREAM_IN_FILE", "in");
    if (!(unit->stream_in = fopen(path, "rbe")))
        diagnostics_add(diagnostics, SEVERITY_WARNING, (Place){path, 0},
                        "cannot open the input of unit '%s' (%s), so its stream is empty", unit->unit->name,
                        strerror(errno));
}

static bool open_output(HostUnit *unit, Diagnostics *diagnostics)
{
    const char *path = stream_path(unit, "TTASIM_STREAM_OUT_FILE", "out");
    StringArray inputs = {0};
    machine_list_files(unit->simulator->arena, unit->simulator->machine, &inputs);
    ARRAY_PUSH(unit->simulator->arena, inputs, stream_path(unit, "TTASIM_STREAM_IN_FILE", "in"));
    return file_check_output(path, inputs, diagnostics) &&
           ((unit->stream_out = file_open_output(path)) ||
            diagnostics_error(diagnostics, (Place){path, 0}, "cannot open the output of unit '%s': %s",
                              unit->unit->name, strerror(errno)));
}

bool host_open_device(HostUnit *unit, OperationId id, Diagnostics *diagnostics)
{
    const SimulatorOptions *options = &unit->simulator->options;
    bool is_output = id == OPERATION_STREAM_OUT;
    FILE **stream = is_output ? &unit->stream_out : &unit->stream_in;
    if (*stream || (!is_output && id != OPERATION_STREAM_IN && id != OPERATION_STREAM_IN_STATUS))
        return true;
    if (options->open_stream)
        *stream = options->open_stream(options->stream_context, unit->unit->name, is_output);
    else if (is_output)
        return open_output(unit, diagnostics);
    else
        open_input(unit, diagnostics);
    return true;
}

static void print_byte(const SimulatorOptions *options, uint8_t byte)
{
    if (options->output)
        text_append_bytes(options->output, &byte, 1);
    else if (options->output_stream)
        putc(byte, options->output_stream);
}

static void keep_byte(const Simulator *simulator, Text *kept, uint8_t byte)
{
    if (!simulator->host->keeps_output)
        return;
    kept->arena = simulator->arena;
    text_append_bytes(kept, &byte, 1);
}

static uint64_t read_timer(HostUnit *unit, uint32_t reload_microseconds)
{
    uint64_t megahertz = unit->simulator->host->clock_megahertz;
    uint64_t left = unit->timer_end_cycle > unit->cycle ? unit->timer_end_cycle - unit->cycle : 0;
    if (reload_microseconds)
        unit->timer_end_cycle = unit->cycle + reload_microseconds * megahertz;
    return left / megahertz;
}

static const char *use_stream(HostUnit *unit, OperationId id, const uint64_t *inputs, uint64_t *outputs)
{
    if (id == OPERATION_STREAM_OUT)
        return unit->stream_out && putc((uint8_t)inputs[0], unit->stream_out) != EOF
                   ? NULL
                   : "its output file cannot be written";
    int byte = unit->stream_in ? getc(unit->stream_in) : EOF;
    if (byte != EOF && id == OPERATION_STREAM_IN_STATUS)
        ungetc(byte, unit->stream_in);
    outputs[0] = byte == EOF ? 0 : id == OPERATION_STREAM_IN ? (uint32_t)bits_sign_extend(byte, 8) : 1;
    return NULL;
}

const char *host_use_device(HostUnit *unit, OperationId id, const uint64_t *inputs, uint64_t *outputs)
{
    const Simulator *simulator = unit->simulator;
    if (simulator->system && operation_is_stream_request(id))
        timing_stream(simulator->system->timing, unit->unit - simulator->machine->units.items, id,
                      unit->cycle);
    switch (id) {
    case OPERATION_STDOUT:
        print_byte(&unit->simulator->options, inputs[0]);
        keep_byte(unit->simulator, &unit->simulator->host->printed, inputs[0]);
        return NULL;
    case OPERATION_STREAM_OUT:
        keep_byte(unit->simulator, &unit->streamed, inputs[0]);
        return use_stream(unit, id, inputs, outputs);
    case OPERATION_STREAM_IN:
    case OPERATION_STREAM_IN_STATUS:
        return use_stream(unit, id, inputs, outputs);
    case OPERATION_ECC:
        outputs[0] = unit->cycle - simulator->outcome.stall_cycles;
        return NULL;
    case OPERATION_LCC:
        outputs[0] = simulator->outcome.stall_cycles;
        return NULL;
    case OPERATION_RTC:
        if ((uint32_t)inputs[0] == 0)
            unit->clock_start_cycle = unit->cycle;
        outputs[0] =
            (uint32_t)((unit->cycle - unit->clock_start_cycle) / unit->simulator->host->clock_megahertz);
        return NULL;
    case OPERATION_RTIMER:
        outputs[0] = read_timer(unit, inputs[0]);
        return NULL;
    case OPERATION_ILD_INIT:
        unit->load_address = inputs[0];
        unit->load_stride = inputs[1];
        return NULL;
    case OPERATION_IST_INIT:
        unit->store_address = inputs[0];
        unit->store_stride = inputs[1];
        return NULL;
    case OPERATION_READ_SWITCH_STATE:
    case OPERATION_READ_BUTTON_STATE:
        outputs[0] = 1;
        return NULL;
    case OPERATION_READ_SWITCH_STATE_ALL:
    case OPERATION_READ_BUTTON_STATE_ALL:
        outputs[0] = UINT32_MAX;
        return NULL;
    case OPERATION_STDOUT_RISCV:
    case OPERATION_STREAM_OUT_STATUS:
        outputs[0] = 0;
        return NULL;
    case OPERATION_LEDS:
    case OPERATION_SLEEP:
        return NULL;
    default:
        return "a custom operation cannot use control flow";
    }
}
