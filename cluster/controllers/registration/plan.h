#pragma once
#include <set>
#include <string>
#include <vector>

#include "cluster/client/discovery.h"
#include "cluster/controllers/config/install.h"
#include "cluster/controllers/config/settings.h"
#include "engine/policy/policy_set.h"
#include "engine/value/document.h"

// What the webhook configurations should be. Nothing here does I/O.
namespace usher::cluster {

struct RegistrationOptions {
  Install install;
  std::string url;  // "https://host:port"; empty for the install's Service
  int service_port = 443;
  // Every webhook then fails open and soon.
  bool audit_only = false;
};

struct RegistrationInput {
  const PolicySet& policies;
  std::string revision;  // of the policies
  const Settings& settings;
  const Catalog& catalog;
  std::string ca_bundle;
  // The keys of policies whose match conditions the API server refuses. They get every request.
  std::set<std::string> without_conditions;
};

inline constexpr std::string_view kRevisionAnnotation = "usher/policies";

// The names of the configurations: mutating, validating, and the one that checks policies.
std::vector<std::string> registration_names(const Install& install);
// Those three, in that order. Each field that the API server would default is spelled out.
std::vector<Document> plan_registrations(const RegistrationOptions& options,
                                         const RegistrationInput& input);

// A configuration that only carries `conditions`, for a dry run that has the API server check them.
Document trial_registration(Value conditions);

}  // namespace usher::cluster
