#include "cli/rbac.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/known_kinds.h"
#include "cli/manifests.h"
#include "cli/policy_files.h"
#include "cli/rights.h"
#include "cluster/controllers/config/install.h"
#include "engine/policy/shapes.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"

namespace usher::cli {
namespace {

struct Options {
  std::vector<std::string> paths;
  KindSources kinds;
  std::string name;
  std::string install = cluster::Install().name;
  bool no_scans = false;
};

Result<std::vector<Node>> read_all(std::span<const std::string> paths) {
  std::vector<Node> all;
  USHER_TRY(const std::vector<InputFile> files, find_input_files(paths));
  for (const InputFile& file : files) {
    USHER_TRY(const std::vector<Node> documents, read_documents(file.path));
    for (const Node& document : documents) open_lists(document, all);
  }
  return all;
}

// Gives whether it is of a kind that can need rights.
Result<bool> add(const Node& document, Rights& rights) {
  const Value value = document.value();
  if (Policy::is_policy(value)) {
    USHER_TRY(const auto policy,
              Policy::compile(document, {.api_server_matches_conditions = true}));
    USHER_CHECK(rights.add_policy(*policy));
  } else if (is_kyverno_kind(value, "CleanupPolicy") ||
             is_kyverno_kind(value, "ClusterCleanupPolicy")) {
    USHER_CHECK(rights.add_cleanup_policy(document));
  } else if (is_kyverno_kind(value, "GlobalContextEntry")) {
    USHER_CHECK(rights.add_global_entry(document));
  } else {
    if (!PolicyException::is_exception(value)) USHER_CHECK(check_not_meant_as_policy(document));
    return false;
  }
  return true;
}

// In the flow style that roles are usually written in.
std::string role_yaml(const Options& options, const std::vector<std::string>& policies,
                      const Role& role) {
  // Roles for different policies must not replace each other.
  const std::string name = options.name.empty()
                               ? fmt::format("{}:for-{}", options.install, policies.front())
                               : options.name;
  const auto quoted = [](std::string_view text) { return to_json(Value::string(text)); };
  Arena arena;
  const Value rules = role.rules(arena);
  std::string out = fmt::format(
      "# What usher needs for: {}\napiVersion: rbac.authorization.k8s.io/v1\nkind: "
      "ClusterRole\nmetadata:\n"
      "  name: {}\n  labels:\n    usher/aggregate-to: {}\nrules:{}\n",
      replace_all(join(policies, ", "), "\n", " "), quoted(name), quoted(options.install),
      rules.size() == 0 ? " []" : "");
  for (const Value rule : rules.items()) {
    std::string_view lead = "  - ";
    for (const auto& [key, list] : rule.members()) {
      std::vector<std::string> words;
      for (const Value word : list.items()) words.emplace_back(trim(to_yaml(word)));
      out += fmt::format("{}{}: [{}]\n", std::exchange(lead, "    "), key, join(words, ", "));
    }
  }
  return out;
}

Result<int> run(const Options& options) {
  USHER_TRY(const std::vector<Node> documents, read_all(options.paths));
  lint::Kinds kinds;
  USHER_CHECK(learn_kinds(options.kinds, documents, kinds));
  Rights rights(kinds.resources(), !options.no_scans);
  std::vector<std::string> names;
  for (const Node& document : documents) {
    USHER_TRY(const bool counted, add(document, rights));
    if (counted) names.push_back(document["metadata"]["name"].text());
  }
  if (names.empty()) return fail("no policy was found, so there is no role to print");
  std::ranges::sort(names);
  print(role_yaml(options, names, rights.role));
  std::ranges::for_each(rights.guesses, print_warning);
  std::set<std::string> told;
  for (Diagnostic& gap : rights.gaps) {
    gap.message.insert(0, "add these rights yourself: ");
    if (told.insert(to_string(gap)).second) print_error(gap);
  }
  return rights.gaps.empty() ? 0 : 1;
}

std::vector<Flag> flags_of(Options& o) {
  std::vector<Flag> flags = {
      {"--name", &o.name, "NAME", "The role's name; by default it is named after the first policy"},
      {"--install", &o.install, "NAME", "The install that gains the rights: its Helm release"},
      {"--no-scans", &o.no_scans, "", "Leave out what only the audit of stored resources needs"}};
  std::ranges::move(o.kinds.flags(), std::back_inserter(flags));
  return flags;
}

}  // namespace

Command rbac_command() {
  auto options = std::make_shared<Options>();
  return {.name = "rbac",
          .summary = "Print the smallest ClusterRole that policies need",
          .details = R"(
POLICY is a file, a directory, or - for standard input. Cleanup policies and GlobalContextEntries
count too. The role's label gives its rights to usher, so it needs no binding. The exit status is 1
when a right cannot be told from the text, as for a kind that a variable names.)",
          .flags = flags_of(*options),
          .arguments = {&options->paths, "POLICY...", 1},
          .examples = R"(
  usher rbac policies/ --name usher:our-policies | kubectl apply -f -
  usher rbac policy.yaml --crds crds/)",
          .run = [options] { return run(*options); }};
}

}  // namespace usher::cli
