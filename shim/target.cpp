// The target machine, and the passes that it runs. It stops before register allocation, so it has no frames,
// no calling convention and no real registers, and it is in no registry: each ShimTarget makes its own.
#include "shim/target.hpp"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/CodeGen/CodeGenTargetMachineImpl.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/SelectionDAGTargetInfo.h>
#include <llvm/CodeGen/TargetFrameLowering.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/CodeGen/TargetLoweringObjectFileImpl.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Transforms/Scalar.h>

#define GET_REGINFO_ENUM
#define GET_REGINFO_MC_DESC
#define GET_REGINFO_HEADER
#include "register_info.inc"
#define GET_INSTRINFO_MC_DESC
#include "instr_info.inc"

namespace llvm
{
// The generated code knows this class by name.
class TTAFrameLowering : public TargetFrameLowering
{
  public:
    TTAFrameLowering() : TargetFrameLowering(StackGrowsDown, Align(8), 0)
    {
    }
    void emitPrologue(MachineFunction &, MachineBasicBlock &) const override
    {
    }
    void emitEpilogue(MachineFunction &, MachineBasicBlock &) const override
    {
    }

  protected:
    bool hasFPImpl(const MachineFunction &) const override
    {
        return false;
    }
};
} // namespace llvm

#define GET_REGINFO_TARGET_DESC
#include "register_info.inc"

using namespace llvm;

namespace shim
{
namespace
{
struct Registers : TTAGenRegisterInfo {
    Registers() : TTAGenRegisterInfo(0)
    {
    }
    const MCPhysReg *getCalleeSavedRegs(const MachineFunction *) const override
    {
        static const MCPhysReg none[] = {0};
        return none;
    }
    BitVector getReservedRegs(const MachineFunction &) const override
    {
        return BitVector(getNumRegs());
    }
    // Reloading a spilled invariant costs fewer moves than computing it again, so nothing holds hoisting
    // back.
    unsigned getRegPressureSetLimit(const MachineFunction &, unsigned) const override
    {
        return 1 << 20;
    }
    bool eliminateFrameIndex(MachineBasicBlock::iterator, int, unsigned, RegScavenger *) const override
    {
        return false;
    }
    Register getFrameRegister(const MachineFunction &) const override
    {
        return Register();
    }
};

struct Instructions : TargetInstrInfo {
    explicit Instructions(const TargetRegisterInfo &registers) : TargetInstrInfo(registers)
    {
        InitTTAMCInstrInfo(this);
    }
};

class Subtarget : public TargetSubtargetInfo
{
    const ShimTarget &target;
    Registers registers;
    Instructions instructions{registers};
    TTAFrameLowering frames;
    SelectionDAGTargetInfo dag_info;
    std::unique_ptr<TargetLowering> lowering;

  public:
    Subtarget(const TargetMachine &machine, const ShimTarget &target)
        : TargetSubtargetInfo(machine.getTargetTriple(), "", "", "", {}, {}, {}, nullptr, nullptr, nullptr,
                              nullptr, nullptr, nullptr),
          target(target)
    {
        lowering = create_lowering(machine, *this,
                                   target.word_bits == 64 ? &TTA::Word64RegClass : &TTA::Word32RegClass,
                                   &TTA::VectorRegClass, target);
    }
    const TargetRegisterInfo *getRegisterInfo() const override
    {
        return &registers;
    }
    const TargetInstrInfo *getInstrInfo() const override
    {
        return &instructions;
    }
    const TargetFrameLowering *getFrameLowering() const override
    {
        return &frames;
    }
    const TargetLowering *getTargetLowering() const override
    {
        return lowering.get();
    }
    const SelectionDAGTargetInfo *getSelectionDAGInfo() const override
    {
        return &dag_info;
    }
    void initLibcallLoweringInfo(LibcallLoweringInfo &info) const override
    {
        for (unsigned call = 0; call < RTLIB::UNKNOWN_LIBCALL; call++)
            info.setLibcallImpl(RTLIB::Libcall(call), RTLIB::Unsupported);
        for (const char *const *name = target.routines; *name; name++)
            for (RTLIB::LibcallImpl routine : RTLIB::RuntimeLibcallsInfo::lookupLibcallImplName(*name))
                info.setLibcallImpl(RTLIB::RuntimeLibcallsInfo::getLibcallFromImpl(routine), routine);
    }
};

const Target unregistered_target{};

class Machine : public CodeGenTargetMachineImpl
{
    const ShimTarget &target;
    mutable TargetLoweringObjectFileELF object_file;
    Subtarget subtarget;

