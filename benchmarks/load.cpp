// Sends reviews to a loopback port over TLS, checks each answer, and prints one line of JSON.
//
//   load PORT PATH FILE CONNECTIONS SECONDS RATE
//
// Each line of FILE is tab-separated: texts that the answer must hold, and last the body. A RATE of
// 0 sends as fast as answers come. At any other, a latency counts from when its request was due, so
// a server that stalls cannot hide the requests that it held up.

#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>
#include <vector>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>

namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::use_awaitable;
using asio::ip::tcp;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct Review {
  std::string request;
  std::vector<std::string> expected;
};

struct Run {
  tcp::endpoint server;
  std::vector<Review> reviews;
  int connections = 0;
  Seconds length;
  double rate = 0;

  asio::ssl::context tls{asio::ssl::context::tls_client};
  std::size_t sent = 0;
  int wrong = 0;
  int errors = 0;
  std::vector<float> microseconds;
};

std::vector<Review> read_reviews(const std::string& path, const char* file) {
  std::vector<Review> reviews;
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    Review& review = reviews.emplace_back();
    std::istringstream fields(line);
    for (std::string field; std::getline(fields, field, '\t');) review.expected.push_back(field);
    const std::string& body = review.expected.back();
    review.request = "POST " + path +
                     " HTTP/1.1\r\nHost: localhost\r\nUser-Agent: kube-apiserver-admission\r\n"
                     "Accept: application/json, */*\r\nContent-Type: application/json\r\n"
                     "Content-Length: " +
                     std::to_string(body.size()) + "\r\n\r\n" + body;
    review.expected.pop_back();
  }
  return reviews;
}

void judge(Run& run, const Review& review, const http::response<http::string_body>& response) {
  const bool answered = response.result() == http::status::ok;
  const bool right = std::ranges::all_of(review.expected, [&](const std::string& text) {
    return response.body().find(text) != std::string::npos;
  });
  if (answered && right) return;
  if (++(answered ? run.wrong : run.errors) == 1)
    std::cerr << response.result_int() << " " << response.body() << '\n';
}

asio::awaitable<void> converse(Run* run, int index) {
  const auto executor = co_await asio::this_coro::executor;
  asio::ssl::stream<tcp::socket> stream(executor, run->tls);
  asio::steady_timer timer(executor);
  boost::beast::flat_buffer buffer;
  try {
    co_await stream.next_layer().async_connect(run->server, use_awaitable);
    stream.next_layer().set_option(tcp::no_delay(true));
    co_await stream.async_handshake(asio::ssl::stream_base::client, use_awaitable);
    const Clock::time_point start = Clock::now();
    for (int turn = index;; turn += run->connections) {
      Clock::time_point due = Clock::now();
      if (run->rate > 0)
        due = start + std::chrono::duration_cast<Clock::duration>(Seconds(turn / run->rate));
      if (due - start >= run->length) break;
      if (run->rate > 0) {
        timer.expires_at(due);
        co_await timer.async_wait(use_awaitable);
      }
      const Review& review = run->reviews[run->sent++ % run->reviews.size()];
      http::response<http::string_body> response;
      co_await asio::async_write(stream, asio::buffer(review.request), use_awaitable);
      co_await http::async_read(stream, buffer, response, use_awaitable);
      run->microseconds.push_back(
          std::chrono::duration<float, std::micro>(Clock::now() - due).count());
      judge(*run, review, response);
    }
  } catch (const std::exception& error) {
    if (++run->errors == 1) std::cerr << error.what() << '\n';
  }
}

float percentile(const std::vector<float>& sorted, std::size_t rank) {
  return sorted.empty() ? 0 : sorted[(sorted.size() - 1) * rank / 100];
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 7) {
    std::cerr << "usage: load PORT PATH FILE CONNECTIONS SECONDS RATE\n";
    return 2;
  }
  Run run{{asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(std::stoi(argv[1]))},
          read_reviews(argv[2], argv[3]),
          std::stoi(argv[4]),
          Seconds(std::stod(argv[5])),
          std::stod(argv[6])};
  if (run.reviews.empty()) {
    std::cerr << argv[3] << " holds no review\n";
    return 2;
  }
  asio::io_context context(1);
  // What an API server chooses. Left to choose, OPA would take this and the others a dearer one.
  SSL_CTX_set_ciphersuites(run.tls.native_handle(), "TLS_AES_128_GCM_SHA256");
  for (int index = 0; index < run.connections; ++index)
    asio::co_spawn(context, converse(&run, index), asio::detached);
  context.run_for(std::chrono::duration_cast<Clock::duration>(run.length + Seconds(60)));
  if (!context.stopped()) ++run.errors;  // an answer never came

  std::ranges::sort(run.microseconds);
  std::cout << R"({"answers":)" << run.microseconds.size() << R"(,"wrong":)" << run.wrong
            << R"(,"errors":)" << run.errors << R"(,"p50":)" << percentile(run.microseconds, 50)
            << R"(,"p99":)" << percentile(run.microseconds, 99) << R"(,"slowest":)"
            << percentile(run.microseconds, 100) << "}\n";
}
