find_program(TTA_TABLEGEN llvm-tblgen PATHS ${TTA_LLVM_BINDIR} NO_DEFAULT_PATH REQUIRED)
set(tables "")
foreach(kind register instr)
    add_custom_command(OUTPUT ${kind}_info.inc DEPENDS tta.td
        COMMAND ${TTA_TABLEGEN} -I ${TTA_LLVM_INCLUDEDIR} -gen-${kind}-info ${CMAKE_CURRENT_SOURCE_DIR}/tta.td
                -o ${kind}_info.inc VERBATIM)
    list(APPEND tables ${CMAKE_CURRENT_BINARY_DIR}/${kind}_info.inc)
endforeach()

add_library(tta_codegen STATIC alias_analysis.cpp costs.cpp data.cpp debug.cpp evolution.cpp export.cpp ir.cpp lowering.cpp scopes.cpp sites.cpp target.cpp vectoriser.cpp ${tables})
target_include_directories(tta_codegen PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(tta_codegen SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# This is glue: the time goes in libLLVM, and -O2 would double the time to build it.
target_compile_options(tta_codegen PRIVATE -O1 -fno-exceptions)
target_link_libraries(tta_codegen PUBLIC tta_llvm)
