pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
tta_layer(scheduler USES tta_cfg tta_program PkgConfig::JANSSON m)
