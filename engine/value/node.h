#pragma once
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/value/diagnostic.h"
#include "engine/value/document.h"

namespace usher {

// Where each value of one file was written, by Value::origin.
struct SourceMap {
  struct Point {
    int line = 0;
    int column = 0;
  };
  struct Entry {
    Point value;  // for a string, its first character
    Point key;    // when the value is a member's
  };
  std::string file;
  std::vector<Entry> entries{1};
};

// A value with its place: what code that reads configuration walks, so that any error is located.
// It keeps its document alive. Meant for load time, not for the request path.
class Node {
 public:
  Node() = default;
  Node(Document document, std::shared_ptr<const SourceMap> map);
  // For an object that came from no file. Locations then give `name` and the field's path.
  Node(Document document, std::string name);

  Value value() const { return document_.value(); }
  const Document& document() const { return document_; }
  // False for null, and so for a member that is absent.
  explicit operator bool() const { return !value().is_null(); }
  std::string text() const { return std::string(value().as_string()); }
  // The strings of a list.
  std::vector<std::string> texts() const;

  // A null node, placed at this one, when the member is absent.
  Node operator[](std::string_view key) const;
  std::vector<Node> items() const;
  std::vector<Node> members() const;
  // This member's key; empty for an item or the root.
  const std::string& key() const { return key_; }
  // As in "spec.rules[0].name".
  const std::string& path() const { return path_; }

  Location where() const;
  Location key_where() const;
  Snippet snippet() const { return {text(), where()}; }
  Snippet key_snippet() const { return {key_, key_where()}; }

  // The same place with other content, whose values keep the positions that they had in this file.
  Node rewritten(Document document) const;

 private:
  Node child(Value value, std::string key, std::string path) const;
  Location locate(SourceMap::Point point) const;

  Document document_;
  std::shared_ptr<const SourceMap> map_;
  SourceMap::Entry entry_;
  std::string key_;
  std::string path_;
};

}  // namespace usher
