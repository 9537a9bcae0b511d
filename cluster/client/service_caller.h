#pragma once
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "cluster/client/http.h"
#include "cluster/client/live_lookup.h"

namespace usher::cluster {

// Whether one entry of LookupOptions::service_hosts covers `url`.
bool host_is_listed(std::string_view entry, const Url& url);

// Makes the calls that policies address to a service. It has no way to our credentials. Any thread
// may use it.
class ServiceCaller {
 public:
  // `options` must outlive this.
  explicit ServiceCaller(const LookupOptions& options) : options_(options) {}

  // The body of a 2xx reply.
  [[nodiscard]] Result<std::string> call(const ApiCall& call, Clock::time_point deadline,
                                         const std::stop_token& stop);

 private:
  Result<std::shared_ptr<HttpClient>> client_for(const Url& url, const std::string& authorities);

  const LookupOptions& options_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<HttpClient>> clients_;
};

}  // namespace usher::cluster
