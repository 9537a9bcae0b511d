// kyverno-test.yaml files, rewritten for the converted policies.
#pragma once

#include <string_view>

#include "engine/convert/converter.h"

namespace usher::cli {

// What a rewritten test starts with.
inline constexpr std::string_view kConvertedTest = "# Converted from a test of classic policies.";

bool is_test_document(Value document);
// The files of policies and exceptions that a test names, from the working directory.
std::vector<std::string> inputs_of_test(const Node& test);

// The text of the test, for a file in `folder`. The converted files are in `output`.
[[nodiscard]] Result<std::string> convert_test(const Node& test,
                                               const convert::Converter& converter,
                                               const std::string& output,
                                               const std::string& folder);
[[nodiscard]] Result<std::vector<Node>> resources_of_test(const Node& test);

}  // namespace usher::cli
