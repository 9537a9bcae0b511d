#include "cluster/controllers/certificates/rotation.h"

#include "tests/support/testing.h"

namespace usher::cluster {
namespace {

using namespace std::chrono_literals;
using testing::must;

const WallTime start = std::chrono::system_clock::from_time_t(1'900'000'000);

CertificateRules rules() {
  return {.hosts = {"usher-svc.usher.svc", "127.0.0.1", "::1"},
          .ca_validity = 90h,
          .leaf_validity = 24h};
}

std::size_t authorities(const CertificateSet& set) {
  return read_certificates(set.authority.certificate).size();
}

TEST_CASE("over many lifetimes no step breaks a replica or an API server that is one step behind") {
  CertificateSet set = must(rotate({}, rules(), {start}));
  int new_authorities = 0;
  for (WallTime now = start; now < start + 300h; now += 1h) {
    const CertificateSet next = must(rotate(set, rules(), {.now = now, .ca_is_registered = true}));
    if (next == set) continue;
    REQUIRE(is_servable({next.authority, set.leaf}));
    REQUIRE(is_servable({set.authority, next.leaf}));
    REQUIRE(read_certificates(set.leaf.certificate).front().not_after > now + 4h);
    REQUIRE(authorities(next) <= 2);
    new_authorities += next.authority.key != set.authority.key ? 1 : 0;
    set = next;
  }
  CHECK(new_authorities == 4);
  CHECK(authorities(set) == 1);
}

TEST_CASE("a new CA signs nothing until it is registered") {
  const CertificateSet first = must(rotate({}, rules(), {start}));
  const CertificateSet both =
      must(rotate(first, rules(), {.now = start, .renew_ca = true, .ca_is_registered = true}));
  CHECK(authorities(both) == 2);
  CHECK(both.leaf == first.leaf);
  CHECK(must(rotate(both, rules(), {start + 20h})) == both);
  CHECK_FALSE(must(rotate(both, rules(), {.now = start, .ca_is_registered = true})).leaf ==
              first.leaf);
}

TEST_CASE("a set that is of no use is mended in one step") {
  CertificateSet set = must(rotate({}, rules(), {start}));
  CertificateRules wanted = rules();
  WallTime now = start;
  SECTION("all expired") { now += 1000h; }
  SECTION("another host") { wanted.hosts.emplace_back("other.example"); }
  SECTION("the wrong key") { set.leaf.key = set.authority.key; }
  SECTION("no bundle") { set.authority.certificate = "garbage"; }

  const CertificateSet mended = must(rotate(set, wanted, {now}));
  REQUIRE(is_servable(mended));
  const Certificate leaf = read_certificates(mended.leaf.certificate).front();
  CHECK(leaf.not_after > now);
  for (const std::string& host : wanted.hosts) CHECK(leaf.is_for(host));
  CHECK(must(rotate(mended, wanted, {now})) == mended);
}

}  // namespace
}  // namespace usher::cluster
