cmake_minimum_required(VERSION 3.25)
project(usher VERSION 0.1.0 LANGUAGES CXX)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(engine)
foreach(layer telemetry webhook cluster cli benchmarks)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${layer}/CMakeLists.txt)
    add_subdirectory(${layer})
  endif()
endforeach()

include(cmake/install.cmake)

enable_testing()
add_subdirectory(tests)
