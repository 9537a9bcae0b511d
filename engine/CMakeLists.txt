# Each folder uses only those above it. None opens a socket or a file, or reads a clock.
usher_layer(engine/value HOT LINKS fmt::fmt simdjson::simdjson PkgConfig::yaml
  PkgConfig::yaml_cpp PkgConfig::utf8proc)
usher_layer(engine/kube HOT USES engine/value LINKS ${USHER_RE2})
usher_embed(usher_engine_kube engine/kube/builtin_kinds.txt)
usher_layer(engine/lookup HOT USES engine/kube)
usher_layer(engine/builtins HOT USES engine/lookup LINKS OpenSSL::Crypto ZLIB::ZLIB)
usher_embed(usher_engine_builtins engine/builtins/time_zones.txt)
usher_layer(engine/jmespath HOT USES engine/builtins)
usher_layer(engine/cel HOT USES engine/builtins engine/lookup)
usher_layer(engine/rego HOT USES engine/builtins engine/lookup)
usher_layer(engine/images USES engine/builtins)
usher_layer(engine/model HOT USES engine/jmespath engine/images)
# Only formats/all.h, and what takes a policy apart, see inside a format.
usher_layer(engine/formats/cel USES engine/model engine/cel)
usher_embed(usher_engine_formats_cel schemas/shapes/policy.yaml)
usher_layer(engine/formats/classic HOT USES engine/model SEES engine/formats/cel)
usher_layer(engine/formats/gatekeeper USES engine/model SEES engine/formats/cel engine/rego)
usher_embed(usher_engine_formats_gatekeeper schemas/shapes/gatekeeper.yaml)
usher_layer(engine/formats HOT FLAT USES engine/model
  SEES engine/formats/cel engine/formats/classic engine/formats/gatekeeper)
usher_layer(engine/run HOT USES engine/formats)
usher_layer(engine/report USES engine/run)
usher_layer(engine/lint USES engine/run
  SEES engine/formats/cel engine/formats/classic engine/formats/gatekeeper)
usher_layer(engine/convert USES engine/run SEES engine/formats/cel engine/formats/classic)
