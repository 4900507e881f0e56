set(module_folder ${PROJECT_BINARY_DIR}/lib/tta)

file(GLOB sources CONFIGURE_DEPENDS *.c engine/*.c session/*.c trace/*.c translator/*.c)
add_library(tta_sim STATIC ${sources})
target_link_libraries(tta_sim PUBLIC tta_rtl Threads::Threads ${CMAKE_DL_LIBS} m)
set_source_files_properties(engine/interpreter.c PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-ffp-contract=off")

# sim_module(NAME FOLDER library...) makes lib/tta/NAME.so, which module.c loads on demand.
function(sim_module name folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    add_library(${name} MODULE ${sources})
    set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${module_folder})
    target_link_libraries(${name} PRIVATE ${ARGN})
    target_link_options(${name} PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
endfunction()

sim_module(ttasim-translator lift tta_llvm_ir tta_jit)
pkg_check_modules(TCL REQUIRED IMPORTED_TARGET tcl8.6 libedit)
sim_module(ttasim-debugger debugger tta_sim PkgConfig::TCL)
