pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET msgpack-c msgpack)
pkg_check_modules(LIBMD REQUIRED IMPORTED_TARGET libmd)
tta_layer(guest USES tta_support tta_llvm_ir PkgConfig::LIBELF PkgConfig::LIBMD PkgConfig::MSGPACK)
