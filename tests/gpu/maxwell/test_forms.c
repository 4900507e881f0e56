/* Each instruction of forms.lst is lifted to valid IR or refused with its address, for each kind of machine.
 */
#include "guest/guest.h"
#include "guest/maxwell/lifter.h"
#include "support/file.h"
#include "tests/unit.h"

#include <llvm-c/Core.h>
#include <stdlib.h>
#include <string.h>

static void append_instruction(Text *code, uint64_t word)
{
    if (code->length % MAXWELL_BUNDLE_BYTES == 0)
        text_append_bytes(code, (uint8_t[MAXWELL_WORD_BYTES]){0}, MAXWELL_WORD_BYTES);
    for (int i = 0; i < MAXWELL_WORD_BYTES; i++)
        text_append_bytes(code, &(uint8_t){word >> 8 * i}, 1);
}

static bool lifts(Text code, unsigned turn, Diagnostics *diagnostics)
{
    append_instruction(&code, 0xe30000000007000f);
    GuestTarget target = {
        .context = LLVMContextCreate(), .pointer_bits = turn % 3 == 1 ? 64 : 32, .big_endian = turn % 3 == 2};
    bool done = guest_lift("forms", code.bytes, code.length, &(GuestOptions){.guest_name = "maxwell"},
                           &target, diagnostics);
    LLVMContextDispose(target.context);
    return done;
}

static void every_form_is_lifted_or_refused(void)
{
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.arena = arena};
    Text listing = {.arena = arena}, batch = {.arena = arena};
    CU_ASSERT_FATAL(file_read("tests/gpu/maxwell/forms.lst", &listing, &diagnostics));
    const MaxwellCode raw = {.container = &(MaxwellContainer){.kind = MAXWELL_RAW_CODE},
                             .kernel = &(MaxwellKernel){0}};
    bool is_lifted[MAXWELL_OPCODE_COUNT] = {0};
    unsigned turn = 0;
    for (const char *at = listing.bytes; (at = strstr(at + 1, "/* 0x"));) {
        MaxwellInstruction instruction = maxwell_decode(strtoull(at + 3, NULL, 16), MAXWELL_WORD_BYTES);
        if (instruction.opcode >= MAXWELL_BRA)
            continue;
        Text alone = {.arena = arena};
        bool is_refused = maxwell_refusal(&raw, &instruction);
        append_instruction(is_refused ? &alone : &batch, instruction.word);
        is_lifted[instruction.opcode] |= !is_refused;
        if (is_refused) {
            Diagnostics refusal = {.arena = arena};
            CU_ASSERT(!lifts(alone, 0, &refusal) && strstr(refusal.list.items[0].message, "at 0x0008"));
        } else if (batch.length >= 512) {
            CU_ASSERT(lifts(batch, turn++, &diagnostics));
            batch = (Text){.arena = arena};
        }
    }
    CU_ASSERT(lifts(batch, turn, &diagnostics));
    for (MaxwellOpcode opcode = MAXWELL_IADD; opcode <= MAXWELL_ATOM_CAS; opcode++)
        CU_ASSERT(is_lifted[opcode]);
    diagnostics_flush(&diagnostics, "test_forms", stderr);
    arena_destroy(arena);
}

int main(void)
{
    return UNIT_RUN(UNIT(every_form_is_lifted_or_refused));
}
