/* The code of a pipelined loop. Time is cut into passes of one interval, each ending with the delay slots of
 * a jump; pass p holds stage s of iteration p - s. The kernel is the first pass that holds every stage. Each
 * jump that runs before it, too, may find that the loop is over, and falls into an epilogue of its own that
 * finishes the real iterations; those begun on speculation are dropped. So any number of iterations from one
 * on works. */
#include "scheduler/place/emit.h"
#include "scheduler/place/modulo.h"

typedef struct {
    const Board *board;
    int32_t interval,
        shift;          /* which is added to a cycle, so that passes begin at multiples of the interval */
    int32_t first, end; /* of an iteration, shifted; the end includes what is in flight */
    int32_t jump_stage, stage_count;
    int32_t last_real; /* the stage, in a pass that ends the loop, of the last iteration that is real */
    bool is_counted;   /* by `hwloop`, which takes the place of the jump in the pass before the kernel */
} Shape;

static Shape find_shape(const Board *board)
{
    int32_t interval = board->interval, edge = board->cycles[board->graph->tasks.count - 1];
    int32_t first = edge, last = edge, end = edge, speculated_tail = 0;
    bool is_counted = ARRAY_LAST(board->graph->tasks).operation == OPERATION_HWLOOP;
    for (const Transport *transport = board->transports + 1;
         transport < board->transports + board->transport_count; transport++) {
        if (transport->is_removed)
            continue;
        int32_t tail = transport->way ? transport->way->tail_cycles : 1;
        first = MIN(first, transport->cycle);
        /* What differs in the first iteration must lie before the kernel. */
        last = MAX(last, transport->cycle + 1 + (transport->later_source ? interval : 0));
        end = MAX(end, transport->cycle + tail);
        speculated_tail = MAX(speculated_tail, transport->cycle < edge - interval ? tail - 1 : 0);
    }
    int32_t shift = (edge - first + interval - 1) / interval * interval - edge;
    int32_t jump_stage = (edge + shift) / interval - 1,
            stage_count = (last + shift + interval - 1) / interval;
    return (Shape){.board = board,
                   .interval = interval,
                   .shift = shift,
                   .first = first + shift,
                   .end = MAX(end, edge + speculated_tail) + shift,
                   .jump_stage = jump_stage,
                   .stage_count = MAX(stage_count, is_counted ? jump_stage + 2 : 0),
                   .last_real = is_counted ? 0 : jump_stage,
                   .is_counted = is_counted};
}

int32_t pipeline_overhead(const Board *board)
{
    Shape shape = find_shape(board);
    return shape.end - shape.first - shape.interval;
}

uint32_t pipeline_stage_count(const Board *board)
{
    return (uint32_t)find_shape(board).stage_count;
}

typedef struct {
    Region *region;
    Shape shape;
    int32_t *starts;    /* by pass: the instruction of its cycle 0, which the first pass may lack */
    int32_t sure_jumps; /* the first iterations, which are known to have a successor */
} Emitter;

static void emit_stage(const Emitter *emitter, const Transport *transport, int32_t iteration,
                       int32_t instruction)
{
    const Shape *shape = &emitter->shape;
    const Board *board = shape->board;
    int32_t kernel = shape->stage_count - 1, pass = MIN(iteration + shape->jump_stage, kernel);
    bool is_needed =
        shape->is_counted ? pass + 1 == kernel : pass == kernel || iteration >= emitter->sure_jumps;
    if (transport->task == board->graph->tasks.count - 1 && !is_needed)
        return;
    Transport move = *transport;
    move.source = iteration && move.later_source ? move.later_source : move.source;
    move.guard = iteration && move.later_guard != NO_ID ? move.later_guard : move.guard;
    emit_transport(emitter->region, board, &move, (uint32_t)instruction,
                   (uint32_t)(emitter->starts[pass] + shape->interval - board->target->delay_slots - 1),
                   operand_number(emitter->starts[MIN(pass + 1, kernel)]));
}

static void emit_pass(const Emitter *emitter, int32_t pass)
{
    const Shape *shape = &emitter->shape;
    const Board *board = shape->board;
    for (const Transport *transport = board->transports + 1;
         transport < board->transports + board->transport_count; transport++) {
        int32_t cycle = transport->cycle + shape->shift;
        if (!transport->is_removed && cycle / shape->interval <= pass)
            emit_stage(emitter, transport, pass - cycle / shape->interval,
                       emitter->starts[pass] + cycle % shape->interval);
    }
}

static void emit_epilogue(const Emitter *emitter, int32_t pass)
{
    const Shape *shape = &emitter->shape;
    const Board *board = shape->board;
    for (int32_t iteration = 0; iteration <= pass - shape->last_real; iteration++)
        for (const Transport *transport = board->transports + 1;
             transport < board->transports + board->transport_count; transport++) {
            int32_t offset = (iteration - pass) * shape->interval + transport->cycle + shape->shift;
            if (!transport->is_removed && offset >= shape->interval)
                emit_stage(emitter, transport, iteration, emitter->starts[pass] + offset);
        }
}

static bool may_end_after(const Emitter *emitter, int32_t pass)
{
    return pass == emitter->shape.stage_count - 1 || pass - emitter->shape.jump_stage >= emitter->sure_jumps;
}

void pipeline_emit(Region *region, const Board *board, uint32_t trip_count, void (*leave)(Region *))
{
    Shape shape = find_shape(board);
    Emitter emitter = {region, shape, ARENA_NEW(region->arena, int32_t, (size_t)shape.stage_count),
                       trip_count ? (int32_t)MIN(trip_count - 1, INT16_MAX) : 0};
    int32_t kernel = shape.stage_count - 1;
    if (shape.is_counted) {
        const ValueId *inputs = ARRAY_LAST(board->graph->tasks).inputs.items;
        graph_value(board->graph, inputs[0])->number = trip_count - (uint32_t)kernel;
        graph_value(board->graph, inputs[1])->number = shape.interval;
    }
    for (int32_t pass = 0; pass <= kernel; pass++) {
        int32_t skipped = pass || !kernel ? 0 : shape.first;
        emitter.starts[pass] =
            (int32_t)emit_instructions(region, (uint32_t)(shape.interval - skipped)) - skipped;
        if (!may_end_after(&emitter, pass))
            continue;
        emit_instructions(region, (uint32_t)(shape.end - (shape.last_real + 1) * shape.interval));
        if (pass < kernel)
            leave(region);
    }
    for (int32_t pass = 0; pass <= kernel; pass++) {
        emit_pass(&emitter, pass);
        if (may_end_after(&emitter, pass))
            emit_epilogue(&emitter, pass);
    }
    emit_count_delay_slots(
        region, (uint32_t)(emitter.starts[kernel] + shape.interval - board->target->delay_slots - 1));
}
