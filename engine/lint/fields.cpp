#include "engine/lint/fields.h"

#include <fmt/core.h>

#include "engine/value/json.h"
#include "engine/value/spelling.h"
#include "engine/value/text.h"

namespace usher::lint {
namespace {

std::string advice(const Type& owner, std::string_view name) {
  const std::string_view first = name.substr(0, name.find('.'));
  if (first != name && owner.field(first)) {
    return fmt::format("a key is one step: nest \"{}\" under \"{}\"", name.substr(first.size() + 1),
                       first);
  }
  const std::string_view near = nearest_word(name, owner.field_names());
  const std::string below = owner.search(name);
  if (!near.empty() && (below.empty() || edit_distance(name, near) <= 1))
    return fmt::format("write \"{}\"", near);
  if (!below.empty()) {
    return fmt::format("it is further down, at {}{}{}", owner.path(),
                       owner.path().empty() ? "" : ".", below);
  }
  const std::vector<std::string> kinds = owner.kinds();
  if (kinds.empty()) return "the fields are " + join(owner.field_names(), ", ");
  return fmt::format("`kubectl explain {}{}{}` lists the fields", to_lower(kinds[0]),
                     owner.path().empty() ? "" : ".", replace_all(owner.path(), "[]", ""));
}

}  // namespace

void report_unknown_field(const Type& owner, std::string_view name, const Span& where,
                          std::string_view effect, Report& report) {
  constexpr std::size_t kMostAdvised = 200;  // advice searches the whole schema
  report.add(Code::kUnknownField, where,
             fmt::format("there is no field \"{}\" in {}, {}", name, owner.name(), effect),
             report.findings().size() < kMostAdvised ? advice(owner, name) : "check the spelling");
}

void check_odd_boolean(const Node& scalar, const Type& type, Report& report) {
  if (!scalar.value().is_bool() || type.is({Type::Sort::kBoolean})) return;
  const std::string_view written = report.source().spelling(scalar);
  const std::string read = to_json(scalar.value());
  if (written.empty() || to_lower(written) == read) return;
  report.doubt(Code::kUnquotedScalar, report.value(scalar),
               fmt::format("YAML reads {} as the boolean {}", written, read),
               fmt::format("write \"{}\" for the text, or {} for the boolean", written, read));
}

void report_unquoted(const Node& scalar, const Type& type, Report& report) {
  const std::string read = to_json(scalar.value());
  const std::string_view written = report.source().spelling(scalar);
  report.add(
      Code::kUnquotedScalar, report.value(scalar),
      fmt::format("YAML reads {} as the {} {}, but {} is text", written.empty() ? "this" : written,
                  type_name(scalar.value()), read, type.name()),
      written.empty() ? "put it in quotes" : fmt::format("write \"{}\"", written));
}

}  // namespace usher::lint
