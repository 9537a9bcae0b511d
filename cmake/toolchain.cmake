# The compiler, its flags, and the tools that speed a build up.

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR
    "g++ ${CMAKE_CXX_COMPILER_VERSION} compiles coroutines, then destroys their temporaries wrongly "
    "at run time. Use clang 19: run `make build`, or `cmake --preset release`.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Without NDEBUG: an assertion states an invariant, and holds in production too.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -fstack-protector-strong -pthread)

# A library compiles as one file, so that the templates its sources share are built once. Two sources
# of one library therefore cannot use one name, even in unnamed namespaces.
option(CMAKE_UNITY_BUILD "Compile the sources of a layer together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options("SHELL:-Xclang -fno-pch-timestamp")

set(USHER_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize lists them")
if(USHER_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only")
  add_compile_options(-fsanitize=${USHER_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${USHER_SANITIZE})
endif()
# One build serves both the tests under AddressSanitizer and the fuzzers.
if(USHER_SANITIZE MATCHES "address")
  set(USHER_FUZZ ON)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

option(USHER_STATIC "Link one static file from CMAKE_SYSROOT, as scripts/make-release does" OFF)

# The base directory makes paths relative, so that every clone shares one cache. A release goes
# without: it would differ by the way from its build folder to the sysroot.
find_program(USHER_CCACHE ccache)
if(USHER_CCACHE)
  if(NOT USHER_STATIC)
    set(base ${PROJECT_SOURCE_DIR})
  endif()
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${base}
    CCACHE_SLOPPINESS=pch_defines,time_macros ${USHER_CCACHE})
endif()
find_program(USHER_MOLD mold)
if(USHER_MOLD AND NOT USHER_STATIC)
  add_link_options(-fuse-ld=mold)
endif()
