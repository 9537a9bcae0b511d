#include "engine/formats/classic/context/template.h"

#include <algorithm>
#include <unordered_map>

#include <fmt/core.h>

#include "engine/model/trace.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"

namespace usher::context {
namespace {

constexpr int kDeepestNesting = 16;

// A variable may hold others, and single braces in pairs. Anything else is plain text.
std::size_t scan_variable(std::string_view text, int depth) {
  if (!text.starts_with("{{") || depth > kDeepestNesting) return 0;
  int braces = 0;
  for (std::size_t at = 2; (at = text.find_first_of("{}", at)) != std::string_view::npos;) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("{{")) {
      const std::size_t inner = scan_variable(rest, depth + 1);
      if (inner == 0) return 0;
      at += inner;
    } else if (rest[0] == '{' || braces > 0) {
      braces += rest[0] == '{' ? 1 : -1;
      if (braces > kDeepestNesting) return 0;
      ++at;
    } else {
      return rest.starts_with("}}") ? at + 2 : 0;
    }
  }
  return 0;
}

Result<jmespath::Query> compile_query(const Snippet& source, Compiler& compiler,
                                      bool on_variables = true) {
  USHER_TRY(jmespath::Query query, jmespath::Query::compile(source));
  compiler.warnings.insert(compiler.warnings.end(), query.warnings().begin(),
                           query.warnings().end());
  compiler.note_calls(query, source.where);
  for (const std::string& path : on_variables ? query.root_paths() : std::vector<std::string>())
    compiler.note_path(path, source.where);
  return query;
}

// Learns of an expression that {{ }} complete, by parsing it with a stand-in for each.
void note_built_expression(const Snippet& source, Compiler& compiler, bool on_variables) {
  constexpr std::string_view kStandIn = "__variable__";
  std::string text;
  for (std::string_view rest = source.text; !rest.empty();) {
    const std::size_t length = variable_length(rest);
    const std::string_view before = length > 0 ? trim(text) : "";
    const bool is_number = before.ends_with('[') || before.ends_with('`') || before.ends_with(':');
    text += length == 0 ? rest.substr(0, 1) : is_number ? "0" : kStandIn;
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
  const auto query = jmespath::Query::compile({text, source.where});
  if (query) compiler.note_calls(*query, source.where);
  if (!query) compiler.facts.reads |= kReadsChance;
  if (!on_variables) return;
  for (const std::string& path : query ? query->root_paths() : std::vector{std::string(kStandIn)}) {
    const std::size_t variable = path.find(kStandIn);
    const std::size_t end = variable == std::string::npos ? path.size() : path.rfind('.', variable);
    if (end == std::string::npos) {
      compiler.facts.reads |= kReadsRequest | kReadsTarget;
    } else {
      compiler.note_path(path.substr(0, end), source.where);
    }
  }
}

std::string field_expression(const FieldPath& path) {
  std::string expression = "(target || request.object)";
  for (const std::string& step : path) {
    expression += parse_int(step) ? "[" + step + "]" : "." + to_json(Value::string(step));
  }
  return expression;
}

// Runs an expression whose text is known only now. Each thread keeps the few that it parsed last.
template <class Run>
Result<Value> evaluate_text(std::string_view text, Arena& arena, Run run) {
  constexpr std::size_t kMostKept = 256;
  constexpr std::size_t kLongestKept = 1024;
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the library's name
  };
  thread_local std::unordered_map<std::string, jmespath::Query, Hash, std::equal_to<>> parsed;
  arena.charge(text.size());
  // A copy, since running it may come here again and empty the cache.
  if (const auto known = parsed.find(text); known != parsed.end())
    return run(jmespath::Query(known->second));
  USHER_TRY(const jmespath::Query query, jmespath::Query::compile_passing(text));
  if (parsed.size() >= kMostKept) parsed.clear();
  if (text.size() <= kLongestKept) parsed.emplace(text, query);
  return run(query);
}

// In a {{ }} on DELETE, request.object is the object being deleted.
class DeletedAsObject final : public jmespath::Variables {
 public:
  explicit DeletedAsObject(Scope& scope) : scope_(scope) {}

  Result<Value> get(std::string_view name) override {
    USHER_TRY(const Value value, scope_.get(name));
    if (name != "request") return value;
    return with(value, "object", value["oldObject"], scope_.arena());
  }
  Result<Value> all() override { return scope_.all(); }
  builtins::Ambient& ambient() override { return scope_.ambient(); }

 private:
  Scope& scope_;
};

Result<Value> run_variable(const jmespath::Query& query, Scope& scope) {
  if (scope.request().operation != kube::Operation::kDelete) {
    return query.evaluate(scope, scope.arena());
  }
  DeletedAsObject variables(scope);
  return query.evaluate(variables, scope.arena());
}

}  // namespace

std::size_t variable_length(std::string_view text) { return scan_variable(text, 0); }

std::string_view as_text(Value value, Arena& arena) {
  if (value.is_string()) return value.as_string();
  charge_tree(value, arena);
  return arena.copy(to_json(value, kGoJson));
}

Result<Template> Template::compile(const Snippet& source, Compiler& compiler,
                                   const FieldPath& path) {
  Template out;
  std::string plain;
  const auto end_plain = [&] {
    if (!plain.empty()) out.parts_.push_back({std::exchange(plain, {})});
  };
  const std::string_view text = source.text;
  bool warned = false;
  for (std::size_t at = 0; at < text.size();) {
    if (text.substr(at).starts_with("\\{{")) {
      plain += "{{";
      at += 3;
    } else if (const std::size_t length = variable_length(text.substr(at))) {
      end_plain();
      USHER_TRY(Part part, compile_variable({std::string(text.substr(at, length)), source.at(at)},
                                            compiler, path));
      out.parts_.push_back(std::move(part));
      out.has_variables_ = true;
      at += length;
    } else {
      if (!warned && text.substr(at).starts_with("{{")) {
        compiler.warn(
            source.at(at),
            "this {{ has no }} to close it, so it is plain text; if that is meant, write \\{{");
        warned = true;
      }
      plain += text[at++];
    }
  }
  end_plain();
  if (out.has_variables_) {
    out.where_ = source.where;
    out.pointer_ = path.empty() ? "" : "/" + join(path, "/");
  }
  return out;
}

