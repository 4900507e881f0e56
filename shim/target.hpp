// What the C++ files of the code generator share.
#ifndef SHIM_TARGET_HPP
#define SHIM_TARGET_HPP
#include "shim/codegen.h"

#include <memory>

#define GET_INSTRINFO_ENUM
#include "instr_info.inc"

namespace llvm
{
class DataLayout;
class FunctionPass;
class TargetLowering;
class TargetMachine;
class TargetRegisterClass;
class TargetSubtargetInfo;
class TargetTransformInfo;
} // namespace llvm

namespace shim
{
// Each of our instructions has its ShimOpcode and its detail as its first inputs.
constexpr unsigned TAG_OPERAND_COUNT = 2;
// The bits above these in a detail only keep different accesses apart.
constexpr unsigned DETAIL_BITS = 8;

std::unique_ptr<llvm::TargetLowering> create_lowering(const llvm::TargetMachine &machine,
                                                      const llvm::TargetSubtargetInfo &subtarget,
                                                      const llvm::TargetRegisterClass *words,
                                                      const llvm::TargetRegisterClass *vectors,
                                                      const ShimTarget &target);
llvm::FunctionPass *create_selector(llvm::TargetMachine &machine);
llvm::FunctionPass *create_exporter(const ShimReceiver &receiver);
llvm::TargetTransformInfo create_costs(const llvm::DataLayout &layout, const ShimTarget &target);
} // namespace shim
#endif
