pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET msgpack-c msgpack)
tta_layer(guest USES tta_support tta_llvm PkgConfig::LIBELF PkgConfig::MSGPACK)
