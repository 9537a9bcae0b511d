#include "cli/commands/lint/lint.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "cli/commands/lint/lint_output.h"
#include "cli/inputs/known_kinds.h"
#include "cli/output/wording.h"
#include "engine/formats/all.h"
#include "engine/lint/lint.h"
#include "engine/run/loader.h"
#include "engine/value/encoding.h"
#include "engine/value/text.h"
#include "io/console.h"
#include "offline/manifests.h"
#include "offline/policy_files.h"

namespace usher::cli {
namespace {

struct LintFlags {
  std::vector<std::string> paths;
  KindSources kinds;
  std::vector<std::string> ignored;
  std::string format = "text";
  bool strict = false;
  bool skip_others = false;
  bool list_codes = false;
  bool remove_colour = false;
};

struct File {
  std::string name;
  bool named = false;
  std::string text;
  std::vector<Node> documents;
  std::optional<Diagnostic> fault;  // with `documents`, a repeated key
};

Result<File> read(const InputFile& input, bool skip_others) {
  File file{.name = input.path == "-" ? "<stdin>" : input.path,
            .named = input.named && !skip_others};
  USHER_TRY(const std::string bytes, read_file(input.path));
  file.text = decode_text(bytes, file.name).value_or(bytes);
  auto parsed = parse_yaml(bytes, file.name, {.refuse_repeated_keys = true});
  if (!parsed) {
    file.fault = parsed.error();
    parsed = parse_yaml(bytes, file.name);
  }
  for (const Node& document : parsed.value_or(std::vector<Node>()))
    offline::open_lists(document, file.documents);
  return file;
}

class Linter {
 public:
  Linter(lint::Kinds& kinds, const std::set<lint::Code>& ignored, std::span<const Node> all)
      : loader_(Loader({{.in_cluster = true}}).among(all)), kinds_(kinds), ignored_(ignored) {}

  void check(const File& file) {
    const lint::Source source(file.text);
    const int before = documents;
    for (const Node& document : file.documents) check(document, source);
    // A file that does not parse may be a chart's template, which is none of lint's business.
    const bool may_be_ours =
        file.documents.empty() && (file.named || contains(file.text, "kyverno.io/v") ||
                                   contains(file.text, ".gatekeeper.sh/v"));
    if (file.fault && (documents > before || may_be_ours)) {
      show(lint::refusal(*file.fault), {}, source);
    } else if (documents == before && file.named) {
      print_warning({{file.name}, "this file holds no policy or exception"});
    }
  }

  // What shows only beside the other documents.
  void check_together(const std::vector<File>& files) {
    std::vector<Node> all;
    for (const File& file : files)
      all.insert(all.end(), file.documents.begin(), file.documents.end());
    std::ranges::for_each(offline::find_namesakes(all), print_warning);
    const lint::Targets targets(units_);
    for (const auto& unit : units_) {
      if (!unit->exception || ignored_.contains(lint::Code::kUnknownRule)) continue;
      for (lint::Finding& finding : targets.check(*unit)) {
        const lint::Source source(std::ranges::find(files, finding.where.file, &File::name)->text);
        show(std::move(finding), unit->name, source);
      }
    }
  }

  std::vector<ShownFinding> findings;
  int documents = 0;

 private:
  void show(lint::Finding finding, std::string policy, const lint::Source& source) {
    std::string line(source.line(finding.where.line));
    findings.push_back({std::move(finding), std::move(policy), std::move(line)});
  }

  void check(const Node& document, const lint::Source& source) {
    if (kind_of(document.value()) != nullptr) {
      ++documents;
      const auto unit = loader_.compile(document);
      units_.push_back(unit);
      for (lint::Finding& finding : lint::check(*unit, unit->warnings(), source, kinds_, ignored_))
        show(std::move(finding), unit->name, source);
    } else if (const Result<void> foreign = check_not_meant_as_policy(document); !foreign) {
      ++documents;
      show(lint::refusal(foreign.error()), document["metadata"]["name"].text(), source);
    }
  }

