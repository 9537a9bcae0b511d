#pragma once
#include <memory>
#include <string>

#include "cluster/client/api.h"
#include "engine/kube/object.h"

namespace usher::cluster {

struct Event {
  kube::ObjectRef regarding;
  std::string regarding_uid;
  kube::ObjectRef related;  // optional
  bool warning = false;
  std::string reason;      // "PolicyError"
  std::string action;      // "Resource Generated", or "None"
  std::string message;     // cut to 1 KiB
  std::string controller;  // "kyverno-generate"
  // Whether a repeat is another occurrence, to be counted in the Event's series.
  bool counts_repeats = false;
};

// Writes events.k8s.io Events from a thread of its own, as best it can: one that it wrote in the
// last ten minutes is merged with that, and whatever exceeds a few each second is dropped. Any
// thread may use it.
class EventRecorder {
 public:
  // `instance` names this replica.
  EventRecorder(const Api& api, std::string instance);
  EventRecorder(const EventRecorder&) = delete;
  EventRecorder& operator=(const EventRecorder&) = delete;
  ~EventRecorder();

  // Never waits.
  void record(Event event);

 private:
  class Writer;
  std::unique_ptr<Writer> writer_;
};

}  // namespace usher::cluster
