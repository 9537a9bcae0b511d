#pragma once
#include <string_view>

// The forms that Kubernetes demands of names and labels.
namespace usher::kube {

// As RFC 1123 has them, in lower case.
bool is_dns_label(std::string_view text);
bool is_dns_subdomain(std::string_view text);

// A name, after any subdomain and a slash. Kubernetes also calls this a qualified name.
bool is_label_key(std::string_view text);
bool is_label_value(std::string_view text);

}  // namespace usher::kube
