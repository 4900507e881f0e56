# Finds LLVM 22 by its versioned llvm-config, so that another LLVM earlier on PATH does no harm.
# Gives the target tta_llvm and the programs TTA_CLANG and TTA_FILECHECK.
find_program(TTA_LLVM_CONFIG llvm-config-22 REQUIRED)
foreach(item bindir includedir libdir)
    string(TOUPPER ${item} upper)
    execute_process(COMMAND ${TTA_LLVM_CONFIG} --${item} OUTPUT_VARIABLE TTA_LLVM_${upper}
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
find_library(TTA_LLVM_LIBRARY NAMES LLVM-22 LLVM PATHS ${TTA_LLVM_LIBDIR} NO_DEFAULT_PATH REQUIRED)
find_program(TTA_CLANG clang PATHS ${TTA_LLVM_BINDIR} NO_DEFAULT_PATH REQUIRED)
find_program(TTA_FILECHECK FileCheck PATHS ${TTA_LLVM_BINDIR} NO_DEFAULT_PATH)

add_library(tta_llvm INTERFACE)
target_include_directories(tta_llvm SYSTEM INTERFACE ${TTA_LLVM_INCLUDEDIR})
target_link_libraries(tta_llvm INTERFACE ${TTA_LLVM_LIBRARY})
