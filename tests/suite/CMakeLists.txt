add_test(NAME suite COMMAND tta test --quiet tests/suite WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
