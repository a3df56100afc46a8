# Zig's Clang, which has the headers of macOS's C library and of libc++, but not zlib or iconv to
# link. So this build only compiles. `make check-platforms` installs Zig.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
get_filename_component(tools ${CMAKE_CURRENT_LIST_DIR}/../../build-platforms/tools ABSOLUTE)
file(GLOB zig ${tools}/lib/python*/site-packages/ziglang/zig)
set(CMAKE_CXX_COMPILER ${zig} c++ -target aarch64-macos.13.3)
# Unoptimised, Zig would add a sanitizer.
set(CMAKE_CXX_FLAGS_INIT "-g0 -fno-sanitize=undefined")
set(CMAKE_INSTALL_NAME_TOOL false)
set(ZLIB_LIBRARY z)
file(COPY /usr/include/zconf.h /usr/include/zlib.h DESTINATION ${CMAKE_BINARY_DIR}/zlib)
set(ZLIB_INCLUDE_DIR ${CMAKE_BINARY_DIR}/zlib)
