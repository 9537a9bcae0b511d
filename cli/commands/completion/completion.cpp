#include "cli/commands/completion/completion.h"

#include <algorithm>
#include <map>
#include <memory>

#include <fmt/core.h>

#include "engine/value/text.h"
#include "io/console.h"

namespace usher::cli {
namespace {

// The scripts know no command or flag: they ask the program, so they never fall behind it.
constexpr std::string_view kBash =
#include "embedded/cli/commands/completion/usher.bash.inc"
    ;
constexpr std::string_view kZsh =
#include "embedded/cli/commands/completion/usher.zsh.inc"
    ;
constexpr std::string_view kFish =
#include "embedded/cli/commands/completion/usher.fish.inc"
    ;

struct CompletionFlags {
  std::vector<std::string> words;
  bool candidates = false;
};

// A line of "WORD<tab>help" for each word that the last of `words` may become. With none, the shell
// offers files.
std::string candidates(const Command& command, std::span<const std::string> words) {
  if (words.empty()) return {};
  if (words.size() > 1 && !command.subcommands.empty()) {
    if (words[0] == "help") return candidates(command, words.subspan(1));
    const auto named = std::ranges::find(command.subcommands, words[0], &Command::name);
    return named == command.subcommands.end() ? "" : candidates(*named, words.subspan(1));
  }
  std::string out;
  const auto offer = [&](std::string_view word, std::string_view help) {
    if (word.starts_with(words.back()))
      out += fmt::format("{}\t{}\n", word, help.substr(0, help.find(". ")));
  };
  // A name such as "text|json" lists the values that it stands for.
  const auto offer_choices = [&](std::string_view name) {
    if (!contains(name, "|")) return;
    for (const std::string_view choice : split(name, '|')) offer(choice, "");
  };
  for (const Flag& flag : command.flags) {
    if (words.size() < 2 || flag.value_name.empty()) continue;
    if (std::ranges::count(split(flag.names, ','), words[words.size() - 2]) == 0) continue;
    offer_choices(flag.value_name);
    return out;
  }
  if (!words.back().starts_with('-')) {
    for (const Command& subcommand : command.subcommands)
      offer(subcommand.name, subcommand.summary);
    offer_choices(command.arguments.usage);
    return out;
  }
  for (const Flag& flag : command.flags) {
    const auto names = split(flag.names, ',');
    if (!flag.help.empty())
      offer(names[0].starts_with("--") || names.size() == 1 ? names[0] : names[1], flag.help);
  }
  offer("--help", "List the flags");
  return out;
}

Result<int> complete(const Command& root, const CompletionFlags& options) {
  if (options.candidates) {
    print(candidates(root, options.words));
    return 0;
  }
  const std::map<std::string, std::string_view> scripts{
      {"bash", kBash}, {"zsh", kZsh}, {"fish", kFish}};
  const auto script = scripts.find(join(options.words, " "));
  if (script == scripts.end()) {
    return fail(
        fmt::format("completion takes bash, zsh or fish, not \"{}\"", join(options.words, " ")));
  }
  print(script->second);
  return 0;
}

}  // namespace

Command completion_command(const Command& root) {
  auto options = std::make_shared<CompletionFlags>();
  return {.name = "completion",
          .summary = "Print the script by which a shell completes usher's commands and flags",
          .flags = {{"--candidates", &options->candidates}},
          .arguments = {&options->words, "bash|zsh|fish", 1},
          .examples = R"(
  source <(usher completion bash)      in ~/.bashrc
  source <(usher completion zsh)       in ~/.zshrc, after compinit
  usher completion fish > ~/.config/fish/completions/usher.fish)",
          .run = [&root, options] { return complete(root, *options); }};
}

}  // namespace usher::cli
