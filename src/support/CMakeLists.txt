pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
tta_layer(support USES PkgConfig::JANSSON Threads::Threads m)
set_source_files_properties(installation.c PROPERTIES COMPILE_DEFINITIONS TTA_BUILD_FOLDER="${PROJECT_BINARY_DIR}")
set_source_files_properties(crash.c PROPERTIES COMPILE_DEFINITIONS TTA_VERSION="${PROJECT_VERSION}")
