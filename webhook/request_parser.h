#pragma once
#include <string_view>

#include <boost/beast/core/string.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>

#include "webhook/http.h"

namespace usher::webhook {

// Keeps only what a Handler sees, and so allocates nothing for header fields.
class RequestParser final : public boost::beast::http::basic_parser<true> {
 public:
  using Error = boost::system::error_code;

  // Also the most input that feed() leaves unused without an error.
  static constexpr std::size_t kLongestHeader = std::size_t{16} << 10;

  RequestParser(HttpRequest& request, std::size_t longest_body) : request_(request) {
    request_.method.clear();
    header_limit(kLongestHeader);
    body_limit(longest_body);
  }

  // Returns how much of `input` it used; offer the rest again, with what follows. One call reads no
  // further than the end of the header, or else of the body. To need more input is no error.
  std::size_t feed(std::string_view input, Error& error) {
    return is_header_done() ? feed_body(input, error) : feed_header(input, error);
  }

  bool expects_continue() const { return expects_continue_; }

 private:
  using Text = boost::beast::string_view;
  using Fault = boost::beast::http::error;

  static constexpr std::string_view kShortestLastChunk = "0\r\n\r\n";

  std::size_t put_text(std::string_view input, Error& error) {
    const std::size_t used = put(boost::asio::const_buffer(input.data(), input.size()), error);
    if (error == Fault::need_more) error = {};
    return used;
  }

  // Beast applies its limit to each call, and not to the header as a whole.
  std::size_t feed_header(std::string_view input, Error& error) {
    const std::size_t room = kLongestHeader - header_size_;
    const std::size_t used = put_text(input.substr(0, room), error);
    header_size_ += used;
    if (!error && !is_header_done() && input.size() >= room) error = Fault::header_limit;
    return used;
  }

  std::size_t feed_body(std::string_view input, Error& error) {
    // Beast 1.81 fails an assertion if it is twice given less than a whole last chunk could be.
    const std::size_t least = chunked() ? kShortestLastChunk.size() : 1;
    if (is_done() || input.size() < least) return 0;
    eager(true);
    const std::size_t used = put_text(input, error);
    if (!error && input.size() - used >= kLongestHeader) error = Fault::header_limit;
    return used;
  }

  void on_request_impl(boost::beast::http::verb, Text method, Text target, int, Error&) override {
    request_.method.assign(method.data(), method.size());
    request_.target.assign(target.data(), target.size());
  }
  void on_field_impl(boost::beast::http::field name, Text, Text value, Error&) override {
    if (name == boost::beast::http::field::expect)
      expects_continue_ = boost::beast::iequals(value, "100-continue");
    if (name == boost::beast::http::field::transfer_encoding) encoded_ = true;
  }
  std::size_t on_body_impl(Text part, Error&) override {
    request_.body.append(part.data(), part.size());
    return part.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t, Text part, Error& error) override {
    return on_body_impl(part, error);
  }
  void on_response_impl(int, Text, int, Error&) override {}
  // Beast would take a body in any other encoding for the next request.
  void on_header_impl(Error& error) override {
    if (encoded_ && !chunked()) error = Fault::bad_transfer_encoding;
  }
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Error&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Error&) override {}
  void on_finish_impl(Error&) override {}

  HttpRequest& request_;
  std::size_t header_size_ = 0;
  bool expects_continue_ = false;
  bool encoded_ = false;
};

}  // namespace usher::webhook
