#include "webhook/review_reader.h"

#include <random>

#include <fmt/core.h>

#include "engine/value/json.h"
#include "tests/support/testing.h"

namespace usher::webhook {
namespace {

std::string review_of(std::string_view object, std::string_view old_object) {
  return fmt::format(
      R"({{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{{"uid":"u",)"
      R"("kind":{{"version":"v1","kind":"Pod"}},"operation":"UPDATE","object":{},"oldObject":{}}}}})",
      object, old_object);
}

TEST_CASE("skimming leaves out only the two objects' managedFields") {
  const std::string object = R"({"metadata":{"managedFields":[{"manager":"m"}],"name":"n"}})";
  const std::string body = review_of(object, object);
  ReviewReader reader;
  Arena arena;
  const Result<kube::Request> request = reader.skim(body, arena);
  REQUIRE(request);
  CHECK(to_json(request->object) == R"({"metadata":{"managedFields":null,"name":"n"}})");
  CHECK(request->old_object == request->object);
}

TEST_CASE("a skimmed review, once completed, is the review that was sent") {
  const std::vector<std::string_view> lists{R"([])",
                                            R"(null)",
                                            R"([{"manager":"m"}])",
                                            R"([{"manager":"]"}])",
                                            R"([{"manager":"}]},"},{"manager":"]}"}])",
                                            R"([{"fieldsV1":{"k:[\"a\"]":{}}}])",
                                            R"([{"manager":"],\"spec\":{\"a\":\""}])",
                                            R"([[1],[2]])",
                                            R"([{"managedFields":[1]}])",
                                            R"( [1])"};
  std::mt19937 chance(GENERATE(1U, 2U));
  const auto member = [&](std::string_view key) {
    return chance() % 3 == 0 ? std::string(R"("a":"\"managedFields\":[1]")")
                             : fmt::format(R"("{}":{})", key, lists[chance() % lists.size()]);
  };
  const auto object = [&] {
    return fmt::format(R"({{"metadata":{{{},"name":"n"}},"spec":{{{}}}}})", member("managedFields"),
                       member(chance() % 4 == 0 ? "managedFields" : "other"));
  };
  ReviewReader reader;
  for (int round = 0; round < 2000; ++round) {
    const std::string body = review_of(object(), round % 2 == 0 ? object() : "null");
    CAPTURE(body);
    Arena arena;
    const Value sent = (*parse_json(body, arena))["request"];
    const Result<kube::Request> skimmed = reader.skim(body, arena);
    REQUIRE(skimmed);
    REQUIRE(skimmed->object["spec"] == sent["object"]["spec"]);
    const Result<kube::Request> whole = reader.complete(*skimmed, arena);
    REQUIRE(whole);
    REQUIRE(to_json(whole->admission) == to_json(sent));
  }
}

}  // namespace
}  // namespace usher::webhook
