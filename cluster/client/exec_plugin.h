#pragma once
#include <chrono>
#include <optional>
#include <stop_token>
#include <string>

#include "cluster/client/config.h"
#include "cluster/client/waiting.h"

namespace usher::cluster {

// What proves who we are: a token, a certificate with its key, or both.
struct Credential {
  std::string token;
  std::string certificate;
  std::string key;
  std::optional<std::chrono::system_clock::time_point> expires;
};

// Runs the plugin with no input and with our stderr, and kills it at `deadline` or `stop`.
[[nodiscard]] Result<Credential> run_plugin(const ExecPlugin& plugin, Clock::time_point deadline,
                                            const std::stop_token& stop);

}  // namespace usher::cluster
