#include "cli/commands/verify_bundle/verify_bundle.h"

#include <ctime>
#include <filesystem>

#include "cli/inputs/registry_flags.h"
#include "engine/images/sigstore.h"
#include "engine/value/encoding.h"
#include "io/console.h"
#include "io/files.h"

namespace usher::cli {
namespace {

constexpr std::string_view kSha256 = "sha256:";

struct VerifyBundleFlags {
  std::vector<std::string> subjects;
  std::string bundle;
  std::string identity;
  std::string issuer;
  std::string key;
  bool ignores_log = false;
  registry::Options trust;
};

Result<std::string> read_text(const std::string& path) {
  return read_file(path).and_then(
      [&](const std::string& bytes) { return decode_text(bytes, path); });
}

Result<images::Signer> signer_of(const VerifyBundleFlags& options) {
  if (options.key.empty() == (options.identity + options.issuer).empty() ||
      options.identity.empty() != options.issuer.empty())
    return fail("give either --key, or --certificate-identity and --certificate-oidc-issuer");
  images::Signer signer{.ignores_log = options.ignores_log};
  if (options.key.empty()) {
    signer.identities = {{.subject = options.identity, .issuer = options.issuer, .is_exact = true}};
    return signer;
  }
  USHER_CHECK(images::refuse_kms(options.key));
  signer.proof = images::Signer::Proof::kKey;
  USHER_TRY(signer.key, read_text(options.key));
  if (const auto keys = images::PublicKey::from_pem(signer.key); !keys)
    return fail({options.key}, keys.error().message);
  return signer;
}

// Makes `signature` one of `subject`, a file or a digest, unless it says that it is of another.
Result<void> bind_to(const std::string& subject, images::Signature& signature) {
  std::error_code ignored;
  std::optional<std::string> content;
  if (!subject.starts_with(kSha256) || std::filesystem::exists(subject, ignored)) {
    USHER_TRY(content, read_file(subject));
  }
  const std::string sum =
      content ? images::hash("sha256", *content) : images::from_hex(subject.substr(kSha256.size()));
  if (sum.size() != 32) return fail("a digest is sha256: and 64 hexadecimal digits");
  if (signature.is_envelope())
    return images::statement_about(signature, "sha256:" + images::to_hex(sum))
        .map([](const Document&) {});
  if (!signature.payload_sha256.empty() && signature.payload_sha256 != sum)
    return fail("the bundle is of another digest");
  signature.payload = std::move(content);
  signature.payload_sha256 = sum;
  return {};
}

Result<int> verify_bundle(const VerifyBundleFlags& options) {
  if (options.bundle.empty()) return fail("--bundle is required");
  if (options.subjects.size() > 1) return fail("give one file or digest");
  USHER_TRY(const images::Signer signer, signer_of(options));
  USHER_TRY(const registry::Client client, open_registry(options.trust));
  USHER_TRY(const std::string json, read_text(options.bundle));
  images::SigstoreCheck check(
      signer, [&] { return client.until()->trusted_root({}); }, std::time(nullptr));
  const Result<void> verified = images::Signature::from_bundle(json).and_then(
      [&](images::Signature signature) -> Result<void> {
        USHER_CHECK(bind_to(options.subjects.front(), signature));
        return check.verify(signature);
      });
  if (!verified) {
    const Diagnostic& fault = verified.error();
    return fail(fault.where.file.empty() ? Location{options.bundle} : fault.where, fault.message);
  }
  print("Verified OK\n");
  return 0;
}

}  // namespace

Command verify_bundle_command() {
  auto o = std::make_shared<VerifyBundleFlags>();
  std::vector<Flag> flags{
      {"--bundle", &o->bundle, "FILE", "The bundle"},
      {"--certificate-identity", &o->identity, "NAME", "Whom its certificate must name, exactly"},
      {"--certificate-oidc-issuer", &o->issuer, "URL", "Who must have vouched for that name"},
      {"--key", &o->key, "FILE", "A public key, in place of those two"},
      {"--insecure-ignore-tlog", &o->ignores_log, "", "Ask for no entry in a transparency log"}};
  std::ranges::move(registry_flags(o->trust), std::back_inserter(flags));
  return {.name = "verify-bundle",
          .summary = "Verify a Sigstore bundle of a file or a digest",
          .details = R"(
It makes the checks that a policy makes of an image's bundle. With --trusted-root it calls nobody.
The exit status is 1 unless the bundle verifies, and the error names the check that failed.)",
          .flags = std::move(flags),
          .arguments = {&o->subjects, "FILE|sha256:HEX", 1},
          .examples = R"(
  usher verify-bundle --bundle app.sigstore.json --key cosign.pub app.tar.gz)",
          .run = [o] { return verify_bundle(*o); }};
}

}  // namespace usher::cli
