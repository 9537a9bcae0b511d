usher_layer(cluster/client USES engine/lookup telemetry LINKS usher_beast)

# Each folder under controllers/ is a layer. They meet only in cli/, and share nothing but the client.
file(GLOB controllers CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${PROJECT_SOURCE_DIR} controllers/*)
add_library(usher_cluster INTERFACE)
target_link_libraries(usher_cluster INTERFACE usher_cluster_client)
foreach(controller IN LISTS controllers)
  usher_layer(${controller} USES cluster/client engine/policy LINKS nlohmann_json::nlohmann_json)
  string(REPLACE "/" "_" controller_target "usher_${controller}")
  target_link_libraries(usher_cluster INTERFACE ${controller_target})
endforeach()
