usher_layer(net USES engine/value LINKS usher_asio ${USHER_RE2})
