file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tta ${sources})
target_compile_definitions(tta PRIVATE TTA_VERSION="${PROJECT_VERSION}")
target_link_libraries(tta PRIVATE tta_report)
