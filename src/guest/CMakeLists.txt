pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
tta_layer(guest USES tta_support tta_llvm PkgConfig::LIBELF)
