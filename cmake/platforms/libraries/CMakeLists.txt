# Builds the libraries that read files, as static ones, for a package that needs nothing else.
# SOURCES is what `fetch.sh sources` gave. A build takes the result as GROWMLP_LIBRARIES.
# zlib is left to the toolchain, since each has it.
cmake_minimum_required(VERSION 3.25)
project(growmlp_libraries LANGUAGES C)
include(ExternalProject)

set(ZLIB_USE_STATIC_LIBS ${WIN32})
find_package(ZLIB REQUIRED)
get_filename_component(SOURCES ${SOURCES} ABSOLUTE BASE_DIR ${PROJECT_SOURCE_DIR}/../../..)
set(CMAKE_BUILD_TYPE Release)
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG -w")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(prefix ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${prefix}/lib)

function(add_plain_library name)
  list(TRANSFORM ARGN PREPEND ${SOURCES}/)
  file(GLOB files ${ARGN})
  add_library(${name} STATIC ${files})
endfunction()
add_plain_library(bz2 bzip2/blocksort.c bzip2/bzlib.c bzip2/*compress.c bzip2/*table.c bzip2/huffman.c)
add_plain_library(lz4 lz4/lib/*.c)
add_plain_library(utf8proc utf8proc/utf8proc.c)
add_plain_library(zstd libzstd/lib/common/*.c libzstd/lib/*compress/*.c)
target_compile_definitions(utf8proc PRIVATE UTF8PROC_STATIC)
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM)
file(COPY ${SOURCES}/bzip2/bzlib.h ${SOURCES}/cli11/include/CLI ${SOURCES}/libzstd/lib/zstd.h
  ${SOURCES}/lz4/lib/lz4.h ${SOURCES}/lz4/lib/lz4hc.h ${SOURCES}/utf8proc/utf8proc.h
  ${SOURCES}/libarchive/libarchive/archive.h ${SOURCES}/libarchive/libarchive/archive_entry.h
  DESTINATION ${prefix}/include)

function(add_cmake_library name folder)
  ExternalProject_Add(${name} SOURCE_DIR ${SOURCES}/${folder} LOG_CONFIGURE ON LOG_BUILD ON
    LOG_INSTALL ON LOG_OUTPUT_ON_FAILURE ON
    CMAKE_ARGS -DCMAKE_TOOLCHAIN_FILE=${CMAKE_TOOLCHAIN_FILE} -DCMAKE_BUILD_TYPE=Release
      -DCMAKE_POLICY_VERSION_MINIMUM=3.5 -DCMAKE_POSITION_INDEPENDENT_CODE=ON
      -DCMAKE_C_FLAGS_RELEASE=${CMAKE_C_FLAGS_RELEASE} -DCMAKE_INSTALL_PREFIX=${prefix}
      -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_SHARED_LIBS=OFF ${ARGN})
endfunction()
function(switched_off result start)
  list(TRANSFORM ARGN REPLACE .+ "-D${start}\\0=OFF" OUTPUT_VARIABLE ${result})
  return(PROPAGATE ${result})
endfunction()

switched_off(unwanted EXPAT_ BUILD_DOCS BUILD_EXAMPLES BUILD_TESTS BUILD_TOOLS DTD SHARED_LIBS)
# Debian's patches need XML_DTD to be 1, and Expat's CMake would define it as nothing.
# glibc has had arc4random only since 2.36, and a wheel runs on older ones.
add_cmake_library(expat expat/expat ${unwanted} -DCMAKE_C_FLAGS=-DXML_DTD=1
  -DHAVE_ARC4RANDOM_BUF=0 -DHAVE_ARC4RANDOM=0)
# Without getopt_long, it leaves out its programs.
add_cmake_library(lzma xz-utils -DBUILD_TESTING=OFF -DHAVE_GETOPT_LONG=0)

switched_off(unwanted ENABLE_ ACL CAT CNG CPIO EXPAT ICONV LIBB2 LIBXML2 OPENSSL PCREPOSIX TAR TEST WERROR XATTR)
foreach(folder BZIP2 LIBLZMA LZ4 ZSTD)
  list(APPEND found -D${folder}_INCLUDE_DIR=${prefix}/include)
endforeach()
add_cmake_library(archive libarchive ${unwanted} ${found} -DCMAKE_C_FLAGS=-DLZMA_API_STATIC
  # It would run a program to learn how zlib is called, and the usual way is right.
  -DZLIB_LIBRARY=${ZLIB_LIBRARIES} -DCMAKE_CROSSCOMPILING_EMULATOR=false
  -DBZIP2_LIBRARY_RELEASE=${prefix}/lib/libbz2.a -DLIBLZMA_LIBRARY=${prefix}/lib/liblzma.a
  -DLZ4_LIBRARY=${prefix}/lib/liblz4.a -DZSTD_LIBRARY=${prefix}/lib/libzstd.a
  # Its own installation would build a shared library too.
  BUILD_COMMAND ${CMAKE_COMMAND} --build . --target archive_static
  INSTALL_COMMAND ${CMAKE_COMMAND} -E copy libarchive/libarchive$<$<BOOL:${WIN32}>:_static>.a
    ${prefix}/lib/libarchive.a)
add_dependencies(archive bz2 lz4 lzma zstd)

file(GLOB notices ${SOURCES}/*/debian/copyright)
foreach(notice IN LISTS notices)
  string(REGEX REPLACE ".*/([^/]+)/debian/copyright" "\\1" package ${notice})
  configure_file(${notice} ${prefix}/licenses/${package}.txt COPYONLY)
endforeach()
