#pragma once
#include <boost/beast/core/string.hpp>
#include <boost/beast/http/basic_parser.hpp>

#include "webhook/http.h"

namespace usher::webhook {

// Keeps only what a Handler sees, and so allocates nothing for header fields.
class RequestParser final : public boost::beast::http::basic_parser<true> {
 public:
  explicit RequestParser(HttpRequest& request) : request_(request) {}
  bool expects_continue() const { return expects_continue_; }

 private:
  using Error = boost::system::error_code;
  using Text = boost::beast::string_view;

  void on_request_impl(boost::beast::http::verb, Text method, Text target, int, Error&) override {
    request_.method.assign(method.data(), method.size());
    request_.target.assign(target.data(), target.size());
  }
  void on_field_impl(boost::beast::http::field name, Text, Text value, Error&) override {
    if (name == boost::beast::http::field::expect)
      expects_continue_ = boost::beast::iequals(value, "100-continue");
  }
  std::size_t on_body_impl(Text part, Error&) override {
    request_.body.append(part.data(), part.size());
    return part.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t, Text part, Error& error) override {
    return on_body_impl(part, error);
  }
  void on_response_impl(int, Text, int, Error&) override {}
  void on_header_impl(Error&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Error&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Error&) override {}
  void on_finish_impl(Error&) override {}

  HttpRequest& request_;
  bool expects_continue_ = false;
};

}  // namespace usher::webhook
