# Builds the code that runs on the target. For each ABI, lib/tta/ABI/ gets clang.cfg, runtime.bc (small, and linked
# into every program) and libc.bc (newlib, and what it needs from us); lib/tta/include/ gets the headers.
set(TTA_LIBRARY_DIR ${PROJECT_BINARY_DIR}/lib/tta CACHE INTERNAL "")
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(TTA_LLVM_LINK llvm-link PATHS ${TTA_LLVM_BINDIR} NO_DEFAULT_PATH REQUIRED)
find_program(TTA_OPT opt PATHS ${TTA_LLVM_BINDIR} NO_DEFAULT_PATH REQUIRED)
find_file(TTA_NEWLIB_ARCHIVE newlib-3.3.0.tar.xz PATHS /usr/src/newlib REQUIRED DOC "From Debian's newlib-source")

set(newlib ${CMAKE_CURRENT_BINARY_DIR}/newlib)
set(include ${TTA_LIBRARY_DIR}/include)
file(GLOB_RECURSE configuration CONFIGURE_DEPENDS libc/include/*)
add_custom_command(OUTPUT ${newlib}/joined/libc.c
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/libc/prepare_newlib.py ${TTA_NEWLIB_ARCHIVE} ${newlib} ${include}
    DEPENDS libc/prepare_newlib.py ${TTA_NEWLIB_ARCHIVE} ${configuration} COMMENT "Unpacking newlib" VERBATIM)

file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/include include/*.h)
foreach(header ${headers})
    configure_file(include/${header} ${include}/${header} COPYONLY)
endforeach()

# compile_bitcode(LIST ABI NAME SOURCE flag...) adds the bitcode of one source to LIST. The optimiser does not run:
# it runs on the whole program, when the machine is known.
function(compile_bitcode list abi name source)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${abi}/${name}.bc)
    set(config ${TTA_LIBRARY_DIR}/${abi}/clang.cfg)
    add_custom_command(OUTPUT ${output}
        COMMAND ${TTA_CLANG} --config=${config} -O2 -Xclang -disable-llvm-passes -emit-llvm ${ARGN}
                -MD -MF ${output}.d -c ${source} -o ${output}
        DEPENDS ${source} ${config} ${newlib}/joined/libc.c DEPFILE ${output}.d COMMENT "Compiling ${abi}/${name}.bc" VERBATIM)
    set(${list} ${${list}} ${output} PARENT_SCOPE)
endfunction()

# Compiles the sources of our own that match the patterns.
function(compile_ours list abi)
    cmake_parse_arguments(PARSE_ARGV 2 ours "" "" "FLAGS")
    file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ours_UNPARSED_ARGUMENTS})
    foreach(source ${sources})
        string(MAKE_C_IDENTIFIER ${source} name)
        # Only where it is needed: a function built so is never inlined into one that is not.
        string(COMPARE EQUAL ${source} core/memory.c is_memory)
        compile_bitcode(${list} ${abi} ${name} ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${ours_FLAGS}
            -I${PROJECT_SOURCE_DIR}/src -Wall -Wextra -Wno-unused-parameter
            $<IF:$<BOOL:${TTA_WERROR}>,-Werror,-Wno-error>
            $<IF:${is_memory},-fno-builtin,-fbuiltin>)
    endforeach()
    set(${list} ${${list}} PARENT_SCOPE)
endfunction()

# The few passes here make the library smaller to load, and decide nothing that depends on the machine.
function(link_bitcode abi name)
    set(output ${TTA_LIBRARY_DIR}/${abi}/${name}.bc)
    set(linked ${CMAKE_CURRENT_BINARY_DIR}/${abi}/${name}.linked.bc)
    add_custom_command(OUTPUT ${output}
        COMMAND ${TTA_LLVM_LINK} --disable-verify ${ARGN} -o ${linked}
        COMMAND ${TTA_OPT} "-passes=always-inline,function(lower-expect,sroa,early-cse)" ${linked} -o ${output}
        DEPENDS ${ARGN} COMMENT "Linking ${abi}/${name}.bc" VERBATIM)
    set(libraries ${libraries} ${output} PARENT_SCOPE)
endfunction()

foreach(abi le32 be32 le64 le32-short-double be32-short-double)
    file(MAKE_DIRECTORY ${TTA_LIBRARY_DIR}/${abi} ${CMAKE_CURRENT_BINARY_DIR}/${abi})
    add_custom_command(OUTPUT ${TTA_LIBRARY_DIR}/${abi}/clang.cfg
        COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/write_config.py ${TTA_CLANG} ${abi} ${TTA_LIBRARY_DIR}/${abi}/clang.cfg
        DEPENDS write_config.py VERBATIM)

    set(parts "")
    compile_ours(parts ${abi} core/*.c arithmetic/*.c guest/*/*.c)
    link_bitcode(${abi} runtime ${parts})

    set(parts "")
    compile_ours(parts ${abi} libc/*.c FLAGS -fno-builtin)
    set(compiled ${CMAKE_CURRENT_BINARY_DIR}/${abi}/newlib.bc)
    add_custom_command(OUTPUT ${compiled}
        COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/libc/compile_newlib.py ${TTA_LLVM_BINDIR}
                ${TTA_LIBRARY_DIR}/${abi}/clang.cfg ${newlib} ${compiled}
        DEPENDS libc/compile_newlib.py ${TTA_LIBRARY_DIR}/${abi}/clang.cfg ${newlib}/joined/libc.c
        COMMENT "Compiling newlib for ${abi}" VERBATIM)
    link_bitcode(${abi} libc ${compiled} ${parts})
endforeach()
add_custom_target(tta_runtime ALL DEPENDS ${libraries})
