#include "rtl/circuit/pipeline.h"

#include "rtl/circuit/delay.h"

#include <assert.h>
#include <math.h>

static const double PERIOD_PRECISION_NS = 0.02;

typedef struct {
    Net *net, *real, *held;
    uint32_t stage;
} Source;

typedef struct {
    Net *net, *wire;
    uint32_t stage;
    double margin_ns;
} Sink;

typedef struct {
    const Source *source;
    uint32_t stage, last_stage;
    double arrival_ns;
    bool is_seen;
    NetArray versions; /* by stage, from its own */
} Timing;

struct Pipeline {
    Arena *arena;
    uint32_t interval_cycles;
    NetArray valid;
    ARRAY(Source) sources;
    ARRAY(Sink) sinks;
    NetArray order; /* operands first */
    Timing *timings;
};

Pipeline *pipeline_create(Net *start, uint32_t interval_cycles)
{
    Arena *arena = start->module->netlist->arena;
    Pipeline *pipeline = ARENA_NEW(arena, Pipeline, 1);
    *pipeline = (Pipeline){.arena = arena, .interval_cycles = interval_cycles};
    ARRAY_PUSH(arena, pipeline->valid, start);
    return pipeline;
}

Net *pipeline_valid(Pipeline *pipeline, uint32_t stage)
{
    while (pipeline->valid.count <= stage) {
        const char *name = arena_format(pipeline->arena, "valid_s%u", pipeline->valid.count);
        Net *later = net_delayed(ARRAY_LAST(pipeline->valid), 1, true, name);
        ARRAY_PUSH(pipeline->arena, pipeline->valid, later);
    }
    return pipeline->valid.items[stage];
}

/* An input that is not among the module's is one that nothing will write out. */
Net *pipeline_source(Pipeline *pipeline, Net *real, uint32_t stage, Net *held)
{
    if (real->kind == NET_CONSTANT)
        return real;
    Net *net = net_create(real->module, NET_INPUT, real->bits);
    net->name = held ? held->name : real->name;
    ARRAY_PUSH(pipeline->arena, pipeline->sources, (Source){net, real, held, stage});
    return net;
}

void pipeline_require(Pipeline *pipeline, Net *net, uint32_t stage, double margin_ns)
{
    ARRAY_PUSH(pipeline->arena, pipeline->sinks, (Sink){net, NULL, stage, margin_ns});
}

Net *pipeline_sink(Pipeline *pipeline, Net *net, uint32_t stage)
{
    if (net->kind == NET_CONSTANT)
        return net;
    pipeline_require(pipeline, net, stage, 0);
    return ARRAY_LAST(pipeline->sinks).wire = net_wire(net->module, net->bits);
}

static void visit(Pipeline *pipeline, Net *net)
{
    if (!net || pipeline->timings[net->id].is_seen)
        return;
    Timing *timing = &pipeline->timings[net->id];
    assert(timing->source || net->kind == NET_CONSTANT || net->kind >= NET_WIRE);
    timing->is_seen = true;
    timing->last_stage = UINT32_MAX;
    for (int i = 0; i < 3; i++)
        visit(pipeline, net->operands[i]);
    ARRAY_PUSH(pipeline->arena, pipeline->order, net);
}

static bool find_last_stages(Pipeline *pipeline)
{
    Timing *timings = pipeline->timings;
    ARRAY_EACH (sink, pipeline->sinks)
        timings[sink->net->id].last_stage = MIN(timings[sink->net->id].last_stage, sink->stage);
    for (uint32_t position = pipeline->order.count; position--;) {
        const Net *net = pipeline->order.items[position];
        const Timing *timing = &timings[net->id];
        if (timing->source && timing->source->stage > timing->last_stage)
            return false;
        for (int i = 0; i < 3 && net->operands[i]; i++) {
            Timing *operand = &timings[net->operands[i]->id];
            operand->last_stage = MIN(operand->last_stage, timing->last_stage);
        }
    }
    return true;
}

static double arrival_in(const Pipeline *pipeline, const Net *net, uint32_t stage)
{
    double arrival = 0;
    for (uint32_t i = 0; i < 3 && net->operands[i]; i++) {
        const Timing *operand = &pipeline->timings[net->operands[i]->id];
        arrival = fmax(arrival, (operand->stage == stage ? operand->arrival_ns : 0) + net_delay(net, i));
    }
    return arrival;
}

