add_library(tta_jit STATIC jit.cpp)
target_include_directories(tta_jit PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tta_jit PUBLIC tta_llvm)
