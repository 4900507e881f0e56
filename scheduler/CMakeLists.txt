tta_layer(scheduler USES tta_cfg tta_program m)

# Most of a compile is spent here, in small functions. Under -fPIC alone, GCC inlines none that a header declares.
if(NOT TTA_SANITIZE)
    target_compile_options(tta_scheduler PRIVATE -fno-semantic-interposition $<$<CONFIG:Release>:-O3>)
endif()