  const Loader loader_;
  Units units_;
  lint::Kinds& kinds_;
  const std::set<lint::Code>& ignored_;
};

Result<std::set<lint::Code>> check_options(const LintFlags& options) {
  if (options.paths.empty()) return fail("lint needs PATH...\nRun `usher lint --help` for usage.");
  if (options.format != "text" && options.format != "json" && options.format != "sarif") {
    return fail(
        fmt::format("--output-format takes text, json or sarif, not \"{}\"", options.format));
  }
  std::set<lint::Code> ignored;
  for (const std::string& name : options.ignored) {
    USHER_TRY(const lint::Code code, lint::code_named(name));
    ignored.insert(code);
  }
  return ignored;
}

void print_findings(const LintFlags& options, const Linter& linter, const lint::Kinds& kinds) {
  const std::vector<std::string> unchecked(kinds.unchecked().begin(), kinds.unchecked().end());
  if (options.format == "json")
    return print(findings_json(linter.findings, linter.documents, unchecked));
  if (options.format == "sarif") return print(findings_sarif(linter.findings));
  print(findings_text(linter.findings, !options.remove_colour && output_takes_colour()));
  const auto errors =
      std::ranges::count(linter.findings, lint::Severity::kError, &ShownFinding::severity);
  print(fmt::format("{}, {} in {}\n", counted(errors, "error", "errors"),
                    counted(std::ssize(linter.findings) - errors, "warning", "warnings"),
                    counted(linter.documents, "policy", "policies")));
  if (!unchecked.empty()) {
    print_aside(
        fmt::format("Only metadata was checked for {}: give CRDs with --crds or --cluster.\n",
                    join(unchecked, ", ")));
  }
}

Result<int> run(const LintFlags& options) {
  if (options.list_codes) {
    for (const lint::CodeInfo& code : lint::codes())
      print(fmt::format("{:23}{:9}{}\n", code.name, to_string(code.severity), code.summary));
    return 0;
  }
  USHER_TRY(const std::set<lint::Code> ignored, check_options(options));
  USHER_TRY(const std::vector<InputFile> inputs, find_input_files(options.paths));
  std::vector<File> files;
  std::vector<Node> documents;
  for (const InputFile& input : inputs) {
    USHER_TRY(File file, read(input, options.skip_others));
    documents.insert(documents.end(), file.documents.begin(), file.documents.end());
    files.push_back(std::move(file));
  }
  lint::Kinds kinds;
  USHER_CHECK(learn_kinds(options.kinds, documents, kinds));
  Linter linter(kinds, ignored, documents);
  for (const File& file : files) linter.check(file);
  linter.check_together(files);
  if (linter.documents == 0 && linter.findings.empty() && !options.skip_others) {
    return fail("no policy was found, so nothing was checked");
  }

  print_findings(options, linter, kinds);
  return std::ranges::any_of(linter.findings,
                             [&](const ShownFinding& finding) {
                               return options.strict || finding.severity == lint::Severity::kError;
                             })
             ? 1
             : 0;
}

std::vector<Flag> flags_of(LintFlags& o) {
  std::vector<Flag> flags = {
      {"--strict", &o.strict, "", "Exit with 1 after a warning too"},
      {"-o,--output-format,--output,--format", &o.format, "text|json|sarif",
       "How to print the findings"},
      {"--ignore", &o.ignored, "CODE,...", "Leave out the findings with these codes"},
      {"--list-codes", &o.list_codes, "", "Print every code, and check nothing"},
      {"--skip-others", &o.skip_others, "",
       "Pass over named files that hold no policy, as in a directory"},
      {"--remove-color", &o.remove_colour, "", "Use no colour, even on a terminal"}};
  std::ranges::move(o.kinds.flags(), std::back_inserter(flags));
  return flags;
}

}  // namespace

Command lint_command() {
  auto options = std::make_shared<LintFlags>();
  return {.name = "lint",
          .summary = "Find the parts of policies that cannot do what they seem to",
          .details = R"(
PATH is a file, a directory, or - for standard input. Kinds, and the paths in patterns, patches and
expressions, are checked against Kubernetes' own kinds and any CRDs. The exit status is 1 after an
error. To silence a finding, put a comment on its line or above it:

  # usher-lint: ignore CODE -- the reason)",
          .flags = flags_of(*options),
          .arguments = {&options->paths, "PATH..."},
          .examples = R"(
  usher lint policies/
  usher lint policies/ --strict --crds crds/
  usher lint policies/ --cluster --output-format sarif > lint.sarif)",
          .run = [options] { return run(*options); }};
}

}  // namespace usher::cli
