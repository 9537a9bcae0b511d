#pragma once
#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

// Structured logs, one line for each event, on stderr:
//
//   log::warn("cannot apply an object", {{"kind", kind}, {"error", log::unless_secret(kind,
//   why)}});
//
// The message is a constant, and what varies goes in fields. No field takes a Value, so an object
// is never logged by accident. Any thread may log, and none waits for stderr: while it is stalled,
// the oldest lines are dropped.
namespace usher::log {

enum class Level { kDebug, kInfo, kWarn, kError };
enum class Format { kJson, kText };

std::optional<Level> parse_level(std::string_view text);  // "debug", "info", "warn", "error"

// Borrows its text.
struct Field {
  Field(std::string_view name, std::string_view value) : key(name), text(value) {}
  Field(std::string_view name, std::integral auto value)
      : key(name), number(static_cast<long long>(value)) {}

  std::string_view key;
  std::string_view text;
  std::optional<long long> number;
};
using Fields = std::initializer_list<Field>;

// Until this is called: kInfo and kJson.
void configure(Level least, Format format);
bool enabled(Level level);

void debug(std::string_view message, Fields fields = {});
void info(std::string_view message, Fields fields = {});
void warn(std::string_view message, Fields fields = {});
void error(std::string_view message, Fields fields = {});

// `text`, or a placeholder when `kind` is Secret. A rule's message or an API server's error can
// quote the object that it is about, so pass every such text through this.
std::string_view unless_secret(std::string_view kind, std::string_view text);

// One line, without its end. Long fields are cut.
std::string format_line(Format format, std::string_view time, Level level, std::string_view message,
                        Fields fields);

}  // namespace usher::log
