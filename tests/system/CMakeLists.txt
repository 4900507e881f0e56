tta_unit_test(api_cores SOURCES test_cores.c USES tta_api Threads::Threads)
target_include_directories(test_api_cores PRIVATE ${PROJECT_SOURCE_DIR}/src/api)
tta_script_test(system_examples test_examples.py)
