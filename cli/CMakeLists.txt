usher_layer(cli USES
  engine/lint
  cluster/client
  webhook
  ${USHER_CONTROLLERS}
)
usher_embed(usher_cli schemas/shapes/cli.yaml)
foreach(shell bash zsh fish)
  usher_embed(usher_cli cli/completion/usher.${shell})
endforeach()
foreach(part body.html script.js style.css)
  usher_embed(usher_cli cli/audit/page/${part})
endforeach()
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS USHER_VERSION="${PROJECT_VERSION}")

# Everything but main() is a library, so that tests can link it.
get_target_property(sources usher_cli SOURCES)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
set_target_properties(usher_cli PROPERTIES SOURCES "${sources}")

add_executable(usher main.cpp)
target_link_libraries(usher PRIVATE usher_cli)
set_target_properties(usher PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
