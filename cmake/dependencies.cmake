# Third-party libraries. scripts/packages.txt names the Debian package of each.

find_package(Threads REQUIRED)
if(USHER_STATIC)
  include(${CMAKE_CURRENT_LIST_DIR}/static.cmake)
else()
  find_package(OpenSSL 3 REQUIRED)
  find_package(ZLIB REQUIRED)
  find_package(Boost 1.81 REQUIRED)
  find_package(fmt REQUIRED)
  find_package(simdjson REQUIRED)
  find_package(spdlog REQUIRED)
  find_package(nlohmann_json REQUIRED)
  find_package(Catch2 2 REQUIRED)
  find_package(PkgConfig REQUIRED)
  # The shared library does not export the hooks by which a search is metered.
  find_library(USHER_RE2 libre2.a REQUIRED)
  pkg_check_modules(yaml REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1)
  pkg_check_modules(yaml_cpp REQUIRED IMPORTED_TARGET GLOBAL yaml-cpp>=0.7)
  pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
  pkg_check_modules(toml REQUIRED IMPORTED_TARGET GLOBAL tomlplusplus)
  find_path(USHER_EXPECTED_DIR tl/expected.hpp REQUIRED)
  find_path(USHER_CLI11_DIR CLI/CLI.hpp REQUIRED)
endif()

# Asio, compiled once for the server and the client. They use too little of Beast to do the same for it.
add_library(usher_asio STATIC ${CMAKE_CURRENT_LIST_DIR}/asio.cpp)
target_compile_definitions(usher_asio
  PUBLIC BOOST_ASIO_SEPARATE_COMPILATION)
target_link_libraries(usher_asio PUBLIC Boost::headers OpenSSL::SSL Threads::Threads)
