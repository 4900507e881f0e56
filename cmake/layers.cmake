# tta_layer(NAME [USES library...]) makes the static library tta_NAME from the C files in and below the current
# folder. A layer links only what it names, so a call to a higher layer fails in that layer's unit tests.
function(tta_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    add_library(tta_${name} STATIC ${sources})
    target_include_directories(tta_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
    target_link_libraries(tta_${name} PUBLIC ${layer_USES})
endfunction()

# tta_embed(TARGET ARRAY FOLDER) puts the folder's files into the target, as `const EmbeddedFile ARRAY[]`.
function(tta_embed target array folder)
    file(GLOB paths CONFIGURE_DEPENDS ${folder}/*)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
    set(rows "")
    foreach(path ${paths})
        cmake_path(GET path FILENAME name)
        file(READ ${path} digits HEX)
        string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${digits})
        string(APPEND rows "{\"${name}\", \"${bytes}\"},\n")
    endforeach()
    file(CONFIGURE OUTPUT ${array}.c @ONLY CONTENT
        "#include \"support/embedded.h\"\nconst EmbeddedFile @array@[] = {\n@rows@{0}};\n")
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${array}.c)
endfunction()
