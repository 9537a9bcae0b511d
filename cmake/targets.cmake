# usher_precompile(TARGET HEADER [option...])
#
# Makes a target whose precompiled header others reuse, if they are compiled with the same options.
function(usher_precompile target header)
  file(CONFIGURE OUTPUT ${target}.cpp CONTENT "")
  add_library(${target} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
  target_compile_options(${target} PRIVATE ${ARGN})
  target_link_libraries(${target} PRIVATE fmt::fmt)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/${header})
endfunction()
set(USHER_FOR_SIZE $<$<CONFIG:Release>:-Oz>)
usher_precompile(usher_precompiled precompiled.h)
usher_precompile(usher_precompiled_engine precompiled_engine.h ${USHER_FOR_SIZE})

function(usher_library target hot)
  add_library(${target} STATIC)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX OPTIMIZE_DEPENDENCIES ON)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  if(hot)
    set_property(GLOBAL APPEND PROPERTY USHER_HOT_OBJECTS $<TARGET_OBJECTS:${target}>)
    target_precompile_headers(${target} REUSE_FROM usher_precompiled)
  else()
    target_compile_options(${target} PRIVATE ${USHER_FOR_SIZE})
    target_precompile_headers(${target} REUSE_FROM usher_precompiled_engine)
  endif()
endfunction()

# usher_layer(FOLDER [HOT] [FLAT] [PART_OF folder] [USES folder...] [SEES folder...] [LINKS library...])
#
# Makes the sources under FOLDER, given from the project's root, one library: engine/value becomes
# usher_engine_value. With FLAT, its subfolders are not part of it. It may include only the layers
# that it USES, directly or through them, and those that it SEES, which its own users may not. Any
# other project header fails the build. A HOT layer, which each review passes through, is optimised
# for speed. The others are optimised for size, which takes far less time. Layers that
# are PART_OF one folder share its library, and so the time for the templates that they all use.
function(usher_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HOT;FLAT" "PART_OF" "USES;SEES;LINKS")
  string(REPLACE "/" "_" layer "usher_${folder}")
  set(target ${layer})
  if(arg_PART_OF)
    string(REPLACE "/" "_" target "usher_${arg_PART_OF}")
    add_library(${layer} INTERFACE)
    target_link_libraries(${layer} INTERFACE ${target})
  endif()
  set(glob GLOB_RECURSE)
  set(visible "${folder}/.*")
  if(arg_FLAT)
    set(glob GLOB)
    set(visible "${folder}/[^/]*")
  endif()
  file(${glob} sources CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/${folder}/*.cpp ${PROJECT_SOURCE_DIR}/${folder}/*.h)
  if(NOT TARGET ${target})
    usher_library(${target} ${arg_HOT})
  endif()
  target_sources(${target} PRIVATE ${sources})
  target_link_libraries(${target} PUBLIC ${arg_LINKS})

  foreach(relation USES SEES)
    foreach(used IN LISTS arg_${relation})
      string(REPLACE "/" "_" used_target "usher_${used}")
      if(NOT arg_PART_OF OR NOT used MATCHES "^${arg_PART_OF}/")
        target_link_libraries(${target} PUBLIC ${used_target})
      endif()
      get_target_property(inherited ${used_target} USHER_VISIBLE)
      list(APPEND visible ${inherited})
    endforeach()
    list(REMOVE_DUPLICATES visible)
    if(relation STREQUAL USES)
      set_target_properties(${layer} PROPERTIES USHER_VISIBLE "${visible}")
    endif()
  endforeach()

  string(REGEX MATCH "^(engine/(formats|lint|convert)|tests)" knows_formats ${folder})
  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/${layer}.includes)
  add_custom_command(OUTPUT ${stamp}
    COMMAND ${CMAKE_COMMAND} "-DSOURCES=${sources}" "-DVISIBLE=${visible}"
            -DKNOWS_FORMATS=${knows_formats} -P ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS ${sources} COMMENT "Checking the includes of ${folder}" VERBATIM)
  add_custom_target(${layer}_includes DEPENDS ${stamp})
  add_dependencies(${target} ${layer}_includes)
endfunction()

# usher_embed(TARGET FILE)
#
# Lets TARGET write `#include "embedded/FILE.inc"` for the text of FILE as a string literal.
function(usher_embed target path)
  file(READ ${PROJECT_SOURCE_DIR}/${path} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/embedded/${path}.inc
    CONTENT "R\"usher(@text@)usher\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path})
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()
