#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace usher {

// The URL path of a resource or a collection on an API server, percent-decoded.
struct ApiPath {
  std::string group;
  std::string version;
  std::string ns;  // empty across namespaces, and for a Namespace object itself
  std::string plural;
  std::string name;         // empty for a collection
  std::string subresource;  // all that follows the name
  std::vector<std::pair<std::string, std::string>> query;

  // Reads "/api/v1/namespaces/shop/pods?labelSelector=a%3Db" and its kin. Gives nothing for any
  // other path, such as "/version", and for one with a "." or ".." step or an encoded slash.
  static std::optional<ApiPath> parse(std::string_view url_path);

  // The first query parameter of this name, or "".
  std::string_view parameter(std::string_view key) const;
};

}  // namespace usher
