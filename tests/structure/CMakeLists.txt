tta_unit_test(structure SOURCES test_structure.c USES tta_guest)
add_executable(time_structure time_structure.c)
set_target_properties(time_structure PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(time_structure PRIVATE tta_guest)
