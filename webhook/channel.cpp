#include "webhook/channel.h"

#include <cerrno>
#include <new>
#include <utility>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

namespace usher::webhook {
namespace {

using Status = Channel::Status;

Status status_of_call(ssize_t moved, Status if_busy, std::size_t& count) {
  if (moved > 0) count = static_cast<std::size_t>(moved);
  if (moved >= 0) return moved > 0 ? Status::kDone : Status::kEnded;
  return errno == EAGAIN || errno == EINTR ? if_busy : Status::kEnded;
}

// As a BIO's callback answers.
int to_bio(BIO* bio, Status status) {
  BIO_clear_retry_flags(bio);
  if (status == Status::kWantsInput) BIO_set_retry_read(bio);
  if (status == Status::kWantsRoom) BIO_set_retry_write(bio);
  return status == Status::kDone ? 1 : 0;
}

Channel& channel_of(BIO* bio) { return *static_cast<Channel*>(BIO_get_data(bio)); }

}  // namespace

// OpenSSL's own socket BIO raises SIGPIPE, and reads for as long as there is input.
const BIO_METHOD* Channel::socket_method() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "usher socket");
    if (made == nullptr) throw std::bad_alloc();
    BIO_meth_set_read_ex(made, [](BIO* bio, char* data, std::size_t size, std::size_t* count) {
      return to_bio(bio, channel_of(bio).receive({data, size}, *count));
    });
    BIO_meth_set_write_ex(made,
                          [](BIO* bio, const char* data, std::size_t size, std::size_t* count) {
                            return to_bio(bio, channel_of(bio).send({data, size}, *count));
                          });
    BIO_meth_set_ctrl(
        made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  return method;
}

Channel::Channel(int socket, SSL* tls) : socket_(socket), tls_(tls) {
  if (tls_ == nullptr) return;
  // Without a BIO, the handshake fails.
  if (BIO* bio = BIO_new(socket_method())) {
    BIO_set_data(bio, this);
    BIO_set_init(bio, 1);
    SSL_set_bio(tls_, bio, bio);
  }
  SSL_set_accept_state(tls_);
  SSL_set_read_ahead(tls_, 1);
  SSL_set_mode(tls_, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
}

Channel::~Channel() { SSL_free(tls_); }

Status Channel::shake_hands() {
  begin_call();
  return status_of(SSL_do_handshake(tls_));
}

Status Channel::read(std::span<char> room, std::size_t& count) {
  begin_call();
  std::size_t got = 0;
  const Status status = tls_ == nullptr
                            ? receive(room, got)
                            : status_of(SSL_read_ex(tls_, room.data(), room.size(), &got));
  if (status == Status::kDone) count += got;
  return status;
}

Status Channel::write(std::string_view& text) {
  begin_call();
  while (!text.empty()) {
    std::size_t sent = 0;
    const Status status = tls_ == nullptr
                              ? send(text, sent)
                              : status_of(SSL_write_ex(tls_, text.begin(), text.size(), &sent));
    if (status != Status::kDone) return status;
    text.remove_prefix(sent);
  }
  return Status::kDone;
}

bool Channel::has_input() const { return tls_ != nullptr && SSL_has_pending(tls_) == 1; }

std::string Channel::fault() const {
  const char* reason = ERR_reason_error_string(fault_);
  return reason != nullptr ? reason : "an unknown error";
}

void Channel::begin_call() {
  may_receive_ = true;
  socket_status_ = Status::kDone;
}

Status Channel::receive(std::span<char> room, std::size_t& count) {
  if (!std::exchange(may_receive_, false)) return socket_status_ = Status::kWantsInput;
  const ssize_t moved = ::recv(socket_, room.data(), room.size(), MSG_DONTWAIT);
  return socket_status_ = status_of_call(moved, Status::kWantsInput, count);
}

Status Channel::send(std::string_view text, std::size_t& count) {
  const ssize_t moved = ::send(socket_, text.begin(), text.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  return socket_status_ = status_of_call(moved, Status::kWantsRoom, count);
}

// SSL_get_error would blame this connection for any error left on the thread, as by a policy that
// decoded a bad certificate.
Status Channel::status_of(int returned) {
  if (returned == 1) return Status::kDone;
  if (socket_status_ == Status::kWantsInput || socket_status_ == Status::kWantsRoom)
    return socket_status_;
  fault_ = ERR_peek_last_error();
  ERR_clear_error();
  return ERR_GET_LIB(fault_) == ERR_LIB_SSL ? Status::kBroken : Status::kEnded;
}

}  // namespace usher::webhook
