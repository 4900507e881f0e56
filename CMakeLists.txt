cmake_minimum_required(VERSION 3.25)
project(ttacc VERSION 0.1.1 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Assertions stay on in every build: a wrong program costs more than a check does.
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(TTA_WERROR "Treat warnings as errors" OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${TTA_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)

# Not the C++, whose containers are shared with a libLLVM that is built without the sanitizers.
option(TTA_SANITIZE "Build the C code with AddressSanitizer and UBSan" OFF)
if(TTA_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    add_compile_options("$<$<COMPILE_LANGUAGE:C>:${sanitizers};-Og;-g1;-w>")
    add_link_options(${sanitizers})
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/layers.cmake)
include(cmake/llvm.cmake)
enable_testing()

foreach(folder src/support src/machine src/program src/rtl src/cfg scheduler shim shim/jit runtime src/llvm_ir src/guest src/compile src/sim
        src/suite src/explore src/report src/api src/tools tests)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
        add_subdirectory(${folder})
    endif()
endforeach()
include(cmake/install.cmake)
