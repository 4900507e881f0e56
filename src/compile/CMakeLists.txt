tta_layer(compile USES tta_scheduler tta_guest tta_codegen tta_program)
target_compile_definitions(tta_compile PRIVATE TTA_CLANG="${TTA_CLANG}")
set_source_files_properties(command/options.c PROPERTIES COMPILE_DEFINITIONS TTA_VERSION="${PROJECT_VERSION}")
