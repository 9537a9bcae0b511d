#pragma once
#include <string>
#include <string_view>

namespace usher::kube {

// The resource name that a kind has by the usual rules of English: "policies" for Policy.
std::string likely_plural(std::string_view kind);

}  // namespace usher::kube
