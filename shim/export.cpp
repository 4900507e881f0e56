// Hands each machine function to the ShimReceiver, as plain data.
#include "shim/alias_analysis.hpp"
#include "shim/ir.h"
#include "shim/target.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineJumpTableInfo.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/PseudoSourceValue.h>
#include <llvm/IR/DebugInfoMetadata.h>

using namespace llvm;

namespace shim
{
namespace
{
class FunctionExport
{
    const ShimReceiver &receiver;
    MachineFunction &function;
    Analyses analyses;
    AliasClasses aliases;
    DenseMap<const Value *, uint32_t> frame_objects;
    SmallPtrSet<const BasicBlock *, 32> begun;

    static ShimOperand make_operand(ShimOperandKind kind, uint32_t id, int64_t offset = 0,
                                    const Value *value = nullptr)
    {
        return {kind, id, offset, wrap(value), nullptr};
    }

    static ShimOperand convert(const MachineOperand &operand)
    {
        switch (operand.getType()) {
        case MachineOperand::MO_Register:
            return make_operand(SHIM_REGISTER, operand.getReg().virtRegIndex());
        case MachineOperand::MO_Immediate:
            return make_operand(SHIM_NUMBER, 0, operand.getImm());
        case MachineOperand::MO_GlobalAddress:
            return make_operand(SHIM_GLOBAL, 0, operand.getOffset(), operand.getGlobal());
        case MachineOperand::MO_ExternalSymbol:
            return {SHIM_ROUTINE, 0, 0, nullptr, operand.getSymbolName()};
        case MachineOperand::MO_FrameIndex:
            return make_operand(SHIM_FRAME, operand.getIndex());
        case MachineOperand::MO_MachineBasicBlock:
            return make_operand(SHIM_BLOCK, operand.getMBB()->getNumber());
        case MachineOperand::MO_BlockAddress:
            return make_operand(SHIM_LABEL, 0, operand.getOffset(),
                                operand.getBlockAddress()->getBasicBlock());
        case MachineOperand::MO_JumpTableIndex:
            return make_operand(SHIM_TABLE, operand.getIndex());
        default:
            report_fatal_error("selection made an operand of an unknown kind");
        }
    }

    // A loop that was merged with the one around it may have kept its mark, but its stores have no stride.
    bool keeps_to_trip(const MachineInstr &access, const Value *pointer)
    {
        const MachineBasicBlock *block = access.getParent();
        const Loop *loop =
            block->isSuccessor(block) ? analyses.loops.getLoopFor(block->getBasicBlock()) : nullptr;
        if (!loop || !getBooleanLoopAttribute(loop, SHIM_INDEPENDENT_TRIPS))
            return false;
        auto *address = dyn_cast<SCEVAddRecExpr>(analyses.evolution.getSCEV(const_cast<Value *>(pointer)));
        return !access.mayStore() || (address && address->getLoop() == loop);
    }

    ShimAccess describe(const MachineInstr &instruction)
    {
        // Equal accesses that were merged may have left two descriptions, of one size.
        const MachineMemOperand &memory = **instruction.memoperands_begin();
        ShimAccess access = {};
        access.address_space = memory.getAddrSpace();
        access.size_bytes = memory.getSize().getValue();
        access.alignment_bytes = memory.getAlign().value();
        access.is_volatile = memory.isVolatile();
        access.is_invariant = memory.isInvariant();
        if (const PseudoSourceValue *source = memory.getPseudoValue()) {
            access.is_invariant |= source->isJumpTable() || source->isConstantPool();
            if (auto *slot = dyn_cast<FixedStackPseudoSourceValue>(source))
                if (!function.getFrameInfo().isDeadObjectIndex(slot->getFrameIndex()))
                    access.object = make_operand(SHIM_FRAME, slot->getFrameIndex());
        } else if (memory.getValue() && instruction.hasOneMemOperand()) {
            const Value *object = nullptr;
            access.alias_class = aliases.classify({memory.getValue(), memory.getOffset(), access.size_bytes,
                                                   memory.getAAInfo(), instruction.mayStore()},
                                                  object);
            access.keeps_to_trip = keeps_to_trip(instruction, memory.getValue());
            if (isa_and_nonnull<GlobalVariable>(object))
                access.object = make_operand(SHIM_GLOBAL, 0, 0, object);
            else if (frame_objects.contains(object))
                access.object = make_operand(SHIM_FRAME, frame_objects[object]);
        }
        return access;
    }

    void find_site_edges(const MachineInstr &branch, ShimSiteEdge *edges)
    {
        const MachineBasicBlock *from = branch.getParent(),
                                *taken = std::prev(branch.operands_end())->getMBB();
        if (from->getBasicBlock() && from->succ_size() == 2)
            for (const MachineBasicBlock *to : from->successors())
                if (to->getBasicBlock())
                    edges[to != taken] =
                        find_site_edge(*from->getBasicBlock(), *to->getBasicBlock(), analyses.loops);
    }

