#include "cli/commands/convert/convert.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "audit/remote_cluster.h"
#include "cli/commands/convert/convert_tests.h"
#include "cli/inputs/known_kinds.h"
#include "cli/output/table.h"
#include "engine/builtins/digest.h"
#include "engine/formats/all.h"
#include "engine/value/text.h"
#include "io/console.h"
#include "io/files.h"
#include "offline/as_sent.h"
#include "offline/manifests.h"
#include "offline/offline_cluster.h"
#include "offline/policy_files.h"

namespace usher::cli {
namespace {

namespace fs = std::filesystem;

struct ConvertFlags {
  std::vector<std::string> paths;
  std::string output;
  std::string to = "kyverno";
  std::vector<std::string> resources;
  KindSources kinds;
  bool guess_plurals = false;
};

// What the paths hold. A file that cannot be read spoils only itself.
struct Given {
  Result<void> add(std::span<const std::string> paths) {
    USHER_TRY(const std::vector<InputFile> files, find_input_files(paths));
    for (const InputFile& file : files) add_file(file.path);
    // Tests are often in a hidden folder beside their policy.
    USHER_TRY(const std::vector<InputFile> all, find_input_files(paths, Sought::kEveryFile));
    for (const InputFile& file : all) {
      if (fs::path(file.path).filename() == "kyverno-test.yaml") add_file(file.path);
    }
    return {};
  }

  void add_file(const std::string& path) {
    std::error_code ignored;
    if (!seen.insert(fs::weakly_canonical(fs::absolute(path, ignored), ignored).string()).second)
      return;
    if (read_file(path).value_or("").starts_with(kConvertedTest)) return;
    const auto found = offline::read_beside_policies(path);
    if (!found) return faults.push_back(found.error());
    for (const Node& document : *found) {
      (is_test_document(document.value()) ? tests : documents).push_back(document);
      if (kind_of(document.value()) != nullptr) continue;
      if (const auto checked = check_not_meant_as_policy(document); !checked)
        faults.push_back(checked.error());
    }
  }

  std::vector<Node> documents;
  std::vector<Node> tests;
  std::vector<Diagnostic> faults;
  std::set<std::string> seen;
};

void compare_manifests(convert::Converter& converter, std::span<const Node> manifests) {
  const offline::OfflineCluster cluster(manifests);
  for (const Node& manifest : manifests) {
    Arena arena;
    converter.compare(offline::as_sent(cluster.placed(manifest.value(), "default", arena), arena),
                      cluster);
  }
}

Result<void> compare_cluster(convert::Converter& converter, const KindSources& sources,
                             std::vector<Diagnostic>& faults) {
  if (!sources.cluster && sources.kubeconfig.empty() && sources.context.empty()) return {};
  audit::ClusterOptions options{.kubeconfig = sources.kubeconfig};
  if (!sources.context.empty()) options.contexts = {sources.context};
  USHER_TRY(const std::vector<std::string> contexts, options.chosen_contexts());
  USHER_TRY(const auto remote, audit::RemoteCluster::connect(options, contexts.front()));
  remote->for_each_object(converter.rules(),
                          [&](Value object) { converter.compare(object, remote->lookup()); });
  for (const audit::Gap& gap : remote->not_checked)
    faults.push_back({{}, "not compared: " + gap.describe()});
  return {};
}

constexpr std::string_view kSeal = "# usher convert replaces this file unless it is edited: ";

// With a last line that shows whether it has been edited since.
std::string sealed(std::string_view text) {
  constexpr std::size_t kDigits = 8;
  Arena arena;
  const Value digest = builtins::hex_digest(builtins::Hash::kSha256, text, arena).value_or(Value());
  return fmt::format("{}{}{}\n", text, kSeal, digest.as_string().substr(0, kDigits));
}

bool is_as_written(const std::string& path) {
  const std::string text = replace_all(read_file(path).value_or(""), "\r\n", "\n");
  return text == sealed(std::string_view(text).substr(0, text.rfind(kSeal)));
}

// It replaces only what it wrote itself, and nobody has edited.
Result<void> write_converted(const std::string& path, std::string_view text) {
  std::error_code ignored;
  if (fs::exists(path, ignored) && !is_as_written(path))
    return fail({path},
                "this file was edited, or was not written by convert, and is left as it is");
  return write_file(path, sealed(text));
}

// A rule that is refused now may be in a file of an earlier run.
void warn_of_earlier_files(const std::string& output,
                           const std::vector<convert::ConvertedFile>& written) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(output, ignored)) {
    const std::string path = entry.path().string();
    if (entry.path().extension() == ".yaml" &&
        std::ranges::count(written, entry.path().filename().string(),
                           &convert::ConvertedFile::name) == 0 &&
        contains(read_file(path).value_or(""), kSeal))
      print_warning({{path}, "this file is of an earlier run"});
  }
}

