# tta_layer(NAME [USES library...]) makes the static library tta_NAME from the C files in and below the current
# folder. A layer links only what it names, so a call to a higher layer fails in that layer's unit tests.
function(tta_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    add_library(tta_${name} STATIC ${sources})
    target_include_directories(tta_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
    target_link_libraries(tta_${name} PUBLIC ${layer_USES})
endfunction()
