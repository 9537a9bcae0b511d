#include "cli/commands/rego/rego.h"

#include <algorithm>
#include <chrono>
#include <memory>

#include <fmt/core.h>

#include "cli/commands/rego/rego_output.h"
#include "cli/inputs/rego_files.h"
#include "engine/kube/duration.h"
#include "engine/model/environment.h"
#include "engine/value/encoding.h"
#include "engine/value/text.h"
#include "io/console.h"
#include "io/files.h"

namespace usher::cli {
namespace {

struct RegoFlags {
  std::vector<std::string> words;
  std::vector<std::string> data;
  std::vector<std::string> imports;
  std::string input;
  std::string package;
  std::string format = "json";
  std::string timeout;
  int pretty_limit = 0;  // OPA takes it, and cuts no answer short
  bool v0 = false;
  bool v1 = false;
  bool strict_builtins = false;
  bool query_from_stdin = false;
  bool input_from_stdin = false;
  bool fail = false;
  bool fail_defined = false;
};

Result<void> check_usage(const RegoFlags& options) {
  if (options.words.size() + (options.query_from_stdin ? 1 : 0) != 1) {
    return fail("give one query, as an argument or with --stdin");
  }
  if (options.input_from_stdin && (options.query_from_stdin || !options.input.empty())) {
    return fail("--stdin-input cannot be used with --stdin or --input");
  }
  if (options.fail && options.fail_defined) return fail("give --fail or --fail-defined, not both");
  if (std::ranges::count(kAnswerFormats, options.format) == 0) {
    return fail(
        fmt::format("--format takes {}, not \"{}\"", join(kAnswerFormats, ", "), options.format));
  }
  if (!options.timeout.empty() && !kube::parse_duration(options.timeout)) {
    return fail(fmt::format("--timeout takes a duration such as 5s, not \"{}\"", options.timeout));
  }
  return {};
}

Result<std::string> read_query(const RegoFlags& options) {
  if (!options.query_from_stdin) return options.words[0];
  USHER_TRY(const std::string bytes, read_file("-"));
  return decode_text(bytes, "<stdin>");
}

// Nothing leaves `input` undefined.
Result<std::optional<Node>> read_input(const RegoFlags& options) {
  if (options.input.empty() && !options.input_from_stdin) return std::nullopt;
  USHER_TRY(const std::vector<Node> documents,
            read_documents(options.input_from_stdin ? "-" : options.input));
  if (documents.size() > 1)
    print_warning({documents[1].where(), "only the first document is the input"});
  return documents.empty() ? Node() : documents[0];
}

Result<void> check_no_overlap(const rego::Program& program, Value data) {
  for (const rego::Rule& rule : program.rules()) {
    const std::string name = rule.package + "." + rule.name;
    const Value* at = &data;
    for (const std::string_view key : split(name, '.')) {
      if (at != nullptr) at = at->find(key);
    }
    if (at == nullptr) continue;
    return fail(rule.where,
                fmt::format("rego_compile_error: conflicting rule for data path {} found",
                            replace_all(name, ".", "/")));
  }
  return {};
}

// Prints the answers, and says whether there are any.
Result<bool> answer_query(const RegoFlags& options) {
  const rego::Version version = options.v0 ? rego::Version::kV0 : rego::Version::kV1;
  Arena arena;
  USHER_TRY(std::string query, read_query(options));
  USHER_TRY(const std::optional<Node> input, read_input(options));
  USHER_TRY(const std::vector<rego::Source> modules, read_modules(options.data, version));
  USHER_TRY(const Value data, read_base_document(options.data, arena));
  USHER_TRY(const rego::Program program, rego::Program::compile(modules));
  USHER_CHECK(check_no_overlap(program, data));

  std::string header = options.package.empty() ? "" : "package " + options.package + "\n";
  for (const std::string& path : options.imports) header += "import " + path + "\n";
  const builtins::Ambient ambient{std::chrono::system_clock::now()};
  std::vector<std::string> printed;
  const rego::Request request{.input = input ? rego::Term(input->value()) : rego::Term(),
                              .data = rego::Term(data),
                              .ambient = &ambient,
                              .strict = options.strict_builtins,
                              .printed = &printed};
  Budget budget = Environment().budget;
  const auto limit = kube::parse_duration(options.timeout).value_or(std::chrono::nanoseconds());
  const auto start = std::chrono::steady_clock::now();
  const std::function<bool()> late = [&] {
    return std::chrono::steady_clock::now() - start > limit;
  };
  if (limit.count() > 0) budget.out_of_time = &late;
  arena.set_budget(budget);
  try {
    const auto answers =
        program.query({{std::move(query), {"", 1, 1}}, version}, request, arena, header);
    for (const std::string& line : printed) print_aside(line + "\n");
    if (!answers) return tl::make_unexpected(answers.error());
    const std::string text = answers_text(*answers, options.format, arena);
    (options.format == "raw" ? print_exactly : print)(text);
    return !answers->empty();
  } catch (const BudgetExceeded& exceeded) {
    return fail(fmt::format("eval_cancel_error: {}", exceeded.what()));
  }
}

Result<int> eval(const RegoFlags& options) {
  USHER_CHECK(check_usage(options));
  Result<bool> defined = answer_query(options);
  if (defined) return (*defined ? options.fail_defined : options.fail) ? 1 : 0;
  if (options.format == "json") {
    print(rego_error_json(defined.error()));
  } else {
    Location& where = defined.error().where;
    if (where.file.empty() && where.line > 0) where.file = "<query>";
    print_error(defined.error());
  }
  return 2;
}

}  // namespace

Command rego_command() {
  auto options = std::make_shared<RegoFlags>();
  return {.name = "rego",
          .summary = "Try out Rego as policies evaluate it",
          .subcommands = {
              {.name = "eval",
               .summary = "Evaluate a query, as `opa eval` does",
               .details = "Exits with 2 if a file, a module or the query has an error.\n",
               .flags = {{"-d,--data", &options->data, "PATH",
                          "A file or directory of Rego, JSON or YAML", Flag::List::kWhole},
                         {"-i,--input", &options->input, "FILE", "The input document"},
                         {"-I,--stdin-input", &options->input_from_stdin, "",
                          "Read the input from stdin"},
                         {"--stdin", &options->query_from_stdin, "", "Read the query from stdin"},
                         {"-f,--format", &options->format, "FORMAT", join(kAnswerFormats, ", ")},
                         {"--pretty-limit", &options->pretty_limit, "", ""},
                         {"--package", &options->package, "NAME", "The query's package"},
                         {"--import", &options->imports, "PATH", "An import for the query",
                          Flag::List::kWhole},
                         {"--v0-compatible", &options->v0, "", "Read Rego v0"},
                         {"--v1-compatible", &options->v1, "", ""},
                         {"--strict-builtin-errors", &options->strict_builtins, "",
                          "A failing built-in is an error, not undefined"},
                         {"--fail", &options->fail, "", "Exit with 1 if the query is undefined"},
                         {"--fail-defined", &options->fail_defined, "",
                          "Exit with 1 if the query is defined"},
                         {"--timeout", &options->timeout, "DURATION", "Give up after this long"}},
               .refused_flags =
                   {{"-b,--bundle", "give the bundle's directory to --data"},
                    {"--ignore", "name the files that are wanted"},
                    {"--show-builtin-errors", "--strict-builtin-errors shows the first"},
                    {"-p,--partial,-u,--unknowns,-O,--optimize,-e,--entrypoint,-t,--target",
                     "usher only evaluates"},
                    {"--explain,--profile,--coverage,--metrics,--instrument,--count",
                     "usher does not trace or measure Rego; print() shows values"},
                    {"-s,--schema,-S,--strict,--capabilities", "usher has one set of checks"}},
               .arguments = {&options->words, "QUERY"},
               .examples = "  usher rego eval -d policy/ -i pod.yaml -f pretty data.main.deny\n"
                           "  usher rego eval -f raw 'units.parse_bytes(\"512Mi\")'\n",
               .run = [options] { return eval(*options); }},
          }};
}

}  // namespace usher::cli
