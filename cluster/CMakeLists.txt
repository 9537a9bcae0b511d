usher_layer(cluster/client USES engine/lookup net telemetry)
usher_layer(cluster/controllers/config PART_OF cluster/controllers USES cluster/client engine/run
  LINKS nlohmann_json::nlohmann_json)
foreach(controller certificates claims cleanup generator global_context registration)
  usher_layer(cluster/controllers/${controller} PART_OF cluster/controllers USES cluster/controllers/config)
endforeach()
usher_layer(cluster/controllers/policies PART_OF cluster/controllers USES cluster/controllers/registration)
usher_layer(cluster/controllers/reports PART_OF cluster/controllers
  USES cluster/controllers/config engine/report)

file(GLOB controllers CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${PROJECT_SOURCE_DIR} controllers/*)
set(USHER_CONTROLLERS ${controllers} PARENT_SCOPE)
