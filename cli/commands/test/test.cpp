#include "cli/commands/test/test.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/core.h>

#include "cli/commands/test/test_coverage.h"
#include "cli/commands/test/test_output.h"
#include "cli/inputs/registry_flags.h"
#include "cli/output/wording.h"
#include "engine/kube/object.h"
#include "engine/value/text.h"
#include "io/console.h"
#include "io/files.h"
#include "offline/settings_file.h"

namespace usher::cli {
namespace {

namespace fs = std::filesystem;
using Rows = std::vector<TestRow>;

struct TestFlags {
  std::vector<std::string> paths;
  std::vector<std::string> selector;
  std::string file_name = "kyverno-test.yaml";
  std::string format;
  bool detailed = false;
  bool remove_colour = false;
  bool fail_only = false;
  bool require_tests = false;
  bool lenient = false;
  bool coverage = false;
  int min_coverage = 0;
  std::string unused_value;
  bool asks_registries = false;
  registry::Options trust;
  std::optional<registry::Client> registry;

  // Prints what is for a person, which leaves standard output when a format is chosen.
  void tell(std::string_view text) const { format.empty() ? print(text) : print_aside(text); }
  std::string table(const Rows& rows) const {
    return rows_table(rows, detailed).boxed(!remove_colour && output_takes_colour()) +
           failures_text(rows);
  }
};

Result<TestSelector> parse_selector(const std::vector<std::string>& terms) {
  TestSelector selector;
  for (const std::string& term : terms) {
    const auto parts = split(term, '=');
    const std::string_view key = trim(parts[0]);
    std::string* target = key == "policy"     ? &selector.policy
                          : key == "rule"     ? &selector.rule
                          : key == "resource" ? &selector.resource
                                              : nullptr;
    if (target == nullptr || parts.size() != 2) {
      return fail(fmt::format(
          "--test-case-selector takes policy=NAME, rule=NAME and resource=NAME, not \"{}\"", term));
    }
    if (!trim(parts[1]).empty()) *target = trim(parts[1]);
  }
  return selector;
}

Result<std::vector<std::string>> find_tests(const TestFlags& options) {
  std::vector<std::string> found;
  for (const std::string& path : options.paths) {
    std::error_code code;
    if (!fs::is_directory(path, code)) {
      USHER_CHECK(find_input_files(std::span(&path, 1)));
      found.push_back(path);
      continue;
    }
    std::vector<std::string> below;
    for (fs::recursive_directory_iterator it(path, code), end; !code && it != end;
         it.increment(code)) {
      if (it->path().filename() == options.file_name)
        below.push_back(it->path().lexically_normal());
    }
    if (code) return fail({path}, "cannot search: " + code.message());
    std::ranges::sort(below);
    found.insert(found.end(), below.begin(), below.end());
  }
  return found;
}

Result<Rows> run_test(const TestFlags& options, const TestSelector& selector, const Node& document,
                      const std::string& path, Coverage& coverage) {
  const std::string name(document["name"] ? document["name"].text()
                                          : kube::name_of(document.value()));
  options.tell(fmt::format("Loading test {} ( {} ) ...\n", name, path));
  USHER_TRY(TestCase test, TestCase::load(document, path));
  if (options.registry) test.scenario.registry = [&] { return options.registry->until(); };
  const offline::Scenario& scenario = test.scenario;
  print_diagnostics(scenario.policies);
  options.tell(
      fmt::format("  Applying {} to {} with {} ...\n",
                  counted(scenario.policies.policies.size(), "policy", "policies"),
                  counted(scenario.resources.size(), "resource", "resources"),
                  counted(scenario.policies.exceptions.size(), "exception", "exceptions")));
  if (document["results"].value().size() + document["checks"].value().size() == 0) {
    print_warning(
        {document.where(), "the test has no results and no checks, so it checks nothing"});
  }
  USHER_TRY(Rows rows, judge(test, selector, options.lenient));
  for (const auto& policy : scenario.policies.policies) coverage.add_policy(*policy);
  for (const TestRow& row : rows) coverage.add_row(row);
  for (const offline::InvalidPolicy& invalid : scenario.policies.invalid) {
    const bool has_row = std::ranges::any_of(
        rows, [&](const TestRow& row) { return split(row.policy, '/').back() == invalid.name; });
    if (has_row || options.lenient || !options.selector.empty()) continue;
    rows.push_back({invalid.name, "", "", TestRow::Verdict::kFail, "Invalid Policy",
                    invalid.fault.message, invalid.fault.where});
  }
  return rows;
}

// A test that does not load is one failed row, so that every format and the summary show it.
Rows run_file(const TestFlags& options, const TestSelector& selector, const std::string& path,
              Coverage& coverage) {
  Rows all;
  const auto record_fault = [&](const Diagnostic& fault) {
    print_error(fault);
    all.push_back(
        {"", "", path, TestRow::Verdict::kFail, "Does not load", to_string(fault), {path}});
  };
  const auto documents = offline::read_settings(path, "Test");
  if (!documents) record_fault(documents.error());
  for (const Node& document : documents.value_or(std::vector<Node>())) {
    const Result<Rows> rows = run_test(options, selector, document, path, coverage);
    if (!rows) {
      record_fault(rows.error());
      continue;
    }
    if (options.format.empty() && !options.fail_only && !rows->empty()) {
      print("\n" + options.table(*rows) + "\n");
    }
    all.insert(all.end(), rows->begin(), rows->end());
  }
  return all;
}

Result<void> report_coverage(const TestFlags& options, Coverage& coverage) {
  if (!options.coverage && options.min_coverage == 0) return {};
  USHER_CHECK(coverage.add_policies_under(options.paths));
  options.tell(coverage.text());
  const auto least = static_cast<std::size_t>(options.min_coverage);
  if (coverage.covered() * 100 >= std::max<std::size_t>(coverage.rules(), 1) * least) return {};
  return fail(fmt::format("the tests cover less than {}% of the rules", least));
}

Result<int> test(TestFlags options) {
  if (options.min_coverage < 0 || options.min_coverage > 100)
    return fail("--min-coverage takes a percentage, from 0 to 100");
  if (options.asks_registries) {
    USHER_TRY(options.registry, open_registry(options.trust));
  }
  constexpr std::array<std::string_view, 5> kFormats{"", "json", "yaml", "markdown", "junit"};
  if (std::ranges::count(kFormats, options.format) == 0) {
    return fail(fmt::format("--output-format takes json, yaml, markdown or junit, not \"{}\"",
                            options.format));
  }
  USHER_TRY(const TestSelector selector, parse_selector(options.selector));
  USHER_TRY(const auto files, find_tests(options));
  Rows rows;
  Coverage coverage;
  for (const std::string& file : files) {
    std::ranges::move(run_file(options, selector, file, coverage), std::back_inserter(rows));
  }
  Rows failed;
  std::ranges::copy_if(rows, std::back_inserter(failed),
                       [](const TestRow& row) { return row.verdict == TestRow::Verdict::kFail; });
  if (!options.format.empty()) {
    print_exactly(
        rows_document(options.fail_only ? failed : rows, options.format, options.detailed));
  }
  if (files.empty()) {
    options.tell("No test yamls available\n");
    if (options.require_tests) return fail(fmt::format("no {} was found", options.file_name));
    USHER_CHECK(report_coverage(options, coverage));
    return 0;
  }
  if (options.fail_only) {
    options.tell(
        fmt::format("\nTest Summary: {} out of {} tests failed\n\n", failed.size(), rows.size()));
    if (options.format.empty() && !failed.empty()) {
      print("Aggregated Failed Test Cases : \n" + options.table(failed));
    }
  } else {
    options.tell(fmt::format("\nTest Summary: {} tests passed and {} tests failed\n\n",
                             rows.size() - failed.size(), failed.size()));
  }
  if (rows.empty() && !options.selector.empty()) {
    print_warning({.message = "--test-case-selector selects nothing, so nothing was checked"});
  }
  const Result<void> covered = report_coverage(options, coverage);
  if (!failed.empty()) return fail(fmt::format("{} tests failed", failed.size()));
  USHER_CHECK(covered);
  return 0;
}

}  // namespace

Command test_command() {
  auto o = std::make_shared<TestFlags>();
  Command command{
      .name = "test",
      .summary = "Check that policies give the results that their tests expect",
      .details = R"(
PATH is a Test file, or a directory to search at any depth. An expectation passes only if it was
checked: a wrong rule name, an unknown resource or a rule that does not match fails it.

The exit status is 1 when an expectation fails, a file does not load, or --min-coverage is not met.)",
      .flags = {{"-f,--file-name", &o->file_name, "NAME", "The name of Test files"},
                {"-t,--test-case-selector", &o->selector, "TERMS",
                 "Judge only these rows: policy=NAME,rule=NAME,resource=NAME, with wildcards"},
                {"-o,--output-format", &o->format, "FORMAT",
                 "Print only one document: json, yaml, markdown or junit"},
                {"--detailed-results", &o->detailed, "", "Add each row's message"},
                {"--fail-only", &o->fail_only, "", "Show only the rows that failed"},
                {"--remove-color", &o->remove_colour, "", "Use no colour, even on a terminal"},
                {"--require-tests", &o->require_tests, "",
                 "Exit with 1 when no Test file is found"},
                {"--coverage", &o->coverage, "",
                 "List the rules that no test passes, and the validate rules that no test fails"},
                {"--min-coverage", &o->min_coverage, "PERCENT",
                 "The same, and exit with 1 if the tests cover less of the rules than this"},
                {"--lenient", &o->lenient, "",
                 "Compare as Kyverno does: `result: fail` always passes, and so does a row that "
                 "nothing was checked for"},
                {"--registry", &o->asks_registries, "",
                 "Read images and their signatures from their registries"},
                {"-v,--v", &o->unused_value}},
      .refused_flags = {{"-b,--git-branch", "usher reads no git URL; clone it first"}},
      .arguments = {&o->paths, "PATH...", 1},
      .examples = R"(
  usher test .
  usher test policies/ --test-case-selector policy=unique-ingress --detailed-results
  usher test policies/ --output-format junit > report.xml)",
      .run = [o] { return test(*o); }};
  std::ranges::move(registry_flags(o->trust), std::back_inserter(command.flags));
  return command;
}

}  // namespace usher::cli
