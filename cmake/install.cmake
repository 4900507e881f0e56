# The installed tree and its Debian package. Every path in the tree is relative, so it can be moved: the
# programs find lib/tta from their own place (support/installation.h), which is why the folder is always "lib".
include(CMakePackageConfigHelpers)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
option(TTA_OPENASIP_NAMES "Also install oacc and the other names of OpenASIP in bin/" OFF)
set(pieces ${CMAKE_CURRENT_LIST_DIR}/install)
set(made ${PROJECT_BINARY_DIR}/share)
set(docs share/doc/ttacc)

set(commands ttacc ttasim tta)
install(TARGETS ${commands} RUNTIME DESTINATION bin)
install(TARGETS ttasim-translator ttasim-debugger LIBRARY DESTINATION lib/tta)
install(DIRECTORY ${TTA_LIBRARY_DIR} DESTINATION lib PATTERN *.so EXCLUDE)
install(DIRECTORY machine-defs examples DESTINATION share/ttacc USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs DESTINATION ${docs})
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION ${docs} OPTIONAL)
install(FILES LICENSE DESTINATION ${docs} RENAME copyright)

# The C library in lib/tta is newlib, whose licences ask that their notices go with it.
add_custom_command(OUTPUT ${made}/COPYING.NEWLIB
    COMMAND ${CMAKE_COMMAND} -DARCHIVE=${TTA_NEWLIB_ARCHIVE} -DFOLDER=${made} -P ${pieces}/newlib_notices.cmake
    DEPENDS ${TTA_NEWLIB_ARCHIVE} COMMENT "Taking newlib's notices" VERBATIM)
install(FILES ${made}/COPYING.NEWLIB DESTINATION ${docs})

add_custom_command(OUTPUT ${made}/completions/tta
    COMMAND Python3::Interpreter -B ${pieces}/manuals.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${made}
    DEPENDS ${commands} ${pieces}/manuals.py COMMENT "Writing man pages and shell completion" VERBATIM)
add_custom_target(tta_manuals ALL DEPENDS ${made}/completions/tta ${made}/COPYING.NEWLIB)
install(DIRECTORY ${made}/man1 DESTINATION share/man)
install(DIRECTORY ${made}/completions DESTINATION share/bash-completion)

install(TARGETS tta_api LIBRARY DESTINATION lib)
install(FILES src/api/ttacc.h shim/systemc/ttacc_systemc.hpp src/machine/osal/include/ttaplugin.h DESTINATION include)
install(DIRECTORY src/machine/osal/include/ DESTINATION include/tta-osal)
find_program(TTA_ARCHIVER llvm-ar PATHS ${TTA_LLVM_BINDIR} NO_DEFAULT_PATH REQUIRED)
foreach(file ttacc.pc ttacc-config.cmake toolchain.cmake)
    configure_file(${pieces}/${file}.in ${made}/${file} @ONLY)
endforeach()
write_basic_package_version_file(${made}/ttacc-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${made}/ttacc.pc DESTINATION lib/pkgconfig)
install(FILES ${made}/ttacc-config.cmake ${made}/ttacc-config-version.cmake DESTINATION lib/cmake/ttacc)
install(FILES ${made}/toolchain.cmake ${pieces}/toolchain-rules.cmake DESTINATION share/ttacc)

# OpenASIP's names would clash with an installed OpenASIP, so they stand off the PATH unless they are asked for.
set(names lib/tta/openasip-names)
install(PROGRAMS ${pieces}/openasip-name DESTINATION ${names})
file(MAKE_DIRECTORY ${made}/names ${made}/names-in-bin)
foreach(name oacc tcecc tceasm tcedisasm createbem generatebits buildopset dumptpef)
    file(CREATE_LINK openasip-name ${made}/names/${name} SYMBOLIC)
    file(CREATE_LINK ../${names}/openasip-name ${made}/names-in-bin/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK openasip-name ${made}/names/ttasim SYMBOLIC)
install(DIRECTORY ${made}/names/ DESTINATION ${names})
if(TTA_OPENASIP_NAMES)
    install(DIRECTORY ${made}/names-in-bin/ DESTINATION bin)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compiler, simulator and design tools for transport triggered architectures")
set(CPACK_PACKAGE_DESCRIPTION "ttacc compiles C, LLVM bitcode and guest binaries for any machine that an ADF\n\
describes, ttasim simulates the result cycle for cycle, and tta makes, tests and\nexplores machines.")
set(CPACK_PACKAGE_CONTACT "The ttacc project" CACHE STRING "The package's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS clang-22)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS llvm-22)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, parallel, verilator, iverilog, yosys, opensta, qflow-tech-osu018, nextpnr-ice40, fpga-icestorm")
include(CPack)
