#include "tests/support/testing.h"

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <mutex>
#include <sstream>
#include <vector>

#include "engine/value/json.h"
#include "engine/value/yaml.h"

namespace usher {

std::ostream& operator<<(std::ostream& out, Value value) { return out << to_json(value); }

std::ostream& operator<<(std::ostream& out, const Diagnostic& diagnostic) {
  return out << to_string(diagnostic);
}

namespace testing {

Node node(std::string_view text) {
  static std::mutex mutex;
  static std::vector<Node> kept;
  const auto documents = parse_yaml(text, "test.yaml");
  if (!documents) FAIL(to_string(documents.error()));
  if (documents->empty()) return {};
  const std::scoped_lock lock(mutex);
  return kept.emplace_back(documents->front());
}

Value yaml(std::string_view text) { return node(text).value(); }

Snippet snippet(std::string_view text) { return {std::string(text), {"test.yaml", 1, 1}}; }

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) FAIL("cannot read " << path);
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

std::filesystem::path source_dir() { return USHER_SOURCE_DIR; }

std::optional<std::filesystem::path> suite(std::string_view name) {
  const char* configured = std::getenv("USHER_SUITES");
  std::filesystem::path path =
      (configured != nullptr ? configured : source_dir() / "../shared/suites") / name;
  if (std::filesystem::exists(path)) return path;
  const char* ci = std::getenv("CI");
  if (ci != nullptr && std::string_view(ci) == "true") FAIL(path << " is missing, and CI=true");
  std::cerr << "SKIPPED: " << path << " is missing; set USHER_SUITES to run this test\n";
  return std::nullopt;
}

}  // namespace testing
}  // namespace usher
