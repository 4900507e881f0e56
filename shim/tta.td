// The one description that serves every machine. Its instructions are kinds of behaviour: which operation an
// instruction stands for is its first input, and the number of its operands is free, so neither the word width
// nor the machine's operations appear here. Registers are never allocated, so each class needs only one.
include "llvm/Target/Target.td"

let Namespace = "TTA" in {
  def R32 : Register<"r32">;
  def R64 : Register<"r64">;
  def V : Register<"v">;
}
def Word32 : RegisterClass<"TTA", [i32], 32, (add R32)>;
def Word64 : RegisterClass<"TTA", [i64], 64, (add R64)>;
// No C program has these types, so a program's own vectors are still passed to functions as words.
let Size = 1024 in def Vector : RegisterClass<"TTA", [v4bf16, v8bf16, v16bf16, v32bf16, v64bf16], 32, (add V)>;
defm : RemapAllTargetPseudoPointerOperands<Word32>;

class Generic : Instruction {
  let Namespace = "TTA";
  let OutOperandList = (outs);
  let InOperandList = (ins variable_ops);
  let variadicOpsAreDefs = 1;
  let hasSideEffects = 0;
  let mayLoad = 0;
  let mayStore = 0;
}

def CONSTANT : Generic;
def COMPUTE : Generic;
// May fault. Being convergent keeps it under its branch.
let isConvergent = 1 in def DIVIDE : Generic;
let mayLoad = 1 in def LOAD : Generic;
let mayStore = 1 in def STORE : Generic;
let hasSideEffects = 1 in def ARGUMENTS : Generic;
let isCall = 1, hasSideEffects = 1, mayLoad = 1, mayStore = 1 in def CALL : Generic;

let isTerminator = 1 in {
  let isBranch = 1 in def BRANCH : Generic;
  let isBarrier = 1 in {
    let isBranch = 1 in def JUMP : Generic;
    let isBranch = 1, isIndirectBranch = 1 in def INDIRECT : Generic;
    let isReturn = 1 in def RETURN : Generic;
  }
}

def TTAInstrInfo : InstrInfo;
def TTA : Target {
  let InstructionSet = TTAInstrInfo;
}
