#include "engine/lint/server_defaults.h"

#include <algorithm>
#include <set>

#include "engine/value/text.h"

namespace usher::lint {
namespace {

using kube::Schema;

struct Defaults {
  std::string_view api_version;
  std::string_view kind;
  std::string_view path;
  std::string_view fields;
};

constexpr std::string_view kContainer =
    "imagePullPolicy resources terminationMessagePath terminationMessagePolicy";

// These go with the struct at the path, in whichever kind it appears.
constexpr Defaults kOfStructs[] = {
    {"v1", "Pod", "spec",
     "dnsPolicy restartPolicy schedulerName securityContext terminationGracePeriodSeconds"},
    {"v1", "Pod", "spec.containers", kContainer},
    {"v1", "Pod", "spec.ephemeralContainers", kContainer},
    {"v1", "Pod", "spec.containers.ports", "protocol"},
    {"v1", "Pod", "spec.containers.livenessProbe",
     "failureThreshold periodSeconds successThreshold timeoutSeconds"},
    {"v1", "Pod", "spec.containers.livenessProbe.httpGet", "path scheme"},
    {"v1", "Pod", "spec.containers.env.valueFrom.fieldRef", "apiVersion"},
    {"v1", "Pod", "spec.volumes.configMap", "defaultMode"},
    {"v1", "Pod", "spec.volumes.downwardAPI", "defaultMode"},
    {"v1", "Pod", "spec.volumes.hostPath", "type"},
    {"v1", "Pod", "spec.volumes.projected", "defaultMode"},
    {"v1", "Pod", "spec.volumes.projected.sources.serviceAccountToken", "expirationSeconds"},
    {"v1", "Pod", "spec.volumes.secret", "defaultMode"},
    {"v1", "Endpoints", "subsets.ports", "protocol"},
    {"v1", "PersistentVolume", "spec", "persistentVolumeReclaimPolicy volumeMode"},
    {"v1", "PersistentVolumeClaim", "spec", "volumeMode"},
    {"v1", "ReplicationController", "spec", "replicas"},
    {"v1", "Secret", "", "type"},
    {"v1", "Service", "spec",
     "allocateLoadBalancerNodePorts externalTrafficPolicy internalTrafficPolicy sessionAffinity "
     "type"},
    {"v1", "Service", "spec.ports", "protocol targetPort"},
    {"apps/v1", "DaemonSet", "spec", "revisionHistoryLimit updateStrategy"},
    {"apps/v1", "DaemonSet", "spec.updateStrategy", "rollingUpdate type"},
    {"apps/v1", "DaemonSet", "spec.updateStrategy.rollingUpdate", "maxSurge maxUnavailable"},
    {"apps/v1", "Deployment", "spec",
     "progressDeadlineSeconds replicas revisionHistoryLimit strategy"},
    {"apps/v1", "Deployment", "spec.strategy", "rollingUpdate type"},
    {"apps/v1", "Deployment", "spec.strategy.rollingUpdate", "maxSurge maxUnavailable"},
    {"apps/v1", "ReplicaSet", "spec", "replicas"},
    {"apps/v1", "StatefulSet", "spec",
     "persistentVolumeClaimRetentionPolicy podManagementPolicy replicas revisionHistoryLimit "
     "updateStrategy"},
    {"apps/v1", "StatefulSet", "spec.persistentVolumeClaimRetentionPolicy",
     "whenDeleted whenScaled"},
    {"apps/v1", "StatefulSet", "spec.updateStrategy", "rollingUpdate type"},
    {"apps/v1", "StatefulSet", "spec.updateStrategy.rollingUpdate", "partition"},
    {"autoscaling/v1", "HorizontalPodAutoscaler", "spec", "minReplicas"},
    {"autoscaling/v2", "HorizontalPodAutoscaler", "spec", "metrics minReplicas"},
    {"batch/v1", "CronJob", "spec",
     "concurrencyPolicy failedJobsHistoryLimit successfulJobsHistoryLimit suspend"},
    {"networking.k8s.io/v1", "NetworkPolicy", "spec", "podSelector policyTypes"},
    {"networking.k8s.io/v1", "NetworkPolicy", "spec.ingress.ports", "protocol"},
    {"scheduling.k8s.io/v1", "PriorityClass", "", "preemptionPolicy"},
    {"storage.k8s.io/v1", "StorageClass", "", "reclaimPolicy volumeBindingMode"},
};

// These are set in the kind itself, and not in a template for it. Admission plugins that run before
// any webhook set most of a Pod's.
constexpr Defaults kOfKinds[] = {
    {"v1", "Namespace", "metadata", "labels"},
    {"v1", "Pod", "spec",
     "enableServiceLinks preemptionPolicy priority serviceAccount serviceAccountName tolerations"},
    {"batch/v1", "Job", "spec",
     "backoffLimit completionMode completions manualSelector parallelism podReplacementPolicy "
     "suspend"},
};

std::set<std::pair<const Schema*, std::string_view>> index_structs() {
  std::set<std::pair<const Schema*, std::string_view>> index;
  for (const auto& [api_version, kind, path, fields] : kOfStructs) {
    const Schema* schema = kube::builtin_schema(kube::GroupVersionKind::of(api_version, kind));
    for (const std::string_view step : split(path, '.')) {
      if (schema != nullptr && !step.empty()) schema = schema->field(step);
      if (schema != nullptr && schema->type == Schema::Type::kList) schema = schema->element;
    }
    for (const std::string_view field : split(fields, ' ')) index.emplace(schema, field);
  }
  return index;
}

}  // namespace

bool server_defaults(const Type::Option& owner, std::string_view path, std::string_view field) {
  static const auto of_structs = index_structs();
  return of_structs.contains({owner.schema, field}) ||
         std::ranges::any_of(kOfKinds, [&](const Defaults& row) {
           return row.kind == owner.kind && row.path == path &&
                  std::ranges::count(split(row.fields, ' '), field) > 0;
         });
}

}  // namespace usher::lint
