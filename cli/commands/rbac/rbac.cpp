#include "cli/commands/rbac/rbac.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "audit/rights.h"
#include "cli/inputs/known_kinds.h"
#include "cluster/controllers/config/install.h"
#include "engine/formats/all.h"
#include "engine/run/loader.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"
#include "engine/value/yaml.h"
#include "io/console.h"
#include "io/files.h"
#include "offline/policy_files.h"

namespace usher::cli {
namespace {

struct RbacFlags {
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
    USHER_TRY(const std::vector<Node> objects, offline::read_beside_policies(file.path));
    all.insert(all.end(), objects.begin(), objects.end());
  }
  return all;
}

// In the flow style that roles are usually written in.
std::string role_yaml(const RbacFlags& options, const std::vector<std::string>& policies,
                      const audit::Role& role) {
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
      for (const Value word : list.items())
        words.emplace_back(word.as_string().find_first_of("\n,[]{}") == std::string_view::npos
                               ? std::string(trim(to_yaml(word)))
                               : to_json(word));
      out += fmt::format("{}{}: [{}]\n", std::exchange(lead, "    "), key, join(words, ", "));
    }
  }
  return out;
}

Result<int> run(const RbacFlags& options) {
  USHER_TRY(const std::vector<Node> documents, read_all(options.paths));
  lint::Kinds kinds;
  USHER_CHECK(learn_kinds(options.kinds, documents, kinds));
  audit::Rights rights(kinds.resources(), !options.no_scans);
  std::vector<std::string> names;
  for (const Node& document : documents) {
    if (kind_of(document.value()) == nullptr) USHER_CHECK(check_not_meant_as_policy(document));
  }
  for (const auto& unit : Loader({{.in_cluster = true}}).load(documents)) {
    if (unit->fault) return tl::make_unexpected(*unit->fault);
    rights.add(*unit);
    if (unit->policy || unit->entry) names.push_back(unit->name);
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

std::vector<Flag> flags_of(RbacFlags& o) {
  std::vector<Flag> flags = {
      {"--name", &o.name, "NAME", "The role's name; by default it is named after the first policy"},
      {"--install", &o.install, "NAME", "The install that gains the rights: its Helm release"},
      {"--no-scans", &o.no_scans, "", "Leave out what only the audit of stored resources needs"}};
  std::ranges::move(o.kinds.flags(), std::back_inserter(flags));
  return flags;
}

}  // namespace

Command rbac_command() {
  auto options = std::make_shared<RbacFlags>();
  return {.name = "rbac",
          .summary = "Print the smallest ClusterRole that policies need",
          .details = R"(
POLICY is a file, a directory, or - for standard input. Cleanup policies and GlobalContextEntries
count too. The role's label gives its rights to usher, so it needs no binding. The exit status is 1
when a right cannot be told from the policy, as for a kind that a variable names.)",
          .flags = flags_of(*options),
          .arguments = {&options->paths, "POLICY...", 1},
          .examples = R"(
  usher rbac policies/ --name usher:our-policies | kubectl apply -f -
  usher rbac policy.yaml --crds crds/)",
          .run = [options] { return run(*options); }};
}

}  // namespace usher::cli
