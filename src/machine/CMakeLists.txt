tta_layer(machine USES tta_support PkgConfig::LIBXML2 ${CMAKE_DL_LIBS})

# Plug-ins are built where the simulator runs, so their headers travel inside the library.
tta_embed(tta_machine plugin_headers osal/include)
set_source_files_properties(osal/plugin.c PROPERTIES COMPILE_DEFINITIONS TTA_HOST_CLANG="${TTA_CLANG}")
