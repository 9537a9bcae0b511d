#include "engine/value/text.h"

#include "tests/support/testing.h"

namespace usher {
namespace {

TEST_CASE("text is abridged between characters") {
  const auto [text, want] = GENERATE(table<std::string_view, std::string_view>({
      {"", ""},
      {"abc", "abc"},
      {"abcd", "abc..."},
      {"abé", "ab..."},
      {"aéb", "aé..."},
      {"😀", "..."},
      {"\x80\x80\x80\x80", "..."},
  }));
  CHECK(abridge(text, 3) == want);
}

}  // namespace
}  // namespace usher