    void send(const MachineInstr &instruction)
    {
        ShimInstruction result = {};
        result.output_count = instruction.getNumExplicitDefs();
        bool is_ours = instruction.getOpcode() > TargetOpcode::GENERIC_OP_END;
        if (is_ours) {
            result.opcode = ShimOpcode(instruction.getOperand(result.output_count).getImm());
            result.detail =
                instruction.getOperand(result.output_count + 1).getImm() & ((1 << DETAIL_BITS) - 1);
        } else if (instruction.isPHI()) {
            result.opcode = SHIM_PHI;
        } else if (instruction.isCopy() || instruction.isImplicitDef()) {
            result.opcode = SHIM_COPY;
        } else if (instruction.isMetaInstruction()) {
            return;
        } else {
            report_fatal_error("selection made an instruction of an unknown kind");
        }

        SmallVector<ShimOperand, 8> operands;
        for (const MachineOperand &operand : instruction.explicit_operands())
            if (!is_ours || operand.getOperandNo() - result.output_count >= TAG_OPERAND_COUNT)
                operands.push_back(convert(operand));
        if (instruction.isImplicitDef())
            operands.push_back(make_operand(SHIM_UNDEFINED, 0));
        result.operands = operands.data();
        result.input_count = operands.size() - result.output_count;
        if (result.opcode == SHIM_LOAD || result.opcode == SHIM_STORE)
            result.access = describe(instruction);
        if (result.opcode == SHIM_BRANCH)
            find_site_edges(instruction, result.edges);
        if (const DILocation *location = instruction.getDebugLoc().get()) {
            result.file = location->getFilename().data();
            result.file_length = location->getFilename().size();
            result.line = location->getLine();
        }
        receiver.instruction(receiver.context, &result);
    }

    void send(const MachineBasicBlock &block)
    {
        const BasicBlock *origin = block.getBasicBlock();
        if (origin && !begun.insert(origin).second)
            origin = nullptr;
        const Loop *loop =
            origin && analyses.loops.isLoopHeader(origin) ? analyses.loops.getLoopFor(origin) : nullptr;
        receiver.block(receiver.context, wrap(origin),
                       loop ? analyses.evolution.getSmallConstantTripCount(loop) : 0,
                       loop && getBooleanLoopAttribute(loop, "tta.nounroll"));
        for (auto next = block.succ_begin(); next != block.succ_end(); ++next)
            receiver.successor(receiver.context, (*next)->getNumber(),
                               float(block.getSuccProbability(next).getNumerator()) /
                                   float(BranchProbability::getDenominator()));
        for (const MachineInstr &instruction : block)
            send(instruction);
    }

    void send_frame()
    {
        const MachineFrameInfo &frame = function.getFrameInfo();
        for (int index = 0; index < frame.getObjectIndexEnd(); index++) {
            bool is_dead = frame.isDeadObjectIndex(index);
            if (!is_dead && frame.getObjectAllocation(index))
                frame_objects[frame.getObjectAllocation(index)] = index;
            receiver.frame_object(receiver.context, is_dead ? 0 : frame.getObjectSize(index),
                                  is_dead ? 1 : frame.getObjectAlign(index).value());
        }
    }

  public:
    FunctionExport(const ShimReceiver &receiver, MachineFunction &function, HiddenVariables &hidden)
        : receiver(receiver), function(function), analyses(function.getFunction()),
          aliases(function.getFunction(), analyses, hidden)
    {
        aliases.classify_hottest();
    }

    void run()
    {
        function.RenumberBlocks();
        receiver.begin_function(receiver.context, wrap(&function.getFunction()),
                                function.getRegInfo().getNumVirtRegs());
        send_frame();
        if (const MachineJumpTableInfo *tables = function.getJumpTableInfo())
            for (const MachineJumpTableEntry &table : tables->getJumpTables()) {
                SmallVector<uint32_t, 32> blocks;
                for (const MachineBasicBlock *block : table.MBBs)
                    blocks.push_back(block->getNumber());
                receiver.jump_table(receiver.context, blocks.data(), blocks.size());
            }
        for (const MachineBasicBlock &block : function)
            send(block);
        receiver.end_function(receiver.context, aliases.matrix().data(), aliases.count());
    }
};

char exporter_id; // only its address is used

struct Exporter : MachineFunctionPass {
    const ShimReceiver &receiver;
    HiddenVariables hidden;

    explicit Exporter(const ShimReceiver &receiver) : MachineFunctionPass(exporter_id), receiver(receiver)
    {
    }
    bool runOnMachineFunction(MachineFunction &function) override
    {
        FunctionExport(receiver, function, hidden).run();
        return false;
    }
};
} // namespace

FunctionPass *create_exporter(const ShimReceiver &receiver)
{
    return new Exporter(receiver);
}
} // namespace shim
