usher_layer(telemetry USES engine/value LINKS spdlog::spdlog Threads::Threads)
