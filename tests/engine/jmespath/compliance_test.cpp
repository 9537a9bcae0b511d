#include <map>

#include "engine/jmespath/query.h"
#include "engine/value/json.h"
#include "tests/support/testing.h"

namespace usher::jmespath {
namespace {

// The cases in which Kyverno 1.17.1 leaves the standard, with the answer that both it and usher
// give.
const std::map<std::string_view, std::string_view> kDialect = {
    {R"('\\')", "error"},  // the second backslash escapes the quote
    {"sum(`[]`)", "error"},
};

TEST_CASE("the JMESPath compliance suite") {
  const auto folder = testing::suite("jmespath");
  if (!folder) return;
  int cases = 0;
  for (const auto& file : std::filesystem::directory_iterator(*folder)) {
    Arena arena;
    Ambient ambient;
    for (const Value group : testing::must(parse_json(testing::read_file(file), arena)).items()) {
      for (const Value row : group["cases"].items()) {
        ++cases;
        const std::string_view text = row["expression"].as_string();
        CAPTURE(file.path().filename(), text);
        const auto query = Query::compile(testing::snippet(text));
        const Result<Value> got = query ? query->evaluate(group["given"], arena, ambient)
                                        : tl::make_unexpected(query.error());
        if (const auto listed = kDialect.find(text); listed != kDialect.end()) {
          CHECK((got ? to_json(*got) : "error") == listed->second);
        } else if (row.find("error") != nullptr) {
          CHECK_FALSE(got.has_value());
          if (query && !got) CHECK(got.error().cause == Cause::kOther);
        } else if (got) {
          CHECK(*got == row["result"]);
        } else {
          // The one difference that is a rule: a missing key at the end of a path is an error.
          CAPTURE(got.error().message);
          CHECK((got.error().cause == Cause::kNotFound && row["result"].is_null()));
        }
      }
    }
  }
  CHECK(cases > 800);
}

}  // namespace
}  // namespace usher::jmespath
