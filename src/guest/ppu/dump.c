/* A recovered program as text, for `tta guest`. */
#include "guest/ppu/program.h"

#include "guest/structure.h"

#include <stdlib.h>
#include <string.h>

static void print_instructions(void *context, const FlowBlock *block, Text *out)
{
    const PpuImage *image = context;
    for (uint32_t address = (uint32_t)block->start; address != (uint32_t)block->end; address += 4) {
        uint32_t word = ppu_image_word(image, address);
        text_format(out, "  %8x:  %08x  ", address, word);
        ppu_print(word, address, out);
        const PpuInstruction *instruction = ppu_decode(word);
        const char *callee = instruction && instruction->form == FORM_JUMP
                                 ? ppu_image_name(image, ppu_branch_target(word, address))
                                 : NULL;
        text_format(out, callee ? " <%s>\n" : "\n", callee);
    }
}

static void print_container(const PpuProgram *program, Text *out)
{
    const PpuImage *image = program->image;
    text_format(out, "%s executable for the PPU\n", image->is_ps3 ? "PS3" : "Linux ELFv1");
    text_format(out, "entry 0x%x, TOC 0x%x\n", image->entry, image->layout.toc);
    text_format(out, "memory: %u bytes from 0x%x, of which %u are stack\n", image->size_bytes,
                image->layout.base, image->layout.stack_top - image->stack_bottom);
    text_format(out, "floating point: %s\n",
                program->keeps_fpscr ? "in software, since the program uses the FPSCR" : "the machine's own");
    ARRAY_EACH (import, image->imports)
        text_format(out, "import 0x%08x from %s%s%s\n", import->hash, import->library,
                    import->name ? ": " : "", import->name ? import->name : "");
}

static void print_summary(const PpuFunction *function, Text *out)
{
    uint32_t table_count = 0;
    for (uint32_t id = 0; id < function->graph.blocks.count; id++)
        table_count += function->blocks[id].table.count > 0;
    text_format(out, "function %s at 0x%x: %u instructions, %u blocks, %u tables%s%s%s\n", function->name,
                function->address, ppu_instruction_count(function), function->graph.blocks.count, table_count,
                function->returns ? "" : ", never returns", function->is_dispatched ? ", address taken" : "",
                function->is_interpreted ? ", interpreted" : "");
}

/* Compilers put a zero word after a function, so one right after a call or a system call is not listed. */
static void print_problems(const PpuImage *image, const PpuFunction *function, Text *out)
{
    static const char *const doubts[] = {[DOUBT_CALLEE] = "a call through a pointer that was calculated",
                                         [DOUBT_TARGET] = "a computed jump with no known target",
                                         [DOUBT_RETURN] = "a return to an address that was calculated",
                                         [DOUBT_FRAME] = "a jump into another function's frame"};
    ARRAY_EACH (id, function->graph.by_address) {
        const PpuBlock *block = &function->blocks[*id];
        uint32_t address = (uint32_t)function->graph.blocks.items[*id].end - 4,
                 word = ppu_image_word(image, address);
        if (!ppu_image_is_code(image, address))
            text_format(out, "not understood: 0x%x in %s: a branch to what is not code\n", address,
                        function->name);
        else if (word && !ppu_decode(word))
            text_format(out, "not understood: 0x%x in %s: unknown instruction 0x%08x\n", address,
                        function->name, word);
        else if (block->doubt != DOUBT_NONE)
            text_format(out, "not understood: 0x%x in %s: %s\n", address, function->name,
                        doubts[block->doubt]);
        else if (ppu_block_escapes(block))
            text_format(out, "not understood: 0x%x in %s: a return that may not lead to the caller\n",
                        address, function->name);
    }
}

static int compare_functions(const void *left, const void *right)
{
    uint32_t first = (*(PpuFunction *const *)left)->address, second = (*(PpuFunction *const *)right)->address;
    return (first > second) - (first < second);
}

static bool is_named(const PpuImage *image, const PpuFunction *function, const char *name)
{
    const char *symbol = ppu_image_name(image, function->address);
    return !name || strcmp(name, function->name) == 0 || (symbol && strcmp(name, symbol) == 0);
}

static void print_tree(const PpuProgram *program, const FlowGraph *graph, Text *out)
{
    StructureTree tree = structure_build(program->arena, graph);
    structure_print(&tree, graph, print_instructions, (void *)program->image, out);
}

static void print_function(const PpuProgram *program, const PpuFunction *function, GuestView view, Text *out)
{
    void *image = (void *)program->image;
    const FlowGraph *graph = &function->graph;
    switch (view) {
    case GUEST_VIEW_SUMMARY:
        print_summary(function, out);
        print_problems(image, function, out);
        break;
    case GUEST_VIEW_DISASSEMBLY:
        text_format(out, "%s:\n", function->name);
        ARRAY_EACH (id, graph->by_address)
            print_instructions(image, &graph->blocks.items[*id], out);
        break;
    case GUEST_VIEW_CFG:
        flow_print(graph, print_instructions, image, out);
        break;
    case GUEST_VIEW_DOT:
        flow_print_dot(graph, print_instructions, image, out);
        break;
    case GUEST_VIEW_TREE:
        print_tree(program, graph, out);
        break;
    }
}

bool ppu_dump_program(const PpuProgram *program, GuestDump dump, Text *out)
{
    PpuFunction **sorted = ARENA_COPY(program->arena, program->functions.items, program->functions.count);
    qsort(sorted, program->functions.count, sizeof *sorted, compare_functions);
    if (dump.view == GUEST_VIEW_SUMMARY)
        print_container(program, out);
    bool found = false;
    for (uint32_t i = 0; i < program->functions.count; i++)
        if (is_named(program->image, sorted[i], dump.function)) {
            print_function(program, sorted[i], dump.view, out);
            found = true;
        }
    return found;
}
