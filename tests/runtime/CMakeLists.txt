function(emulation_test name source)
    tta_unit_test(${name} SOURCES ${source} USES tta_support m)
    target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
    target_compile_definitions(test_${name} PRIVATE ${ARGN})
    target_compile_options(test_${name} PRIVATE -ffp-contract=off -Wno-unused-parameter)
endfunction()

foreach(word 32 64)
    emulation_test(runtime_integers_${word} test_integers.c WORD_BITS=${word})
    emulation_test(runtime_single_${word} test_floats.c WORD_BITS=${word} FLOAT_BITS=32)
    emulation_test(runtime_double_${word} test_floats.c WORD_BITS=${word} FLOAT_BITS=64)
endforeach()

emulation_test(runtime_formats test_formats.c)
emulation_test(runtime_heap test_heap.c)

tta_script_test(runtime_library test_library.py)
tta_script_test(runtime_rust test_rust.py)
