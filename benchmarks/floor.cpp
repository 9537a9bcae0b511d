// The least that a webhook can cost: a plain Beast TLS server, on one thread, that reads each body
// and answers a constant. It shares no code with usher's server.
//
//   floor CERTIFICATE KEY PORT

#include <iostream>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/beast/ssl/ssl_stream.hpp>

namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::use_awaitable;
using asio::ip::tcp;

asio::awaitable<void> serve(beast::ssl_stream<tcp::socket> stream) {
  stream.next_layer().set_option(tcp::no_delay(true));
  co_await stream.async_handshake(asio::ssl::stream_base::server, use_awaitable);
  http::response<http::string_body> response(http::status::ok, 11);
  response.set(http::field::content_type, "application/json");
  response.body() = R"({"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview",)"
                    R"("response":{"uid":"00000000-0000-0000-0000-000000000000","allowed":true}})";
  response.prepare_payload();
  beast::flat_buffer buffer;
  // Beast otherwise reads a body 512 bytes at a time, which would flatter usher.
  buffer.reserve(std::size_t{64} << 10);
  for (;;) {
    http::request<http::string_body> request;
    co_await http::async_read(stream, buffer, request, use_awaitable);
    co_await http::async_write(stream, response, use_awaitable);
  }
}

asio::awaitable<void> accept(tcp::acceptor acceptor, asio::ssl::context tls) {
  for (;;) {
    tcp::socket socket = co_await acceptor.async_accept(use_awaitable);
    asio::co_spawn(acceptor.get_executor(),
                   serve(beast::ssl_stream<tcp::socket>(std::move(socket), tls)), asio::detached);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: floor CERTIFICATE KEY PORT\n";
    return 2;
  }
  asio::ssl::context tls(asio::ssl::context::tls_server);
  tls.use_certificate_chain_file(argv[1]);
  tls.use_private_key_file(argv[2], asio::ssl::context::pem);
  asio::io_context context(1);
  tcp::acceptor acceptor(
      context, {asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(std::stoi(argv[3]))});
  asio::co_spawn(context, accept(std::move(acceptor), std::move(tls)), asio::detached);
  context.run();
}
