pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
tta_layer(explore USES tta_suite PkgConfig::SQLITE m)
target_compile_definitions(tta_explore PRIVATE TTA_VERSION="${PROJECT_VERSION}")
