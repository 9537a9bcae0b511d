#pragma once
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <openssl/bio.h>

namespace usher::webhook {

// The bytes of one connection, plain or through TLS. No call blocks, and none asks the socket for
// input more than once, so a peer that never stops sending cannot hold the thread. OpenSSL reads
// and writes the socket itself: Asio's TLS stream copies each byte twice more, and keeps 68 KB of
// buffers for a connection that is idle.
class Channel {
 public:
  enum class Status {
    kDone,
    kWantsInput,  // repeat the call once the socket can be read
    kWantsRoom,   // repeat the call once the socket can be written
    kEnded,       // the peer has gone
    kBroken,      // the peer broke the rules of TLS; fault() says how
  };

  // Borrows `socket`, which must be open during each call. Owns `tls`, which is null for plain
  // text.
  Channel(int socket, SSL* tls);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // Only for TLS.
  Status shake_hands();
  // Adds to `count` what it put in `room`, which is at least a byte when it is done.
  Status read(std::span<char> room, std::size_t& count);
  // Removes from `text` what it sent, which is all when it is done.
  Status write(std::string_view& text);

  // Whether it holds input that the socket will not announce.
  bool has_input() const;
  const SSL* tls() const { return tls_; }
  std::string fault() const;

 private:
  static const BIO_METHOD* socket_method();
  void begin_call();
  Status receive(std::span<char> room, std::size_t& count);
  Status send(std::string_view text, std::size_t& count);
  Status status_of(int returned);

  const int socket_;
  SSL* const tls_;
  bool may_receive_ = false;
  Status socket_status_ = Status::kDone;  // of its last use in this call
  unsigned long fault_ = 0;
};

}  // namespace usher::webhook
