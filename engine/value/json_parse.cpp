#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/key_index.h"
#include "engine/value/text.h"

// Parsing is the largest cost of a review after TLS. One pass straight to values takes half the
// time of a library's tree and a copy of that, and reads what Go reads and libraries refuse.
namespace usher {
namespace {

// One of 64 bits, which spares most keys a search for an equal one.
std::uint64_t mark_of(std::string_view key) {
  const std::size_t last = key.empty() ? 0 : static_cast<unsigned char>(key.back());
  return std::uint64_t{1} << (key.size() * 5 + last) % 64;
}

// Only a key with one of `marks` can be there twice.
[[gnu::noinline]] Value without_repeats(std::span<const Member> members, std::uint64_t marks,
                                        Arena& arena) {
  if (members.size() > kMostUnindexed) return indexed_object(members, arena);
  const Value object = Value::object(members);
  const auto is_repeat = [&](const Member& member) {
    return (mark_of(member.key) & marks) != 0 && object.find(member.key) != &member.value;
  };
  if (std::ranges::none_of(members, is_repeat)) return object;
  ObjectBuilder unique(arena, members.size());
  unique.append(members);
  return unique.build_unique();
}

constexpr std::size_t kStride = 16;

using Stride = unsigned char __attribute__((vector_size(kStride)));

Stride stride_at(const char* text) {
  Stride bytes;
  std::memcpy(&bytes, text, kStride);
  return bytes;
}

// A bit for each byte of which a comparison holds.
unsigned bits_of(auto holds) {
  static_assert(std::endian::native == std::endian::little);
#ifdef __SSE2__
  return __builtin_ia32_pmovmskb128(reinterpret_cast<char __attribute__((vector_size(16)))>(holds));
#else
  unsigned bits = 0;
  for (unsigned i = 0; i < kStride; ++i) bits |= holds[i] & (1U << i);
  return bits;
#endif
}

// Of the quotes, backslashes and control characters.
unsigned stops_in(const char* text) {
  const Stride bytes = stride_at(text);
  return bits_of((bytes == '"') | (bytes == '\\') | (bytes < ' '));
}

// Copies whole strides, less their backslashes, for as long as the only escape is that of a quote.
// So it is in the JSON that kubectl leaves in an annotation.
void copy_quoted_json(const char*& at, char*& out) {
  for (;;) {
    unsigned escapes = bits_of((stride_at(at) == '\\') & (stride_at(at + 1) == '"'));
    if (stops_in(at) != ((escapes | escapes << 1) & 0xFFFF)) return;
    const std::size_t length = kStride + (escapes >> (kStride - 1));
    std::size_t dropped = 0;
    for (std::memcpy(out, at, kStride); escapes != 0; escapes &= escapes - 1) {
      const std::size_t place = std::countr_zero(escapes);
      std::memcpy(out + (place - dropped++), at + place + 1, kStride);
    }
    at += length;
    out += length - dropped;
  }
}

// Works on its own copy of the text, in the arena, from which the strings borrow. NULs follow the
// end, so no step needs a check of its bounds.
class JsonParser {
 public:
  JsonParser(std::string_view text, Arena& arena)
      : arena_(arena),
        begin_(arena.allocate<char>(text.size() + 2 * kStride)),
        end_(begin_ + text.size()) {
    std::memcpy(begin_, text.begin(), text.size());
    std::memset(begin_ + text.size(), 0, 2 * kStride);
    members_.reserve(32);
    items_.reserve(32);
  }

  Result<Value> parse() {
    const char* at = begin_;
    const Value root = value(at, 1);
    if (at != nullptr && after_space(at) != end_) stop(at, "more follows the value");
    if (fault_.empty()) return root;
    return fail(std::move(fault_));
  }

 private:
  // Each step moves `at` past what it reads, or makes it null once there is a fault.
  [[gnu::cold]] const char* stop(const char* at, std::string_view why) {
    fault_ = at >= end_ ? "invalid JSON: the text ends too soon"
                        : fmt::format("invalid JSON: {}, at byte {}", why, at - begin_ + 1);
    return nullptr;
  }
  [[gnu::cold]] Value refuse(const char* at, std::string_view why) {
    ended_ = stop(at, why);
    return {};
  }
  [[gnu::cold]] Value too_deep(const char* at) {
    return refuse(at, fmt::format("nested more than {} deep", kMaxDepth));
  }
  Value end_at(const char* at, Value read = {}) {
    ended_ = at;
    return read;
  }

