#include "webhook/review_reader.h"

#include <algorithm>

#include "engine/value/build.h"
#include "engine/value/json.h"

namespace usher::webhook {
namespace {

// A reader keeps a copy of what it skims.
constexpr std::size_t kLargestSkimmed = std::size_t{64} << 10;
constexpr std::string_view kManagedKey = R"("managedFields":)";

Result<kube::Request> request_in(Value review) {
  if (review["apiVersion"].as_string() != "admission.k8s.io/v1" ||
      review["kind"].as_string() != "AdmissionReview") {
    return fail("the body is not an admission.k8s.io/v1 AdmissionReview");
  }
  if (review["request"]["uid"].as_string().empty()) return fail("request.uid is missing");
  return kube::Request::from_admission(review["request"]);
}

// It goes by the key's capital, which is rare.
std::size_t after_managed_key(std::string_view body) {
  constexpr std::size_t kCapital = kManagedKey.find('F');
  for (std::size_t at = kCapital; (at = body.find('F', at)) != std::string_view::npos; ++at) {
    if (body.substr(at - kCapital).starts_with(kManagedKey))
      return at - kCapital + kManagedKey.size();
  }
  return std::string_view::npos;
}

bool has_gap(const Member& of_request) {
  return (of_request.key == "object" || of_request.key == "oldObject") &&
         of_request.value["metadata"].find("managedFields") != nullptr;
}

}  // namespace

Result<kube::Request> ReviewReader::read(std::string_view body, Arena& arena) {
  left_out_.clear();
  return parse_json(body, arena).and_then(request_in);
}

// It takes the first "]" for the end of the list. If that is inside a string or ends an inner list,
// what is left has a quote or a bracket too many, and is no JSON.
bool ReviewReader::cut(std::string_view body) {
  rest_.clear();
  left_out_.clear();
  for (std::size_t start = 0; (start = after_managed_key(body)) != std::string_view::npos;) {
    const std::size_t end = body.find(']', start);
    if (end == std::string_view::npos || body[start] != '[') return false;
    rest_.append(body.substr(0, start)).append("null");
    left_out_.push_back(body.substr(start, end + 1 - start));
    body.remove_prefix(end + 1);
  }
  if (!left_out_.empty()) rest_.append(body);
  return !left_out_.empty();
}

Result<kube::Request> ReviewReader::skim(std::string_view body, Arena& arena) {
  if (body.size() <= kLargestSkimmed && cut(body)) {
    const Value review = parse_json(rest_, arena).value_or(Value());
    if (std::ranges::count_if(review["request"].members(), has_gap) == std::ssize(left_out_))
      return request_in(review);
  }
  return read(body, arena);
}

Result<kube::Request> ReviewReader::complete(const kube::Request& skimmed, Arena& arena) const {
  if (left_out_.empty()) return skimmed;
  Value request = skimmed.admission;
  auto text = left_out_.begin();
  for (const Member& member : skimmed.admission.members()) {
    if (!has_gap(member)) continue;
    USHER_TRY(const Value list, parse_json(*text++, arena));
    request = with_path(request, {member.key, "metadata", "managedFields"}, list, arena);
  }
  return kube::Request::from_admission(request);
}

}  // namespace usher::webhook