void write_tests(const convert::Converter& converter, const std::string& output, Given& given,
                 Table& summary) {
  std::set<std::string> taken;
  for (const Node& test : given.tests) {
    std::string stem = test["metadata"]["name"].text();
    std::ranges::replace_if(
        stem, [](char c) { return std::isalnum(static_cast<unsigned char>(c)) == 0; }, '-');
    if (stem.empty()) stem = "test";
    std::string name = stem;
    for (int n = 2; !taken.insert(name).second; ++n) name = fmt::format("{}-{}", stem, n);
    const std::string file = fmt::format(".kyverno-test/{}/kyverno-test.yaml", name);
    const fs::path path = fs::path(output) / file;
    const auto done = convert_test(test, converter, output, path.parent_path().string())
                          .and_then([&](const std::string& text) {
                            return write_converted(path.string(), text);
                          });
    if (!done) given.faults.push_back(done.error());
    summary.rows.push_back(
        {test.where().file, done ? "rewritten" : "refused", "", done ? file : ""});
  }
}

Result<int> run(const ConvertFlags& options) {
  if (options.output.empty()) return fail("give the directory to write to, with --output");
  if (options.to != "kyverno" && options.to != "native") return fail("--to is kyverno or native");
  if (std::error_code ignored;
      options.output == "-" || fs::is_regular_file(options.output, ignored))
    return fail(fmt::format("--output takes a directory, and {} is none", options.output));
  Given given;
  USHER_CHECK(given.add(options.paths));
  for (const Node& test : std::vector(given.tests)) {
    for (const std::string& path : inputs_of_test(test)) {
      const auto files = find_input_files({&path, 1});
      if (!files) given.faults.push_back({test["policies"].where(), to_string(files.error())});
      for (const InputFile& file : files.value_or(std::vector<InputFile>()))
        given.add_file(file.path);
    }
  }
  lint::Kinds kinds;
  USHER_CHECK(learn_kinds(options.kinds, given.documents, kinds));
  USHER_TRY(const std::vector<Node> resources, offline::load_manifests(options.resources));
  Units units = Loader().load(given.documents);
  std::erase_if(units, [](const auto& unit) { return !convert::is_classic(*unit); });
  if (units.empty() && given.faults.empty()) return fail("no classic policy was found");

  convert::Converter converter(units,
                               {options.to == "native", options.guess_plurals, kinds.resources()});
  compare_manifests(converter, resources);
  for (const Node& test : given.tests)
    compare_manifests(converter, resources_of_test(test).value_or(std::vector<Node>()));
  USHER_CHECK(compare_cluster(converter, options.kinds, given.faults));

  const std::vector<convert::ConvertedFile> files = converter.files();
  std::set<const Compiled*> unwritten;
  for (const convert::ConvertedFile& file : files) {
    const auto done = write_converted((fs::path(options.output) / file.name).string(), file.text);
    if (done) continue;
    given.faults.push_back(done.error());
    unwritten.insert(file.source);
  }
  warn_of_earlier_files(options.output, files);
  Table summary{{"SOURCE", "STATE", "COMPARED", "WRITTEN"}};
  for (const auto& [source, written, compared, refusal, has_signatures, unit] :
       converter.conversions()) {
    summary.rows.push_back({source,
                            refusal                    ? "refused"
                            : unwritten.contains(unit) ? "not written"
                            : has_signatures           ? "proved but for signatures"
                                                       : "proved",
                            refusal ? "" : std::to_string(compared),
                            unwritten.contains(unit) ? "" : written});
    if (refusal)
      given.faults.push_back(
          {refusal->where, fmt::format("{} is not converted: {}", source, refusal->message)});
  }
  write_tests(converter, options.output, given, summary);
  std::ranges::for_each(given.faults, print_error);
  if (!summary.rows.empty()) print(summary.boxed(false));
  return given.faults.empty() ? 0 : 1;
}

std::vector<Flag> flags_of(ConvertFlags& o) {
  std::vector<Flag> flags = {
      {"-o,--output", &o.output, "DIR", "Where to write, a file for each policy"},
      {"--to", &o.to, "FORM",
       "kyverno, or native for admission policies that an API server runs itself"},
      {"-r,--resource", &o.resources, "PATH", "Compare both forms on these manifests too"},
      {"--guess-plurals", &o.guess_plurals, "",
       "Take the usual English plural for a custom kind whose CRD is not given"}};
  std::ranges::move(o.kinds.flags(), std::back_inserter(flags));
  std::ranges::find(flags, &o.kinds.cluster, [](const Flag& flag) {
    return std::holds_alternative<bool*>(flag.target) ? std::get<bool*>(flag.target) : nullptr;
  })->help = "Read the kinds of the kubeconfig's cluster, and compare both forms on its resources";
  return flags;
}

}  // namespace

Command convert_command() {
  auto options = std::make_shared<ConvertFlags>();
  return {
      .name = "convert",
      .summary = "Convert classic policies to the CEL kinds, and prove that each means the same",
      .details = R"(
POLICY is a file, a directory, or - for standard input. Exceptions, cleanup policies and
kyverno-test.yaml files are converted too. Both forms of each rule are run on objects made from the
rule, and one difference refuses it. The exit status is 1 when anything is refused; the rest is
still written.)",
      .flags = flags_of(*options),
      .arguments = {&options->paths, "POLICY...", 1},
      .examples = R"(
  usher convert policies/ --output converted/
  usher convert policies/ --output converted/ --cluster
  usher convert require-labels.yaml --output native/ --to native)",
      .run = [options] { return run(*options); }};
}

}  // namespace usher::cli
