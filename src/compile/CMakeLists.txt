pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
tta_layer(compile USES tta_scheduler tta_guest tta_codegen tta_program PkgConfig::JANSSON)
target_compile_definitions(tta_compile PRIVATE TTA_CLANG="${TTA_CLANG}")
