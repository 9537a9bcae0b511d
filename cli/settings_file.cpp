#include "cli/settings_file.h"

#include <fmt/core.h>

#include "cli/files.h"
#include "engine/value/shape.h"

namespace usher::cli {

Result<void> check_settings(const Node& document, std::string_view shape) {
  static const Shapes shapes(
#include "embedded/schemas/shapes/cli.yaml.inc"
  );
  return shapes.check(document, shape);
}

Result<std::vector<Node>> read_settings(const std::string& path, std::string_view shape) {
  USHER_TRY(auto documents, read_documents(path, {.refuse_repeated_keys = true}));
  if (documents.empty())
    return fail({path}, fmt::format("expected a {}, but found nothing", shape));
  for (const Node& document : documents) USHER_CHECK(check_settings(document, shape));
  return documents;
}

Result<Node> read_user(const std::string& path) {
  USHER_TRY(const auto documents, read_settings(path, "UserInfo"));
  if (documents.size() > 1) return fail(documents[1].where(), "a run has only one UserInfo");
  return documents[0];
}

}  // namespace usher::cli
