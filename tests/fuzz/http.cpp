// An HTTP request, after a byte that says how many of its bytes arrive at a time. However it is
// cut, one that is taken has the same method, target and body.
#include <algorithm>
#include <cassert>
#include <optional>

#include "tests/fuzz/fuzz.h"
#include "webhook/request_parser.h"

namespace usher::fuzz {
namespace {

using webhook::HttpRequest;
using webhook::RequestParser;

// As a connection feeds its parser. Nothing for a request that is refused or unfinished.
std::optional<HttpRequest> read_request(std::string_view input, std::size_t at_a_time) {
  constexpr std::size_t kLongestBody = 4096;
  HttpRequest request;
  RequestParser parser(request, kLongestBody);
  RequestParser::Error error;
  std::string unused;
  while (!input.empty() && !error && !parser.is_done()) {
    assert(unused.size() < RequestParser::kLongestHeader);
    const std::string_view part =
        input.substr(0, std::min(at_a_time, RequestParser::kLongestHeader - unused.size()));
    input.remove_prefix(part.size());
    unused += part;
    if (!parser.is_header_done()) unused.erase(0, parser.feed(unused, error));
    if (!error && parser.is_header_done()) unused.erase(0, parser.feed(unused, error));
  }
  assert(request.body.size() <= kLongestBody);
  return !error && parser.is_done() ? std::optional(request) : std::nullopt;
}

}  // namespace

void run(std::string_view input) {
  if (input.empty()) return;
  const auto whole = read_request(input.substr(1), input.size());
  const auto cut = read_request(input.substr(1), 1 + static_cast<unsigned char>(input[0]) % 32);
  assert(
      !whole || !cut ||
      (whole->method == cut->method && whole->target == cut->target && whole->body == cut->body));
}

}  // namespace usher::fuzz
