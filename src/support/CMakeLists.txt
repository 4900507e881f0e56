tta_layer(support USES Threads::Threads m)
set_source_files_properties(installation.c PROPERTIES COMPILE_DEFINITIONS TTA_BUILD_FOLDER="${PROJECT_BINARY_DIR}")