Result<Template> Template::compile_message(const Snippet& source, Compiler& compiler) {
  const unsigned deciding = compiler.deciding;
  USHER_TRY(Template message, compile(source, compiler));
  compiler.deciding = deciding;
  compiler.facts.repeats_what_it_reads |= !message.is_constant();
  return message;
}

Result<Template::Part> Template::compile_variable(const Snippet& source, Compiler& compiler,
                                                  const FieldPath& path) {
  std::string_view body = trim(std::string_view(source.text).substr(2, source.text.size() - 4));
  // {{- x }} asks that the value not be searched for variables, which it never is.
  if (body.starts_with('-')) body = trim(body.substr(1));
  if (body.empty()) return fail(source.where, "there is no expression between {{ and }}");
  const Snippet inner{body == "@" ? field_expression(path) : std::string(body),
                      source.at(body.begin() - source.text.data())};

  Part part{source.text};
  Compiler::Use use{source.text, source.where, {}, compiler.loop_depth > 0};
  USHER_TRY(Template nested, compile(inner, compiler, path));
  if (nested.is_constant()) {
    USHER_TRY(part.query, compile_query(inner, compiler));
    if (body != "@") use.paths = part.query->root_paths();
    if (use.paths.size() == 1 && use.paths[0] == body && !contains(body, ".") && body != "request")
      part.name = body;
  } else {
    note_built_expression(inner, compiler, true);
    part.nested = std::make_shared<const Template>(std::move(nested));
  }
  compiler.uses.push_back(std::move(use));
  return part;
}

std::string_view Template::constant() const {
  return parts_.empty() ? std::string_view() : parts_[0].text;
}

Result<Value> Template::evaluate(const Part& part, Scope& scope) const {
  if (!part.name.empty() && scope.trace() == nullptr) {
    scope.arena().charge();
    if (auto value = scope.get(part.name)) return value;
  }
  std::string_view text;
  if (part.nested) {
    USHER_TRY(text, part.nested->text(scope));
  }
  const auto run = [&](const jmespath::Query& query) { return run_variable(query, scope); };
  auto value = part.query ? run(*part.query) : evaluate_text(text, scope.arena(), run);
  if (Trace* trace = scope.trace()) trace->variable(part.text, value, where_);
  if (value) return value;
  const bool missing = value.error().cause == Cause::kNotFound;
  return fail(
      where_,
      fmt::format("failed to resolve {} at path {}: {}{}", part.query ? part.query->text() : text,
                  pointer_, missing ? "JMESPath query failed: " : "", value.error().message),
      value.error().cause);
}

Result<Value> Template::evaluate(Scope& scope) const {
  if (is_constant()) return Value::string(constant());
  if (parts_.size() == 1) return evaluate(parts_[0], scope);
  ArenaList<std::string_view> pieces(scope.arena(), parts_.size());
  std::size_t size = 0;
  for (const Part& part : parts_) {
    std::string_view piece = part.text;
    if (part.is_variable()) {
      USHER_TRY(const Value value, evaluate(part, scope));
      piece = as_text(value, scope.arena());
    }
    pieces.push(piece);
    size += piece.size();
  }
  char* const start = scope.arena().allocate<char>(size);
  char* end = start;
  for (const std::string_view piece : pieces.view()) end = std::ranges::copy(piece, end).out;
  return Value::string({start, size});
}

Result<std::string_view> Template::text(Scope& scope) const {
  USHER_TRY(const Value value, evaluate(scope));
  return as_text(value, scope.arena());
}

std::string Template::best_effort(Scope& scope) const {
  std::string out;
  for (const Part& part : parts_) {
    const auto value = part.is_variable() ? evaluate(part, scope) : Value::string(part.text);
    const std::string_view piece = value ? as_text(*value, scope.arena()) : part.text;
    scope.arena().charge_bytes(piece.size());
    out += piece;
  }
  return out;
}

Result<Expression> Expression::compile(const Snippet& source, Compiler& compiler, Input input,
                                       OnSyntaxError mode) {
  Expression out;
  out.text_ = source.text;
  USHER_TRY(out.source_, Template::compile(source, compiler));
  if (!out.source_.is_constant()) {
    note_built_expression(source, compiler, input == Input::kVariables);
    return out;
  }
  auto query = compile_query({std::string(out.source_.constant()), source.where}, compiler,
                             input == Input::kVariables);
  if (query) {
    out.query_ = *std::move(query);
  } else if (mode == OnSyntaxError::kRefuse) {
    return tl::make_unexpected(std::move(query).error());
  } else {
    compiler.warnings.push_back(out.fault_.emplace(std::move(query).error()));
  }
  return out;
}

Result<Value> Expression::evaluate(Scope& scope, std::optional<Value> input) const {
  if (fault_) return tl::make_unexpected(*fault_);
  const auto run = [&](const jmespath::Query& query) {
    return input ? query.evaluate(*input, scope.arena(), scope.ambient())
                 : query.evaluate(scope, scope.arena());
  };
  if (query_) return run(*query_);
  USHER_TRY(const Value text, source_.evaluate(scope));
  if (!text.is_string()) return fail("jmespath value must be a string");
  return evaluate_text(text.as_string(), scope.arena(), run);
}

}  // namespace usher::context
