tta_layer(llvm_ir USES tta_machine tta_llvm)
