add_executable(ttacc main.c)
target_link_libraries(ttacc PRIVATE tta_suite)

add_executable(write_tceops write_tceops.c ${PROJECT_SOURCE_DIR}/src/compile/front/tceops.c)
set_target_properties(write_tceops PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(write_tceops PRIVATE tta_machine)
add_custom_command(OUTPUT ${TTA_LIBRARY_DIR}/include/tceops.h
    COMMAND write_tceops ${TTA_LIBRARY_DIR}/include/tceops.h DEPENDS write_tceops VERBATIM)
add_custom_target(tta_tceops ALL DEPENDS ${TTA_LIBRARY_DIR}/include/tceops.h)
add_dependencies(tta_compile tta_tceops tta_runtime)
