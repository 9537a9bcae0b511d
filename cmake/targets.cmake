# usher_layer(FOLDER [USES folder...] [LINKS library...])
#
# Makes the sources under FOLDER, given from the project's root, one library: engine/value becomes
# usher_engine_value. It may include only the layers that it USES, directly or through them; any
# other project header fails the build.
function(usher_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS")
  string(REPLACE "/" "_" target "usher_${folder}")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/${folder}/*.cpp ${PROJECT_SOURCE_DIR}/${folder}/*.h)
  add_library(${target} STATIC ${sources})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX OPTIMIZE_DEPENDENCIES ON)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PUBLIC ${arg_LINKS})

  set(visible ${folder})
  foreach(used IN LISTS arg_USES)
    string(REPLACE "/" "_" used_target "usher_${used}")
    target_link_libraries(${target} PUBLIC ${used_target})
    get_target_property(inherited ${used_target} USHER_VISIBLE)
    list(APPEND visible ${inherited})
  endforeach()
  list(REMOVE_DUPLICATES visible)
  set_target_properties(${target} PROPERTIES USHER_VISIBLE "${visible}")

  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/${target}.includes)
  add_custom_command(OUTPUT ${stamp}
    COMMAND ${CMAKE_COMMAND} "-DSOURCES=${sources}" "-DVISIBLE=${visible}"
            -P ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS ${sources} COMMENT "Checking the includes of ${folder}" VERBATIM)
  target_sources(${target} PRIVATE ${stamp})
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
