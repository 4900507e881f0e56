add_library(tta_api SHARED ttacc.c core.c memory.c)
set_target_properties(tta_api PROPERTIES OUTPUT_NAME ttacc VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_definitions(tta_api PRIVATE TTA_VERSION="${PROJECT_VERSION}")
target_link_libraries(tta_api PRIVATE tta_suite)
target_link_options(tta_api PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
