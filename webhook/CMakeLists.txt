usher_layer(webhook USES engine/policy telemetry LINKS usher_beast)
