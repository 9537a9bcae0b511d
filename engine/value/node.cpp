#include "engine/value/node.h"

#include <fmt/core.h>

#include "engine/value/text.h"

namespace usher {
namespace {
// Every node has a copy of its path, so one long key must not be repeated for all that is below it.
constexpr std::size_t kLongestPath = 512;
}  // namespace

Node::Node(Document document, std::shared_ptr<const SourceMap> map)
    : document_(std::move(document)), map_(std::move(map)) {
  if (value().origin() < map_->entries.size()) entry_ = map_->entries[value().origin()];
}

Node::Node(Document document, std::string name)
    : Node(std::move(document), std::make_shared<SourceMap>(SourceMap{.file = std::move(name)})) {}

Node Node::child(Value value, std::string key, std::string path) const {
  Node node;
  node.document_ = document_.part(value);
  node.map_ = map_;
  const bool placed = map_ && value.origin() != 0 && value.origin() < map_->entries.size();
  node.entry_ = placed ? map_->entries[value.origin()] : entry_;
  node.key_ = std::move(key);
  node.path_ = path.size() > kLongestPath ? abridge(path, kLongestPath) : std::move(path);
  return node;
}

Node Node::operator[](std::string_view key) const {
  return child(value()[key], std::string(key),
               fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key));
}

std::vector<Node> Node::items() const {
  std::vector<Node> nodes;
  for (const Value item : value().items()) {
    nodes.push_back(child(item, {}, fmt::format("{}[{}]", path_, nodes.size())));
  }
  return nodes;
}

std::vector<Node> Node::members() const {
  std::vector<Node> nodes;
  for (const auto& [key, member] : value().members()) {
    nodes.push_back(child(member, std::string(key),
                          fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key)));
  }
  return nodes;
}

std::vector<std::string> Node::texts() const {
  std::vector<std::string> strings;
  for (const Value item : value().items()) strings.emplace_back(item.as_string());
  return strings;
}

Location Node::locate(SourceMap::Point point) const {
  const std::string file = map_ ? map_->file : std::string();
  if (point.line > 0) return {file, point.line, point.column};
  return {file + (file.empty() || path_.empty() ? "" : " ") + path_};
}

Location Node::where() const { return locate(entry_.value); }

Location Node::key_where() const { return locate(entry_.key.line > 0 ? entry_.key : entry_.value); }

Node Node::rewritten(Document document) const {
  Node node = *this;
  node.document_ = std::move(document);
  return node;
}

}  // namespace usher
