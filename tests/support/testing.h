#pragma once
#include <filesystem>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>

#include <catch2/catch.hpp>

#include "engine/value/diagnostic.h"
#include "engine/value/node.h"
#include "engine/value/value.h"

namespace usher {
std::ostream& operator<<(std::ostream& out, Value value);
std::ostream& operator<<(std::ostream& out, const Diagnostic& diagnostic);
}  // namespace usher

namespace usher::testing {

// One YAML or JSON document, as the file "test.yaml". It lives until the program ends.
Node node(std::string_view text);
Value yaml(std::string_view text);
Snippet snippet(std::string_view text);

// The value of a Result that must have one; fails the test with the diagnostic otherwise.
template <class T>
T must(Result<T> result) {
  if (!result) FAIL(to_string(result.error()));
  return *std::move(result);
}

// The located message of a Result that must have failed.
template <class T>
std::string error_of(const Result<T>& result) {
  REQUIRE_FALSE(result.has_value());
  return to_string(result.error());
}

std::string read_file(const std::filesystem::path& path);
std::filesystem::path source_dir();

// A file or folder of the public suites, under $USHER_SUITES or ../shared/suites. When it is absent
// this says that the test is skipped and returns nothing; with CI=true it fails the test.
std::optional<std::filesystem::path> suite(std::string_view name);

}  // namespace usher::testing
