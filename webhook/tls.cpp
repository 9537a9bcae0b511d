#include "webhook/tls.h"

#include <algorithm>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

namespace usher::webhook {
namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

Bio reader_of(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

// Without this, OpenSSL asks the terminal for the passphrase of an encrypted key.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

std::vector<Certificate> read_certificates(const std::string& pem) {
  std::vector<Certificate> found;
  const Bio reader = reader_of(pem);
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, no_passphrase, nullptr)) {
    found.emplace_back(next, X509_free);
  }
  return found;
}

Result<void> use_identity(SSL_CTX* context, const TlsSettings& settings) {
  const std::vector<Certificate> chain = read_certificates(settings.certificate);
  if (chain.empty()) return fail("the TLS certificate is not a PEM certificate");
  if (SSL_CTX_use_certificate(context, chain.front().get()) != 1) {
    return fail("the TLS certificate is too weak, or of a type that TLS cannot use");
  }
  for (std::size_t i = 1; i < chain.size(); ++i) SSL_CTX_add1_chain_cert(context, chain[i].get());

  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(reader_of(settings.key).get(), nullptr, no_passphrase, nullptr),
      EVP_PKEY_free);
  if (!key) return fail("the TLS key is not a PEM private key without a passphrase");
  if (SSL_CTX_use_PrivateKey(context, key.get()) != 1 || SSL_CTX_check_private_key(context) != 1) {
    return fail("the TLS key does not belong to the certificate");
  }
  return {};
}

Result<void> ask_for_client_certificates(SSL_CTX* context, const std::string& ca) {
  const std::vector<Certificate> authorities = read_certificates(ca);
  if (authorities.empty()) return fail("the client CA is not a PEM certificate");
  X509_STORE* store = SSL_CTX_get_cert_store(context);
  for (const Certificate& authority : authorities) X509_STORE_add_cert(store, authority.get());
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  return {};
}

bool has_name(X509* certificate, const std::string& name) {
  // A common name such as "system:apiserver" is no host name, so it is compared as it is.
  const X509_NAME* subject = X509_get_subject_name(certificate);
  if (const int at = X509_NAME_get_index_by_NID(subject, NID_commonName, -1); at >= 0) {
    const ASN1_STRING* text = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, at));
    const std::string_view common_name(reinterpret_cast<const char*>(ASN1_STRING_get0_data(text)),
                                       static_cast<std::size_t>(ASN1_STRING_length(text)));
    if (common_name == name) return true;
  }
  return X509_check_host(certificate, name.data(), name.size(), X509_CHECK_FLAG_NO_WILDCARDS,
                         nullptr) == 1;
}

}  // namespace

struct Tls::Loaded {
  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context{SSL_CTX_new(TLS_server_method()),
                                                            SSL_CTX_free};
  bool checks_clients = false;
  std::vector<std::string> client_names;
};

Result<void> Tls::load(const TlsSettings& settings) {
  auto next = std::make_shared<Loaded>();
  next->checks_clients = !settings.client_ca.empty();
  next->client_names = settings.client_names;
  SSL_CTX* context = next->context.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  // An API server never resumes a session.
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);

  Result<void> outcome = use_identity(context, settings);
  if (outcome && next->checks_clients) {
    outcome = ask_for_client_certificates(context, settings.client_ca);
  }
  ERR_clear_error();
  USHER_CHECK(outcome);
  const std::scoped_lock lock(mutex_);
  loaded_ = std::move(next);
  return {};
}

std::shared_ptr<const Tls::Loaded> Tls::loaded() const {
  const std::scoped_lock lock(mutex_);
  return loaded_;
}

SSL* Tls::new_connection() const {
  const auto current = loaded();
  return current ? SSL_new(current->context.get()) : nullptr;
}

bool Tls::trusts(const SSL* connection) const {
  const auto current = loaded();
  if (!current->checks_clients) return true;
  X509* client = SSL_get0_peer_certificate(connection);
  if (client == nullptr || SSL_get_verify_result(connection) != X509_V_OK) return false;
  return current->client_names.empty() ||
         std::ranges::any_of(current->client_names,
                             [client](const std::string& name) { return has_name(client, name); });
}

}  // namespace usher::webhook
