#include "webhook/verdict.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>
#include <yaml.h>

#include "engine/value/json.h"
#include "engine/value/text.h"
#include "engine/value/yaml.h"

namespace usher::webhook {
namespace {

constexpr std::size_t kWarningsRoom = 4096;
constexpr std::size_t kRoomForTheCount = 40;
constexpr std::size_t kShortestCutWarning = 256;
constexpr std::size_t kLongestRuleMessage = std::size_t{16} << 10;

// Valid UTF-8 of at most `limit` bytes.
std::string clipped(std::string_view text, std::size_t limit) {
  const bool cut = text.size() > limit;
  const std::size_t room = cut ? limit - 3 : limit;
  std::string out;
  while (!text.empty()) {
    const std::size_t length = utf8_sequence_length(text);
    const std::string_view next = length == 0 ? "?" : text.substr(0, length);
    if (out.size() + next.size() > room) break;
    out += next;
    text.remove_prefix(next.size());
  }
  return cut ? out + "..." : out;
}

// An API server silently drops a warning that holds a control character.
std::string one_line(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const bool two_byte_control =
        byte == 0xC2 && i + 1 < text.size() && static_cast<unsigned char>(text[i + 1]) < 0xA0;
    if (two_byte_control) ++i;
    out += byte < ' ' || byte == 0x7F || two_byte_control ? ' ' : text[i];
  }
  return std::string(trim(out));
}

// Block YAML folded at 80 columns, which to_yaml() does not do.
class FoldedYaml {
 public:
  explicit FoldedYaml(std::string& out) {
    yaml_emitter_initialize(&emitter_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_output(&emitter_, append, &out);
    emit(yaml_stream_start_event_initialize(&event_, YAML_UTF8_ENCODING));
    emit(yaml_document_start_event_initialize(&event_, nullptr, nullptr, nullptr, 1));
  }
  FoldedYaml(const FoldedYaml&) = delete;
  FoldedYaml& operator=(const FoldedYaml&) = delete;
  ~FoldedYaml() {
    emit(yaml_document_end_event_initialize(&event_, 1));
    yaml_emitter_delete(&emitter_);
  }

  template <class T>
  void write(const std::map<std::string, T>& map) {
    emit(yaml_mapping_start_event_initialize(&event_, nullptr, nullptr, 1,
                                             YAML_BLOCK_MAPPING_STYLE));
    for (const auto& [key, value] : map) {
      write(key);
      write(value);
    }
    emit(yaml_mapping_end_event_initialize(&event_));
  }

  void write(const std::string& text) {
    const auto style = contains(text, "\n")            ? YAML_LITERAL_SCALAR_STYLE
                       : yaml_scalar(text).is_string() ? YAML_PLAIN_SCALAR_STYLE
                                                       : YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    emit(yaml_scalar_event_initialize(&event_, nullptr, nullptr,
                                      reinterpret_cast<const yaml_char_t*>(text.c_str()),
                                      static_cast<int>(text.size()), 1, 1, style));
  }

 private:
  static int append(void* out, unsigned char* bytes, std::size_t size) {
    static_cast<std::string*>(out)->append(reinterpret_cast<const char*>(bytes), size);
    return 1;
  }
  void emit(int initialized) {
    if (initialized != 0) yaml_emitter_emit(&emitter_, &event_);
  }

  yaml_emitter_t emitter_;
  yaml_event_t event_;
};

}  // namespace

std::string write_review(std::string_view uid, const Verdict& verdict) {
  std::string out;
  out.reserve(160);
  out += R"({"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":)";
  append_json(out, Value::string(uid));
  if (verdict.denial) {
    out += R"(,"allowed":false,"status":{"status":"Failure",)";
    out += verdict.name_is_taken ? R"("code":409,"reason":"AlreadyExists")" : R"("code":400)";
    out += R"(,"message":)";
    append_json(out, Value::string(*verdict.denial));
    out += '}';
  } else {
    out += R"(,"allowed":true)";
    if (!verdict.patch.empty()) {
      out += R"(,"patchType":"JSONPatch","patch":")" + base64_encode(verdict.patch) + '"';
    }
  }
  if (!verdict.warnings.empty()) {
    const std::vector<std::string> fitted = fit_warnings(verdict.warnings);
    std::vector<Value> items(fitted.size());
    std::ranges::transform(fitted, items.begin(), Value::string);
    out += R"(,"warnings":)";
    append_json(out, Value::array(items));
  }
  out += "}}";
  return out;
}

std::vector<std::string> fit_warnings(std::span<const std::string> warnings) {
  std::vector<std::string> lines;
  std::set<std::string> seen;
  std::size_t total = 0;
  for (const std::string& warning : warnings) {
    std::string line = one_line(warning);
    if (line.empty() || !seen.insert(line).second) continue;
    total += line.size();
    lines.push_back(std::move(line));
  }

  std::size_t room = total <= kWarningsRoom ? total : kWarningsRoom - kRoomForTheCount;
  const std::size_t longest =
      total <= kWarningsRoom ? total : std::max(room / lines.size(), kShortestCutWarning);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    lines[i] = clipped(lines[i], longest);
    if (lines[i].size() > room) {
      lines[i] = fmt::format("and {} more warnings", lines.size() - i);
      lines.resize(i + 1);
      break;
    }
    room -= lines[i].size();
  }
  return lines;
}

std::string warning_message(const RuleResult& result) {
  const std::string text = clipped(result.describe(), kLongestRuleMessage);
  if (result.policy->kind == PolicyKind::kClassic)
    return fmt::format("policy {}.{}: {}", result.policy->name, result.rule->name, text);
  return fmt::format("Policy {} {}: {}", result.policy->name,
                     result.outcome == Outcome::kError ? "error" : "failed", text);
}

std::string denial_message(const kube::Request& request, std::span<const RuleResult> blocking) {
  if (std::ranges::none_of(blocking, [](const RuleResult& result) {
        return result.policy->kind == PolicyKind::kClassic;
      })) {
    std::vector<std::string> reasons(blocking.size());
    std::ranges::transform(blocking, reasons.begin(), warning_message);
    return join(reasons, "; ");
  }
  if (const RuleResult& first = blocking.front(); first.rule->type == RuleType::kMutate) {
    std::vector<std::string> reasons;
    for (const RuleResult& result : blocking) {
      if (result.policy != first.policy) continue;
      reasons.push_back(result.rule->name + ": " + clipped(result.describe(), kLongestRuleMessage));
    }
    return fmt::format("mutation policy {0} error: failed to apply policy {0} rules [{1}]",
                       first.policy->name, join(reasons, " "));
  }

  std::map<std::string, std::map<std::string, std::string>> reasons;
  for (const RuleResult& result : blocking) {
    reasons[result.policy->name][result.rule->name] =
        clipped(result.describe(), kLongestRuleMessage);
  }
  const std::string_view payload_kind = request.subject()["kind"].as_string();
  std::string message = fmt::format(
      "\n\nresource {}/{}/{} was blocked due to the following policies \n\n",
      payload_kind.empty() ? request.kind.kind : payload_kind, request.ns, request.name);
  FoldedYaml(message).write(reasons);
  return message;
}

}  // namespace usher::webhook
