add_executable(ppu_host_tool host_tool.c)
set_target_properties(ppu_host_tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(ppu_host_tool PRIVATE tta_guest)
