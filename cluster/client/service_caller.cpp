#include "cluster/client/service_caller.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/value/text.h"

namespace usher::cluster {
namespace {

constexpr std::size_t kMostClients = 32;

}  // namespace

bool host_is_listed(std::string_view entry, const Url& url) {
  const std::string listed = to_lower(entry);
  const std::string authority = url.authority();
  const auto fits = [&](std::string_view name) {
    return listed.starts_with("*.") ? name.ends_with(std::string_view(listed).substr(1))
                                    : name == listed;
  };
  return fits(authority) || fits(std::string_view(authority).substr(0, authority.rfind(':')));
}

Result<std::string> ServiceCaller::call(const ApiCall& call, Clock::time_point deadline,
                                        const std::stop_token& stop) {
  const Result<Url> url = Url::parse(call.service_url);
  if (!url) return fail("the service's url is " + url.error().message);
  if (std::ranges::none_of(options_.service_hosts,
                           [&](const std::string& entry) { return host_is_listed(entry, *url); })) {
    return fail(fmt::format("{} is not among the hosts that the operator lets policies call",
                            url->authority()));
  }
  HttpRequest request{.method = call.method,
                      .target = url->target.empty() ? "/" : url->target,
                      .headers = call.headers,
                      .body = call.body,
                      .deadline = deadline,
                      .stop = stop,
                      .reply_limit = options_.reply_limit};
  const auto is_type = [](const auto& header) { return to_lower(header.first) == "content-type"; };
  if (!call.body.empty() && std::ranges::none_of(call.headers, is_type)) {
    request.headers.emplace_back("Content-Type", "application/json");
  }
  USHER_TRY(const auto client, client_for(*url, call.ca_bundle));
  USHER_TRY(HttpReply reply, client->send(request));
  if (reply.code / 100 == 2) return std::move(reply.body);
  if (reply.code / 100 == 3) {
    return fail(fmt::format("HTTP {}: a redirect is not followed", reply.code));
  }
  return tl::make_unexpected(ApiError::from_reply(reply.code, reply.body).diagnostic());
}

Result<std::shared_ptr<HttpClient>> ServiceCaller::client_for(const Url& url,
                                                              const std::string& authorities) {
  const std::string key = fmt::format("{} {} {}", url.tls, url.authority(), authorities);
  const std::lock_guard lock(mutex_);
  if (const auto known = clients_.find(key); known != clients_.end()) return known->second;
  USHER_TRY(auto client, HttpClient::open({.url = url, .authorities = authorities}));
  if (clients_.size() >= kMostClients) clients_.clear();
  return clients_[key] = std::move(client);
}

}  // namespace usher::cluster
