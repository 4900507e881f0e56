pkg_check_modules(LIBXML2 REQUIRED IMPORTED_TARGET GLOBAL libxml-2.0)
tta_layer(machine USES tta_support PkgConfig::LIBXML2 ${CMAKE_DL_LIBS})
