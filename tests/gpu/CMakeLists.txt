add_executable(gpu_host_tool host_tool.c)
set_target_properties(gpu_host_tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(gpu_host_tool PRIVATE tta_guest)
tta_script_test(maxwell_operations maxwell/test_operations.py)