/* Returns the period that the stages really need, which is more if a sink forces it. */
static double assign_stages(Pipeline *pipeline, double period_ns)
{
    double longest = 0;
    ARRAY_EACH (each, pipeline->order) {
        const Net *net = *each;
        Timing *timing = &pipeline->timings[net->id];
        if (timing->source) {
            timing->stage = timing->source->stage;
            timing->arrival_ns = timing->stage ? net_depth(timing->source->real) : 0;
        } else if (net->kind != NET_CONSTANT) {
            uint32_t stage = net_is_wiring(net) ? 0 : MIN(1, timing->last_stage);
            for (int i = 0; i < 3 && net->operands[i]; i++)
                stage = MAX(stage, pipeline->timings[net->operands[i]->id].stage);
            if (!net_is_wiring(net) && stage < timing->last_stage &&
                arrival_in(pipeline, net, stage) > period_ns)
                stage++;
            timing->stage = stage;
            timing->arrival_ns = arrival_in(pipeline, net, stage);
        }
        longest = fmax(longest, timing->arrival_ns);
    }
    ARRAY_EACH (sink, pipeline->sinks) {
        const Timing *timing = &pipeline->timings[sink->net->id];
        if (timing->stage == sink->stage)
            longest = fmax(longest, timing->arrival_ns + sink->margin_ns);
    }
    return longest;
}

bool pipeline_plan(Pipeline *pipeline, double least_period_ns)
{
    const Netlist *netlist = pipeline->valid.items[0]->module->netlist;
    pipeline->timings = ARENA_NEW(pipeline->arena, Timing, netlist->net_count);
    ARRAY_EACH (source, pipeline->sources)
        pipeline->timings[source->net->id].source = source;
    ARRAY_EACH (sink, pipeline->sinks)
        visit(pipeline, sink->net);
    if (!find_last_stages(pipeline))
        return false;

    double too_short = least_period_ns, enough = fmax(assign_stages(pipeline, too_short), too_short);
    while (enough - too_short > PERIOD_PRECISION_NS) {
        double middle = (too_short + enough) / 2;
        *(assign_stages(pipeline, middle) <= middle ? &enough : &too_short) = middle;
    }
    assign_stages(pipeline, enough);
    ARRAY_EACH (sink, pipeline->sinks)
        if (sink->wire)
            net_drive(sink->wire, pipeline_at(pipeline, sink->net, sink->stage));
    return true;
}

uint32_t pipeline_stage(const Pipeline *pipeline, const Net *net)
{
    return pipeline->timings[net->id].stage;
}

static Net *rebuild(Pipeline *pipeline, const Net *net, uint32_t stage)
{
    Net *operands[3] = {0};
    for (int i = 0; i < 3 && net->operands[i]; i++)
        operands[i] = pipeline_at(pipeline, net->operands[i], stage);
    net->module->topic = net->topic;
    Net *real = net_rebuild(net, operands);
    return net->name ? net_name(real, "%s", net->name) : real;
}

/* The version for `stage`, given those before it. */
static Net *next_version(Pipeline *pipeline, const Net *net, uint32_t stage)
{
    const Timing *timing = &pipeline->timings[net->id];
    if (stage == timing->stage)
        return timing->source ? timing->source->real : rebuild(pipeline, net, stage);
    Net *earlier = ARRAY_LAST(timing->versions);
    uint32_t first_kept = timing->stage + 1;
    if (timing->source && timing->source->held && stage == first_kept++)
        return timing->source->held;
    if (earlier->kind == NET_CONSTANT || (stage - first_kept) % pipeline->interval_cycles)
        return earlier;
    Net *kept = net_register(net->module, net->bits, "%s_s%u", net->name ? net->name : net->topic, stage);
    kept->zeros = earlier->zeros;
    return register_load(kept, pipeline_valid(pipeline, stage - 1), earlier);
}

Net *pipeline_at(Pipeline *pipeline, Net *net, uint32_t stage)
{
    if (net->kind == NET_CONSTANT)
        return net;
    if (net_is_wiring(net))
        return rebuild(pipeline, net, stage);
    Timing *timing = &pipeline->timings[net->id];
    assert(timing->is_seen && stage >= timing->stage);
    while (timing->stage + timing->versions.count <= stage) {
        Net *version = next_version(pipeline, net, timing->stage + timing->versions.count);
        ARRAY_PUSH(pipeline->arena, timing->versions, version);
    }
    return timing->versions.items[stage - timing->stage];
}