  static const char* after_space(const char* at) {
    while (*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')) ++at;
    return at;
  }

  [[gnu::always_inline]] Value value(const char*& at, std::size_t depth) {
    if (*at != '"') at = after_space(at);
    if (*at == '"') return Value::string(string(++at));
    if (*at == '{' && at[1] == '}') {
      at += 2;
      return Value::object();
    }
    const Value read = *at == '{'   ? object(after_space(at + 1), depth)
                       : *at == '[' ? array(after_space(at + 1), depth)
                                    : scalar(at);
    at = ended_;
    return read;
  }

  [[gnu::noinline]] Value object(const char* at, std::size_t depth) {
    if (*at == '}') return end_at(at + 1, Value::object());
    if (depth >= kMaxDepth) return too_deep(at);
    const std::size_t first = members_.size();
    std::uint64_t seen = 0;
    std::uint64_t seen_twice = 0;
    for (;; at = after_space(at + 1)) {
      if (*at != '"') return refuse(at, "expected a key in quotes");
      const std::string_view key = string(++at);
      if (at == nullptr) return end_at(at);
      if (*at != ':') at = after_space(at);
      if (*at != ':') return refuse(at, "expected a colon");
      members_.emplace_back().key = key;
      seen_twice |= seen & mark_of(key);
      seen |= mark_of(key);
      const Value member = value(++at, depth + 1);
      if (at == nullptr) return end_at(at);
      members_.back().value = member;
      if (*at != ',') at = after_space(at);
      if (*at != ',') break;
    }
    if (*at != '}') return refuse(at, "expected a comma or }");
    const std::span<const Member> members = take(members_, first);
    return end_at(at + 1, seen_twice == 0 && members.size() <= kMostUnindexed
                              ? Value::object(members)
                              : without_repeats(members, seen_twice, arena_));
  }

  [[gnu::noinline]] Value array(const char* at, std::size_t depth) {
    if (*at == ']') return end_at(at + 1, Value::array());
    if (depth >= kMaxDepth) return too_deep(at);
    const std::size_t first = items_.size();
    for (;; ++at) {
      const Value item = value(at, depth + 1);
      if (at == nullptr) return end_at(at);
      items_.emplace_back() = item;
      if (at = after_space(at); *at != ',') break;
    }
    if (*at != ']') return refuse(at, "expected a comma or ]");
    return end_at(at + 1, Value::array(take(items_, first)));
  }

  template <class T>
  std::span<const T> take(std::vector<T>& open, std::size_t first) {
    const std::span<T> taken(arena_.allocate<T>(open.size() - first), open.size() - first);
    std::uninitialized_copy_n(&open[first], taken.size(), taken.begin());
    open.erase(open.end() - std::ssize(taken), open.end());
    return taken;
  }

  [[gnu::always_inline]] std::string_view string(const char*& at) {
    const char* const start = at;
    unsigned stops = 0;
    while ((stops = stops_in(at)) == 0) at += kStride;
    at += std::countr_zero(stops);
    if (*at == '"') return {start, at++};
    const std::string_view text = escaped_string(start);
    at = ended_;
    return text;
  }

  // It is unescaped a whole stride at a time, and then put back in its place.
  [[gnu::noinline]] std::string_view escaped_string(const char* const start) {
    if (!unescaped_)
      unescaped_ = std::make_unique_for_overwrite<char[]>(end_ - start + 2 * kStride);
    char* out = unescaped_.get();
    for (const char* at = start;;) {
      copy_quoted_json(at, out);
      const char* const stride = at;
      unsigned stops = stops_in(at);
      for (std::memcpy(out, at, kStride); stops != 0; stops &= ~0U << (at - stride)) {
        const char* const found = stride + std::countr_zero(stops);
        out += found - at;
        if (*found == '"') {
          ended_ = found + 1;
          return {start, std::copy(unescaped_.get(), out, begin_ + (start - begin_))};
        }
        if (*found == '\\' && found[1] == '"') {
          *out++ = '"';
          at = found + 2;
        } else {
          char* after = out;
          if (at = ended_ = unescape(found, after); at == nullptr) return {};
          out = after;
        }
        std::memcpy(out, at, kStride);
      }
      const std::ptrdiff_t rest = std::max<std::ptrdiff_t>(stride + kStride - at, 0);
      out += rest;
      at += rest;
    }
  }

  static std::optional<char32_t> code_unit(const char* at) {
    unsigned code = 0;
    if (at[0] != '\\' || at[1] != 'u' || std::from_chars(at + 2, at + 6, code, 16).ptr != at + 6)
      return std::nullopt;
    return code;
  }

  [[gnu::noinline]] const char* unescape(const char* at, char*& out) {
    if (*at != '\\') return stop(at, "a string holds a control character");
    if (const std::size_t known = std::string_view("\\/bfnrt").find(at[1]);
        known != std::string_view::npos) {
      *out++ = "\\/\b\f\n\r\t"[known];
      return at + 2;
    }
    const std::optional<char32_t> unit = code_unit(at);
    if (!unit) return stop(at, "a string holds an invalid escape");
    const char32_t low = (*unit & 0xFC00) == 0xD800 ? code_unit(at + 6).value_or(0) : 0;
    const bool is_pair = (low & 0xFC00) == 0xDC00;
    std::string bytes;
    append_utf8(bytes, is_pair ? 0x10000 + ((*unit & 0x3FF) << 10) + (low & 0x3FF)
                       : (*unit & 0xF800) == 0xD800 ? 0xFFFD
                                                    : *unit);
    out = std::ranges::copy(bytes, out).out;
    return at + (is_pair ? 12 : 6);
  }

  [[gnu::noinline]] Value scalar(const char* at) {
    const std::string_view word(at, 5);
    if (word.starts_with("null")) return end_at(at + 4);
    if (word.starts_with("true")) return end_at(at + 4, Value::boolean(true));
    if (word == "false") return end_at(at + 5, Value::boolean(false));
    const char* end = *at == '-' ? at + 1 : at;
    std::uint64_t size = 0;  // exact for up to 19 digits
    const auto digits = [&] {
      const char* const first = end;
      while (*end >= '0' && *end <= '9') size = size * 10 + (*end++ - '0');
      return end - first;
    };
    const bool has_zero_first = *end == '0';
    const std::ptrdiff_t count = digits();
    if (count == 0 || (has_zero_first && count > 1)) return refuse(at, "expected a value");
    const std::uint64_t most = std::uint64_t{INT64_MAX} + (*at == '-' ? 1 : 0);
    if (*end != '.' && (*end | 0x20) != 'e' && count <= 19 && size <= most)
      return end_at(end, Value::integer(static_cast<std::int64_t>(*at == '-' ? 0 - size : size)));
    if (*end == '.' && (++end, digits() == 0)) return refuse(end, "expected a digit");
    if ((*end | 0x20) == 'e') {
      end += end[1] == '+' || end[1] == '-' ? 2 : 1;
      if (digits() == 0) return refuse(end, "expected a digit");
    }
    const double real = std::strtod(at, nullptr);
    return std::isinf(real) ? refuse(at, "a number is too large") : end_at(end, Value::real(real));
  }

  Arena& arena_;
  char* const begin_;
  const char* const end_;
  const char* ended_ = nullptr;  // `at`, after a step that is a call
  // Of the objects and arrays that are open.
  std::vector<Member> members_;
  std::vector<Value> items_;
  std::unique_ptr<char[]> unescaped_;
  std::string fault_;
};

}  // namespace

std::string_view first_json_token(std::string_view text) {
  if (text[0] != '"') {
    return text.substr(0, std::max<std::size_t>(text.find_first_not_of("+-.0123456789eE"), 1));
  }
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return text.substr(0, end + 1);
}

Result<Value> parse_json(std::string_view text, Arena& arena) {
  constexpr std::size_t kLongestUncounted = std::size_t{256} << 10;
  if (text.empty()) return fail("invalid JSON: the text is empty");
  arena.charge(text.size() / 16);
  if (text.size() > kLongestUncounted) arena.charge_bytes(most_json_values(text) * 32);
  if (is_utf8(text)) return JsonParser(text, arena).parse();
  arena.charge(text.size() / 4);
  arena.charge_bytes(text.size() * 3);
  return JsonParser(valid_utf8(text), arena).parse();
}

}  // namespace usher
