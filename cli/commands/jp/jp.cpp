#include "cli/commands/jp/jp.h"

#include <algorithm>
#include <memory>

#include <fmt/core.h>
#include <unistd.h>

#include "engine/jmespath/query.h"
#include "engine/model/environment.h"
#include "engine/value/build.h"
#include "engine/value/encoding.h"
#include "engine/value/json.h"
#include "engine/value/text.h"
#include "io/console.h"
#include "io/files.h"

namespace usher::cli {
namespace {

struct JpFlags {
  std::vector<std::string> words;
  std::vector<std::string> files;
  std::string input;
  bool compact = false;
  bool unquoted = false;
};

void prompt(std::string_view what) {
  if (isatty(STDIN_FILENO) != 0) print_aside(fmt::format("Enter {}, then Ctrl+D.\n", what));
}

// An expression from the command line has no file to quote, so the message quotes it.
Diagnostic placed(Diagnostic error, const Snippet& source) {
  if (!source.where.file.empty()) return error;
  return {
      {},
      render({{"expression", error.where.line, error.where.column}, error.message}, source.text)};
}

// Those given as words, then those in files; with neither, standard input.
Result<std::vector<Snippet>> read_expressions(const JpFlags& options) {
  std::vector<Snippet> sources;
  sources.reserve(options.words.size());
  for (const std::string& word : options.words) sources.push_back({word, {"", 1, 1}});
  std::vector<std::string> files = options.files;
  if (sources.empty() && files.empty()) {
    prompt("an expression");
    files.emplace_back("-");
  }
  for (const std::string& file : files) {
    USHER_TRY(const std::string bytes, read_file(file));
    USHER_TRY(std::string text, decode_text(bytes, file));
    text.erase(text.find_last_not_of(" \t\r\n") + 1);
    sources.push_back({std::move(text), {file == "-" ? "" : file, 1, 1}});
  }
  return sources;
}

Result<jmespath::Query> compile(const Snippet& source) {
  return jmespath::Query::compile(source).map_error(
      [&](const Diagnostic& error) { return placed(error, source); });
}

Result<std::string> answer(const Snippet& source, Value input, const JpFlags& options) {
  USHER_TRY(const jmespath::Query query, compile(source));
  Environment environment{.ambient = {std::chrono::system_clock::now()}};
  Arena arena;
  arena.set_budget(environment.budget);
  try {
    const auto value = query.evaluate(input, arena, environment.ambient);
    if (!value) return tl::make_unexpected(placed(value.error(), source));
    if (options.unquoted && value->is_string()) return std::string(value->as_string());
    charge_tree(*value, arena);
    JsonStyle style = kGoJson;
    style.indent = options.compact ? 0 : 2;
    return to_json(*value, style);
  } catch (const BudgetExceeded& exceeded) {
    return fail(exceeded.what());
  }
}

Result<int> query(const JpFlags& options) {
  if (options.input.empty() && options.words.empty() && options.files.empty())
    return fail("give an expression, or the input with --input: only one can come from stdin");
  USHER_TRY(const std::vector<Snippet> sources, read_expressions(options));
  if (options.input.empty()) prompt("the input as JSON or YAML");
  USHER_TRY(const std::vector<Node> documents,
            read_documents(options.input.empty() ? "-" : options.input));
  if (documents.size() > 1)
    print_warning({documents[1].where(), "only the first document is queried"});
  for (const Snippet& source : sources) {
    USHER_TRY(const std::string text,
              answer(source, documents.empty() ? Value() : documents[0].value(), options));
    print_exactly(fmt::format("# {}\n{}\n", source.text, text));
  }
  return 0;
}

Result<int> parse(const JpFlags& options) {
  USHER_TRY(const std::vector<Snippet> sources, read_expressions(options));
  for (const Snippet& source : sources) {
    USHER_TRY(const jmespath::Query query, compile(source));
    for (const Diagnostic& warning : query.warnings()) print_warning(placed(warning, source));
    print(fmt::format("# {}\n{}", source.text, query.syntax_tree()));
  }
  return 0;
}

Result<int> list_functions(const JpFlags& options) {
  std::vector<std::string_view> names;
  for (const auto& [name, signature, note] : jmespath::function_catalogue()) {
    names.push_back(name);
    if (options.words.empty() || std::ranges::count(options.words, name) > 0)
      print(fmt::format("Name: {}\n  Signature: {}\n  Note:      {}\n\n", name, signature, note));
  }
  for (const std::string& word : options.words) {
    if (std::ranges::count(names, word) == 0)
      print_warning({{}, "there is no function " + word + did_you_mean(word, names)});
  }
  return 0;
}

}  // namespace

Command jp_command() {
  auto options = std::make_shared<JpFlags>();
  return {
      .name = "jp",
      .summary = "Try out JMESPath expressions as policies evaluate them",
      .subcommands = {
          {.name = "query",
           .summary = "Evaluate expressions on a JSON or YAML document",
           .details = "The input or the expression, whichever is not given, is read from stdin.\n",
           .flags = {{"-i,--input", &options->input, "FILE", "The document"},
                     {"-q,--query", &options->files, "FILE", "A file that holds an expression"},
                     {"-c,--compact", &options->compact, "", "Print JSON on one line"},
                     {"-u,--unquoted", &options->unquoted, "", "Print a string without quotes"}},
           .arguments = {&options->words, "[EXPRESSION]..."},
           .examples = "  usher jp query -i pod.yaml 'spec.containers[].image'\n"
                       "  kubectl get --raw /api/v1/pods | usher jp query 'length(items)'\n",
           .run = [options] { return query(*options); }},
          {.name = "parse",
           .summary = "Show how expressions are read",
           .flags = {{"-f,--file", &options->files, "FILE", "A file that holds an expression"}},
           .arguments = {&options->words, "[EXPRESSION]..."},
           .examples = "  usher jp parse '!spec.hostNetwork'\n",
           .run = [options] { return parse(*options); }},
          {.name = "function",
           .summary = "Describe the functions, or those named",
           .arguments = {&options->words, "[NAME]..."},
           .run = [options] { return list_functions(*options); }},
      }};
}

}  // namespace usher::cli
