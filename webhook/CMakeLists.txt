usher_layer(webhook HOT USES engine/run telemetry LINKS usher_asio)
