#pragma once
#include <string>
#include <string_view>

#include "engine/value/arena.h"
#include "engine/value/value.h"

namespace usher::cluster {

// A digest of what usher meant an object to be. It tells a plan that changed from an edit.
inline constexpr const char* kPlanAnnotation = "usher/plan";

// One installation of usher. The names of all its objects derive from these two.
struct Install {
  std::string name = "usher";
  std::string ns = "usher";

  std::string service() const { return name + "-svc"; }
  std::string service_host() const { return service() + "." + ns + ".svc"; }
  std::string tls_secret() const { return name + "-tls"; }
  std::string leader_lease() const { return name + "-leader"; }
  std::string replica_lease_prefix() const { return name + "-replica-"; }
  // The ClusterRole that owns the registrations, so that they go when usher is uninstalled.
  std::string owner_role() const { return name + ":core"; }

  // The labels of every object that usher makes for itself.
  Value labels(Arena& arena) const;
  // Theirs too: Argo CD 2 takes one of those labels for its own, and would prune the object.
  static Value annotations(Arena& arena);
  // {name, namespace, labels, annotations} for such an object in usher's namespace.
  Value metadata(std::string_view object_name, Arena& arena) const;
};

// The first `bytes` (up to 32) of the SHA-256 of `text`, in hexadecimal. Clusters store these, so
// they are the same in every process and release.
std::string fingerprint(std::string_view text, std::size_t bytes = 8);
// Up to 32 bytes that nobody can guess, likewise.
std::string random_hex(std::size_t bytes);

}  // namespace usher::cluster