  public:
    explicit Machine(const ShimTarget &target)
        : CodeGenTargetMachineImpl(unregistered_target, target.data_layout,
                                   Triple(target.data_layout[0] == 'e' ? "tcele" : "tce"), "", "",
                                   TargetOptions(), Reloc::Static, CodeModel::Small,
                                   target.optimises ? CodeGenOptLevel::Default : CodeGenOptLevel::None),
          target(target), subtarget(*this, target)
    {
        auto registers = std::make_unique<MCRegisterInfo>();
        InitTTAMCRegisterInfo(registers.get(), 0);
        MRI = std::move(registers);
        auto instructions = std::make_unique<MCInstrInfo>();
        InitTTAMCInstrInfo(instructions.get());
        MII = std::move(instructions);
        STI = std::make_unique<MCSubtargetInfo>(subtarget);
        AsmInfo = std::make_unique<MCAsmInfo>();
        setO0WantsFastISel(false);
    }
    const TargetSubtargetInfo *getSubtargetImpl(const Function &) const override
    {
        return &subtarget;
    }
    TargetLoweringObjectFile *getObjFileLowering() const override
    {
        return &object_file;
    }
    bool usesPhysRegsForValues() const override
    {
        return false;
    }
    bool isNoopAddrSpaceCast(unsigned, unsigned) const override
    {
        return true;
    }
    TargetTransformInfo getTargetTransformInfo(const Function &function) const override
    {
        return create_costs(function.getDataLayout(), target);
    }
};

class Passes : public TargetPassConfig
{
  public:
    Passes(TargetMachine &machine, PassManagerBase &manager) : TargetPassConfig(machine, manager)
    {
        setDisableVerify(true);
    }
    // The caller has run the other IR passes, through LLVMRunPasses.
    void addIRPasses() override
    {
        addPass(createUnreachableBlockEliminationPass());
        addPass(createScalarizeMaskedMemIntrinLegacyPass());
        addPass(createExpandReductionsPass());
    }
    bool addInstSelector() override
    {
        addPass(create_selector(*TM));
        return false;
    }
    // Sinking and tail duplication are left to the scheduler, which knows what they cost. MachineCSE is left
    // out: after the IR passes it finds little but constants, in time quadratic in their uses.
    void addMachineSSAOptimization() override
    {
        if (getOptLevel() == CodeGenOptLevel::None)
            return;
        for (AnalysisID pass : {&OptimizePHIsLegacyID, &StackColoringLegacyID, &DeadMachineInstructionElimID,
                                &EarlyMachineLICMID})
            addPass(pass);
    }
};
} // namespace
} // namespace shim

LLVMTargetMachineRef shim_create_target_machine(const ShimTarget *target)
{
    TargetMachine *machine = new shim::Machine(*target);
    return reinterpret_cast<LLVMTargetMachineRef>(machine);
}

void shim_select(LLVMTargetMachineRef machine_handle, LLVMModuleRef module, const ShimReceiver *receiver)
{
    TargetMachine &machine = *reinterpret_cast<TargetMachine *>(machine_handle);
    legacy::PassManager manager;
    manager.add(new TargetLibraryInfoWrapperPass(machine.getTargetTriple()));
    manager.add(createTargetTransformInfoWrapperPass(machine.getTargetIRAnalysis()));
    auto *passes = new shim::Passes(machine, manager);
    manager.add(passes);
    manager.add(new MachineModuleInfoWrapperPass(&machine));
    passes->addISelPasses();
    passes->addMachineSSAOptimization();
    passes->setInitialized();
    manager.add(shim::create_exporter(*receiver));
    manager.add(createFreeMachineFunctionPass());
    manager.run(*unwrap(module));
}
