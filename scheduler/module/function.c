#include "scheduler/module/function.h"

#include "scheduler/tuning.h"

#include <math.h>

Function function_create(const Backend *backend, uint32_t id)
{
    const MachineFunction *source =
        id < backend->module->functions.count ? &backend->module->functions.items[id] : NULL;
    return (Function){.backend = backend,
                      .target = backend->target,
                      .id = id,
                      .source = source,
                      .is_reached = !source,
                      .switches = switches_for(backend->options, source ? source->name : NULL),
                      .wants_small_code = backend->options->optimises_for_size ||
                                          (source && (source->optimises_for_size || source->is_cold))};
}

void function_begin_attempt(Function *function)
{
    function->arena = arena_create();
    function->diagnostics = (Diagnostics){.arena = function->arena};
    function->dump = (Text){.arena = function->arena};
    function->fault = NULL;
    function->slot_count = function->spill_count = 0;
    function->dynamic_top = NO_OPERAND;
    function->clobbers = (RegisterSet){0};
    function->regions = (__typeof__(function->regions)){0};
    function->cfg = cfg_copy(function->arena, function->source->body);
}

void function_end_attempt(Function *function)
{
    arena_destroy(function->arena);
    function->arena = NULL;
    function->cfg = NULL;
}

uint32_t function_area(const Function *function, NodeId node)
{
    const Cfg *body = function->source->body;
    while (node >= body->nodes.count)
        node = cfg_node(function->cfg, node)->dominator;
    return cfg_node(body, node)->loop == NO_ID ? body->loops.count : cfg_node(body, node)->loop;
}

float function_stake(const Function *function, float frequency, uint32_t step_count)
{
    return sqrtf(function->calls * frequency) * (float)step_count *
           (function->wants_small_code ? SMALL_CODE_STAKE : 1);
}

Strategy function_strategy(const Function *function, NodeId node)
{
    return function->strategies ? function->strategies[function_area(function, node)] : (Strategy){0};
}
