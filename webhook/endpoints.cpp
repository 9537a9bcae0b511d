#include "webhook/endpoints.h"

#include "telemetry/metrics.h"

namespace usher::webhook {
namespace {

HttpResponse still_loading() { return {.status = 503, .body = "usher is still loading\n"}; }

}  // namespace

void Endpoints::handle(std::shared_ptr<Exchange> exchange) {
  const HttpRequest& request = exchange->request();
  const std::optional<Route> route = Route::parse(request.target);
  if (!route) return exchange->respond(answer_other(request));
  if (request.method != "POST") {
    return exchange->respond({.status = 405, .body = "POST an AdmissionReview here\n"});
  }
  std::shared_ptr<const Snapshot> snapshot = reviewer_.hooks.snapshot();
  if (!snapshot) return exchange->respond(still_loading());
  review(reviewer_, *route, std::move(snapshot), std::move(exchange));
}

HttpResponse Endpoints::answer_other(const HttpRequest& request) const {
  const std::string path = request.target.substr(0, request.target.find('?'));
  if (path != "/healthz" && path != "/readyz" && path != "/metrics") {
    return {.status = 404,
            .body = "usher serves /validate, /mutate, /healthz, /readyz and /metrics\n"};
  }
  if (request.method != "GET" && request.method != "HEAD") {
    return {.status = 405, .body = "use GET\n"};
  }
  if (path == "/metrics") {
    return {.body = metrics::render(), .content_type = "text/plain; version=0.0.4; charset=utf-8"};
  }
  if (path == "/readyz") {
    if (stopping_) return {.status = 503, .body = "usher is shutting down\n"};
    if (!reviewer_.hooks.snapshot()) return still_loading();
  }
  return {.body = "ok\n"};
}

}  // namespace usher::webhook
