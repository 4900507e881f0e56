// Which DAG nodes are legal, and the generic instruction that each becomes.
#include "shim/target.hpp"

#include <llvm/CodeGen/MachineJumpTableInfo.h>
#include <llvm/CodeGen/SelectionDAGISel.h>
#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace shim
{
namespace
{
constexpr std::pair<unsigned, ShimOperation> OPERATIONS[] = {
    {ISD::ADD, SHIM_ADD},   {ISD::SUB, SHIM_SUB},   {ISD::MUL, SHIM_MUL},     {ISD::AND, SHIM_AND},
    {ISD::OR, SHIM_IOR},    {ISD::XOR, SHIM_XOR},   {ISD::SHL, SHIM_SHL},     {ISD::SRA, SHIM_SHR},
    {ISD::SRL, SHIM_SHRU},  {ISD::SDIV, SHIM_DIV},  {ISD::UDIV, SHIM_DIVU},   {ISD::SMIN, SHIM_MIN},
    {ISD::SMAX, SHIM_MAX},  {ISD::UMIN, SHIM_MINU}, {ISD::UMAX, SHIM_MAXU},   {ISD::ABS, SHIM_ABS},
    {ISD::SREM, SHIM_MOD},  {ISD::UREM, SHIM_MODU}, {ISD::MULHS, SHIM_MULHI}, {ISD::MULHU, SHIM_MULHIU},
    {ISD::ROTL, SHIM_ROTL}, {ISD::ROTR, SHIM_ROTR}};
constexpr std::pair<unsigned, ShimOperation> COMPARISONS[] = {
    {ISD::SETEQ, SHIM_EQ},   {ISD::SETNE, SHIM_NE},  {ISD::SETGT, SHIM_GT},   {ISD::SETGE, SHIM_GE},
    {ISD::SETLT, SHIM_LT},   {ISD::SETLE, SHIM_LE},  {ISD::SETUGT, SHIM_GTU}, {ISD::SETUGE, SHIM_GEU},
    {ISD::SETULT, SHIM_LTU}, {ISD::SETULE, SHIM_LEU}};

// SHIM_OPERATION_COUNT if there is none.
ShimOperation find_operation(ArrayRef<std::pair<unsigned, ShimOperation>> table, unsigned key)
{
    for (auto [candidate, operation] : table)
        if (candidate == key)
            return operation;
    return SHIM_OPERATION_COUNT;
}

MachineSDNode *tagged_node(SelectionDAG &dag, const SDLoc &place, unsigned instruction, ShimOpcode opcode,
                           unsigned detail, ArrayRef<EVT> results, ArrayRef<SDValue> inputs)
{
    MVT word = dag.getTargetLoweringInfo().getPointerTy(dag.getDataLayout());
    SmallVector<SDValue, 8> operands = {dag.getTargetConstant(opcode, place, word),
                                        dag.getTargetConstant(detail, place, word)};
    operands.append(inputs.begin(), inputs.end());
    return dag.getMachineNode(instruction, place, results, operands);
}

class Lowering : public TargetLowering
{
    const ShimTarget &target;
    MVT word, opaque;

  public:
    Lowering(const TargetMachine &machine, const TargetSubtargetInfo &subtarget,
             const TargetRegisterClass *words, const TargetRegisterClass *vectors, const ShimTarget &target)
        : TargetLowering(machine, subtarget), target(target), word(MVT::getIntegerVT(target.word_bits))
    {
        addRegisterClass(word, words);
        if (target.vectors.opaque_bits) {
            opaque = MVT::getVectorVT(MVT::bf16, target.vectors.opaque_bits / 16);
            addRegisterClass(opaque, vectors);
            setOperationAction(ISD::SELECT_CC, opaque, Expand);
        }
        computeRegisterProperties(subtarget.getRegisterInfo());
        for (auto [node, operation] : OPERATIONS)
            setOperationAction(node, word, target.selects[operation] ? Legal : Expand);
        setOperationAction({ISD::BSWAP, ISD::CTPOP, ISD::CTLZ, ISD::CTTZ, ISD::SMUL_LOHI, ISD::UMUL_LOHI,
                            ISD::SDIVREM, ISD::UDIVREM, ISD::SHL_PARTS, ISD::SRA_PARTS, ISD::SRL_PARTS,
                            ISD::SELECT_CC, ISD::BR_CC},
                           word, Expand);
        setOperationAction(ISD::BR_JT, MVT::Other, Expand);
        setOperationAction(ISD::SIGN_EXTEND_INREG, MVT::i1, Expand);
        setOperationAction(ISD::ConstantPool, word, Custom);
        for (MVT type : MVT::integer_valuetypes())
            setLoadExtAction({ISD::EXTLOAD, ISD::SEXTLOAD, ISD::ZEXTLOAD}, type, MVT::i1, Promote);

        setBooleanContents(ZeroOrOneBooleanContent);
        setSchedulingPreference(Sched::Source);
        setJumpIsExpensive();
        setMinimumJumpTableEntries(target.jump_table_minimum);
        setMaxDivRemBitWidthSupported(64);
        setMaxLargeFPConvertBitWidthSupported(64);
        // The caller has turned into calls whatever copies it does not want inline.
        MaxStoresPerMemcpy = MaxStoresPerMemcpyOptSize = MaxStoresPerMemmove = MaxStoresPerMemmoveOptSize =
            MaxStoresPerMemset = MaxStoresPerMemsetOptSize = 64;
    }

    bool useSoftFloat() const override
    {
        return true;
    }
    bool softPromoteHalfType() const override
    {
        return true;
    }
    EVT getSetCCResultType(const DataLayout &, LLVMContext &, EVT type) const override
    {
        return type.isVector() ? type.changeVectorElementTypeToInteger() : EVT(word);
    }
    // The caller has made only those that the machine can do.
    bool allowsMisalignedMemoryAccesses(EVT type, unsigned, Align, MachineMemOperand::Flags,
                                        unsigned *) const override
    {
        return type.isVector() && type == opaque;
    }
    unsigned getJumpTableEncoding() const override
    {
        return MachineJumpTableInfo::EK_BlockAddress;
    }
    bool isOffsetFoldingLegal(const GlobalAddressSDNode *) const override
    {
        return true;
    }
    bool isLegalAddressingMode(const DataLayout &, const AddrMode &mode, Type *, unsigned,
                               Instruction *) const override
    {
        unsigned registers = mode.HasBaseReg + (mode.Scale != 0);
        return registers == 0 ||
               (registers == 1 && uint64_t(mode.Scale) <= 1 && !mode.BaseGV && !mode.BaseOffs);
    }
    bool isLegalICmpImmediate(int64_t value) const override
    {
        return target.is_cheap_immediate(target.context, value);
    }
    bool isLegalAddImmediate(int64_t value) const override
    {
        return target.is_cheap_immediate(target.context, value);
    }
    bool isTruncateFree(Type *from, Type *to) const override
    {
        return from->isIntegerTy() && to->isIntegerTy();
    }
    bool isTruncateFree(EVT from, EVT to) const override
    {
        return from.isScalarInteger() && to.isScalarInteger();
    }
    bool isCheapToSpeculateCttz(Type *) const override
    {
        return true;
    }
    bool isCheapToSpeculateCtlz(Type *) const override
    {
        return true;
    }
    bool shouldFormOverflowOp(unsigned, EVT, bool) const override
    {
        return false;
    }
    bool shouldAvoidTransformToShift(EVT, unsigned) const override
    {
        return !target.selects_by_shifts;
    }
    bool shouldNormalizeToSelectSequence(LLVMContext &, EVT) const override
    {
        return false;
    }
    bool shouldConvertConstantLoadToIntImm(const APInt &, Type *) const override
    {
        return true;
    }
    bool mayBeEmittedAsTailCall(const CallInst *call) const override
    {
        return call->isTailCall();
    }

    // Pool entries become ordinary constants of the module.
    SDValue LowerOperation(SDValue node, SelectionDAG &dag) const override
    {
        auto *entry = cast<ConstantPoolSDNode>(node);
        auto *value = const_cast<Constant *>(entry->getConstVal());
        auto *variable =
            new GlobalVariable(*dag.getMachineFunction().getFunction().getParent(), value->getType(), true,
                               GlobalValue::PrivateLinkage, value, ".pool");
        variable->setAlignment(entry->getAlign());
        return dag.getGlobalAddress(variable, SDLoc(node), word, entry->getOffset());
    }

    SDValue LowerFormalArguments(SDValue chain, CallingConv::ID, bool,
                                 const SmallVectorImpl<ISD::InputArg> &arguments, const SDLoc &place,
                                 SelectionDAG &dag, SmallVectorImpl<SDValue> &values) const override
    {
        if (arguments.empty())
            return chain;
        SmallVector<EVT, 8> types(arguments.size(), word);
        types.push_back(MVT::Other);
        SDNode *node = tagged_node(dag, place, TTA::ARGUMENTS, SHIM_ARGUMENTS, 0, types, chain);
        for (unsigned index = 0; index < arguments.size(); index++)
            values.push_back(SDValue(node, index));
        return SDValue(node, arguments.size());
    }

    SDValue LowerCall(CallLoweringInfo &call, SmallVectorImpl<SDValue> &values) const override
    {
        const Function *callee = call.CB ? call.CB->getCalledFunction() : nullptr;
        bool is_pure = callee && callee->isSpeculatable() && callee->doesNotAccessMemory() &&
                       !call.Ins.empty() && callee->hasFnAttribute("tta-instruction");
        SmallVector<SDValue, 8> inputs = {call.Callee};
        inputs.append(call.OutVals);
        SmallVector<EVT, 4> types;
        for (const ISD::InputArg &result : call.Ins)
            types.push_back(result.VT);
        if (!is_pure) {
            inputs.push_back(call.Chain);
            types.push_back(MVT::Other);
        }
        SDNode *node = tagged_node(call.DAG, call.DL, is_pure ? TTA::COMPUTE : TTA::CALL, SHIM_CALL,
                                   call.IsTailCall && !is_pure, types, inputs);
        call.IsTailCall = false; // the return stays: the scheduler decides
        for (unsigned index = 0; index < call.Ins.size(); index++)
            values.push_back(SDValue(node, index));
        return is_pure ? call.Chain : SDValue(node, call.Ins.size());
    }

    bool CanLowerReturn(CallingConv::ID, MachineFunction &, bool,
                        const SmallVectorImpl<ISD::OutputArg> &results, LLVMContext &,
                        const Type *type) const override
    {
        // Instructions with several outputs return a structure of this name.
        auto *structure = dyn_cast<StructType>(type);
        return results.size() <= target.result_limit ||
               (structure && structure->hasName() && structure->getName().starts_with("tta.outputs"));
    }

    SDValue LowerReturn(SDValue chain, CallingConv::ID, bool, const SmallVectorImpl<ISD::OutputArg> &,
                        const SmallVectorImpl<SDValue> &values, const SDLoc &place,
                        SelectionDAG &dag) const override
    {
        SmallVector<SDValue, 4> inputs(values.begin(), values.end());
        inputs.push_back(chain);
        return SDValue(tagged_node(dag, place, TTA::RETURN, SHIM_RETURN, 0, EVT(MVT::Other), inputs), 0);
    }
};

class Selector : public SelectionDAGISel
{
    void replace(SDNode *node, unsigned instruction, ShimOpcode opcode, unsigned detail,
                 ArrayRef<SDValue> inputs)
    {
        SmallVector<EVT, 2> types(node->values());
        auto *access = dyn_cast<MemSDNode>(node);
        // LLVM merges machine nodes that have equal inputs, so all that tells two accesses apart must be in
        // one.
        if (access)
            detail |= (access->getAddressSpace() << 9 | access->getMemoryVT().getStoreSize() << 1 |
                       access->isVolatile())
                      << DETAIL_BITS;
        MachineSDNode *selected =
            tagged_node(*CurDAG, SDLoc(node), instruction, opcode, detail, types, inputs);
        if (access)
            CurDAG->setNodeMemRefs(selected, access->getMemOperand());
        ReplaceNode(node, selected);
    }

    // Null unless the node is a number or a known address.
    SDValue as_constant(SDNode *node)
    {
        EVT type = node->getValueType(0);
        switch (node->getOpcode()) {
        case ISD::Constant:
            return CurDAG->getTargetConstant(cast<ConstantSDNode>(node)->getAPIntValue(), SDLoc(node), type);
        case ISD::GlobalAddress: {
            auto *global = cast<GlobalAddressSDNode>(node);
            return CurDAG->getTargetGlobalAddress(global->getGlobal(), SDLoc(node), type,
                                                  global->getOffset());
        }
        case ISD::ExternalSymbol:
            return CurDAG->getTargetExternalSymbol(cast<ExternalSymbolSDNode>(node)->getSymbol(), type);
        case ISD::FrameIndex:
            return CurDAG->getTargetFrameIndex(cast<FrameIndexSDNode>(node)->getIndex(), type);
        case ISD::JumpTable:
            return CurDAG->getTargetJumpTable(cast<JumpTableSDNode>(node)->getIndex(), type);
        case ISD::BlockAddress: {
            auto *label = cast<BlockAddressSDNode>(node);
            return CurDAG->getTargetBlockAddress(label->getBlockAddress(), type, label->getOffset());
        }
        }
        return SDValue();
    }

    bool select_computation(SDNode *node)
    {
        ShimOperation operation = find_operation(OPERATIONS, node->getOpcode());
        unsigned input_count = node->getNumOperands();
        if (node->getOpcode() == ISD::SETCC) {
            operation = find_operation(COMPARISONS, cast<CondCodeSDNode>(node->getOperand(2))->get());
            input_count = 2;
        } else if (node->getOpcode() == ISD::SIGN_EXTEND_INREG) {
            EVT from = cast<VTSDNode>(node->getOperand(1))->getVT();
            operation = from == MVT::i8 ? SHIM_EXTEND_8 : from == MVT::i16 ? SHIM_EXTEND_16 : SHIM_EXTEND_32;
            input_count = 1;
        }
        if (operation == SHIM_OPERATION_COUNT)
            return false;
        if (operation == SHIM_IOR && node->getFlags().hasDisjoint())
            operation = SHIM_ADD; // which folds into addresses and into more operations
        bool divides = is_contained({SHIM_DIV, SHIM_DIVU, SHIM_MOD, SHIM_MODU}, operation);
        SmallVector<SDValue, 2> inputs(node->op_begin(), node->op_begin() + input_count);
        replace(node, divides ? TTA::DIVIDE : TTA::COMPUTE, SHIM_COMPUTE, operation, inputs);
        return true;
    }

  public:
    explicit Selector(TargetMachine &machine) : SelectionDAGISel(machine, machine.getOptLevel())
    {
    }

    void Select(SDNode *node) override
    {
        if (node->isMachineOpcode())
            return node->setNodeId(-1);
        if (SDValue constant = as_constant(node))
            return replace(node, TTA::CONSTANT, SHIM_COPY, 0, constant);
        if (select_computation(node))
            return;
        auto input = [&](unsigned index) { return node->getOperand(index); };
        switch (node->getOpcode()) {
        case ISD::SELECT:
            return replace(node, TTA::COMPUTE, SHIM_SELECT, 0, {input(0), input(1), input(2)});
        case ISD::LOAD: {
            ISD::LoadExtType kind = cast<LoadSDNode>(node)->getExtensionType();
            ShimExtension extension = kind == ISD::SEXTLOAD   ? SHIM_EXTENDS_SIGN
                                      : kind == ISD::ZEXTLOAD ? SHIM_EXTENDS_ZERO
                                                              : SHIM_EXTENDS_ANYHOW;
            return replace(node, TTA::LOAD, SHIM_LOAD, extension, {input(1), input(0)});
        }
        case ISD::STORE:
            return replace(node, TTA::STORE, SHIM_STORE, 0, {input(2), input(1), input(0)});
        case ISD::BRCOND:
            return replace(node, TTA::BRANCH, SHIM_BRANCH, 0, {input(1), input(2), input(0)});
        case ISD::BR:
            return replace(node, TTA::JUMP, SHIM_JUMP, 0, {input(1), input(0)});
        case ISD::BRIND:
            return replace(node, TTA::INDIRECT, SHIM_INDIRECT, 0, {input(1), input(0)});
        }
        // LLVM selects the nodes that all targets share. For any other, the empty table gives its message.
        static const uint8_t empty_table[] = {OPC_CheckOpcode, 0, 0};
        SelectCodeCommon(node, empty_table, sizeof empty_table);
    }
};

char selector_id; // only its address is used
} // namespace

std::unique_ptr<TargetLowering> create_lowering(const TargetMachine &machine,
                                                const TargetSubtargetInfo &subtarget,
                                                const TargetRegisterClass *words,
                                                const TargetRegisterClass *vectors, const ShimTarget &target)
{
    return std::make_unique<Lowering>(machine, subtarget, words, vectors, target);
}

FunctionPass *create_selector(TargetMachine &machine)
{
    return new SelectionDAGISelLegacy(selector_id, std::make_unique<Selector>(machine));
}
} // namespace shim
