# How CMake calls ttacc. An object file is bitcode, and all scheduling happens when a program is linked.
set(CMAKE_C_OUTPUT_EXTENSION .o)
set(CMAKE_EXECUTABLE_SUFFIX_C .tpef)
# Clang lists the channels through which it talks to ttacc among the dependencies. They are no files.
set(CMAKE_C_COMPILE_OBJECT "<CMAKE_C_COMPILER> -a \"${TTA_MACHINE}\" <DEFINES> <INCLUDES> <FLAGS> -c -o <OBJECT> <SOURCE>"
    "sed -i -e \"1s|^- ||\" -e \"s| /proc/self/fd/[0-9]*||\" <DEP_FILE>")
set(CMAKE_C_LINK_EXECUTABLE "<CMAKE_C_COMPILER> -a \"${TTA_MACHINE}\" <FLAGS> <LINK_FLAGS> -o <TARGET> <OBJECTS> <LINK_LIBRARIES>")
set(CMAKE_C_ARCHIVE_FINISH "")
set(CMAKE_DEPFILE_FLAGS_C "-Wp,-MD,<DEP_FILE> -Wp,-MT,<DEP_TARGET>")
set(CMAKE_C_DEPFILE_FORMAT gcc)
set(CMAKE_C_DEPENDS_USE_COMPILER TRUE)
set(CMAKE_C_FLAGS_DEBUG_INIT "-g -O0")
set(CMAKE_C_FLAGS_RELEASE_INIT "-O3 -DNDEBUG")
set(CMAKE_C_FLAGS_RELWITHDEBINFO_INIT "-g -O3 -DNDEBUG")
set(CMAKE_C_FLAGS_MINSIZEREL_INIT "-Os -DNDEBUG")
