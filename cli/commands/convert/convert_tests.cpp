#include "cli/commands/convert/convert_tests.h"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "engine/kube/object.h"
#include "engine/model/result.h"
#include "engine/value/build.h"
#include "engine/value/text.h"
#include "engine/value/yaml.h"
#include "io/files.h"
#include "offline/manifests.h"
#include "offline/offline_cluster.h"

namespace usher::cli {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const std::string& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

std::vector<std::string> paths_in(const Node& test, const Node& field) {
  std::vector<std::string> paths =
      field.value().is_array() ? field.texts() : std::vector{field.text()};
  std::erase(paths, "");
  for (std::string& path : paths) path = path_beside(test.where().file, path);
  return paths;
}

// Values give variables to classic rules alone.
Result<void> check_needs_no_variables(const Node& test) {
  std::vector<Node> all{test["values"]};
  for (const std::string& path : paths_in(test, test["variables"])) {
    USHER_TRY(const std::vector<Node> documents, read_documents(path));
    all.insert(all.end(), documents.begin(), documents.end());
  }
  for (const Node& values : all) {
    for (const Node& given : {values["policies"], values["globalValues"]}) {
      if (given.value().size() > 0)
        return fail(given.key_where(),
                    "a CEL policy takes no variables from Values; use a Context file");
    }
  }
  if (test["checks"].value().size() > 0)
    return fail(test["checks"].key_where(),
                "checks name rules and messages that a CEL policy lacks");
  return {};
}

class TestRewriter {
 public:
  TestRewriter(const Node& test, const convert::Converter& converter, std::vector<Node> resources,
               const std::string& folder)
      : test_(test),
        converter_(converter),
        resources_(std::move(resources)),
        cluster_(resources_),
        folder_(resolved(folder)) {}

  Result<std::string> rewrite(const std::string& output) {
    Value out = moved(test_, {"resources", "targetResources", "clusterResources", "paramResources",
                              "variables", "userinfo", "context"});
    for (const char* key : {"policies", "exceptions"}) {
      ArrayBuilder files(arena_);
      for (const convert::ConvertedFile& file : converter_.files()) {
        const std::string source = resolved(file.source->where().file).string();
        const bool is_named =
            std::ranges::any_of(inputs_of_test(test_), [&](const std::string& path) {
              return source == resolved(path).string() ||
                     source.starts_with((resolved(path) / "").string());
            });
        if (is_named && test_["userinfo"] && contains(file.text, "'rolebindings'"))
          return fail(test_["userinfo"].key_where(),
                      "a CEL policy reads a user's roles from their bindings, and not from this "
                      "file; give the bindings in a Context file");
        if (is_named &&
            (file.source->exception != nullptr) == (key == std::string_view("exceptions")))
          files.push(from_folder(output + "/" + file.name));
      }
      out = files.empty() ? without(out, key, arena_) : with(out, key, files.build(), arena_);
    }
    for (const Node& row : test_["results"].items()) USHER_CHECK(add_row(row));
    ArrayBuilder results(arena_);
    results.append(rows_);
    return fmt::format("{}\n{}", kConvertedTest,
                       to_yaml(with(out, "results", results.build(), arena_)));
  }

 private:
  Value from_folder(const std::string& path) {
    return make_string(resolved(path).lexically_relative(folder_).string(), arena_);
  }

  Value moved(const Node& owner, std::initializer_list<const char*> keys) {
    Value out = owner.value();
    for (const char* key : keys) {
      ArrayBuilder paths(arena_);
      for (const std::string& path : paths_in(test_, owner[key])) paths.push(from_folder(path));
      if (!paths.empty())
        out =
            with(out, key, owner[key].value().is_array() ? paths.build() : paths.view()[0], arena_);
    }
    return out;
  }

  Value find(std::string_view kind, std::string_view name) {
    for (const Node& resource : resources_) {
      const Value object = cluster_.placed(resource.value(), "default", arena_);
      const std::string full =
          fmt::format("{}/{}", kube::namespace_of(object), kube::name_of(object));
      if ((kind.empty() || kind == object["kind"].as_string()) &&
          (name == kube::name_of(object) || name == full))
        return object;
    }
    return {};
  }

  // A row may become several: where a classic rule skips, a CEL policy may pass.
  Result<void> add_row(const Node& row) {
    const Value base =
        without(moved(row, {"patchedResources", "generatedResource", "cloneSourceResource"}),
                "rule", arena_);
    const std::size_t first = rows_.size();
    const std::vector<Node> names = row["resources"].items();
    for (const Node& name : names.empty() ? std::vector{Node()} : names) {
      const auto expected = converter_.expect(row["policy"].text(), row["rule"].text(),
                                              find(row["kind"].text(), name.text()), cluster_);
      if (!expected)
        return fail(row.where(), fmt::format("this result is of {}/{}, which was not converted",
                                             row["policy"].text(), row["rule"].text()));
      Value changed = with(base, "policy", make_string(expected->policy, arena_), arena_);
      changed = with(changed, arena_.copy(expected->flag), Value::boolean(true), arena_);
      const bool is_allowed = row["result"].text() == "pass" || row["result"].text() == "skip";
      if (is_allowed &&
          (expected->outcome == Outcome::kPass || expected->outcome == Outcome::kSkip))
        changed = with(changed, "result", Value::string(to_string(*expected->outcome)), arena_);
      auto same = std::find_if(
          rows_.begin() + static_cast<std::ptrdiff_t>(first), rows_.end(), [&](Value other) {
            return other["policy"] == changed["policy"] && other["result"] == changed["result"];
          });
      if (same == rows_.end()) same = rows_.insert(same, without(changed, "resources", arena_));
      ArrayBuilder listed(arena_);
      listed.append((*same)["resources"].items());
      listed.push(name.value());
      if (name) *same = with(*same, "resources", listed.build(), arena_);
    }
    return {};
  }

  const Node& test_;
  const convert::Converter& converter_;
  const std::vector<Node> resources_;
  const offline::OfflineCluster cluster_;
  const fs::path folder_;
  Arena arena_;
  std::vector<Value> rows_;
};

}  // namespace

bool is_test_document(Value document) {
  return document["kind"].as_string() == "Test" && kube::gvk_of(document).group == "cli.kyverno.io";
}

std::vector<std::string> inputs_of_test(const Node& test) {
  std::vector<std::string> paths = paths_in(test, test["policies"]);
  std::ranges::move(paths_in(test, test["exceptions"]), std::back_inserter(paths));
  return paths;
}

Result<std::vector<Node>> resources_of_test(const Node& test) {
  return offline::load_manifests(paths_in(test, test["resources"]));
}

Result<std::string> convert_test(const Node& test, const convert::Converter& converter,
                                 const std::string& output, const std::string& folder) {
  USHER_CHECK(check_needs_no_variables(test));
  USHER_TRY(std::vector<Node> resources, resources_of_test(test));
  return TestRewriter(test, converter, std::move(resources), folder).rewrite(output);
}

}  // namespace usher::cli
