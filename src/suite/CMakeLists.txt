tta_layer(suite USES tta_compile tta_sim)
target_compile_definitions(tta_suite PRIVATE TTA_VERSION="${PROJECT_VERSION}")
