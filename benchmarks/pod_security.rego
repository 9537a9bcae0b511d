# The checks of the 17 Pod Security policies, for OPA to answer AdmissionReviews with.
package system

main := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": object.union({"uid": input.request.uid, "allowed": count(faults) == 0}, reason),
}

default reason := {}

reason := {"status": {"code": 400, "message": concat("; ", faults)}} if count(faults) > 0

spec := input.request.object.spec

containers := [c | some list in ["containers", "initContainers", "ephemeralContainers"]; some c in spec[list]]

# The security contexts of the Pod and of its containers.
contexts := [holder.securityContext | some holder in array.concat([spec], containers)]

added contains name if some name in containers[_].securityContext.capabilities.add

faults contains "adds a capability beyond the baseline" if {
	some name in added
	not name in {
		"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
		"NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
	}
}

faults contains "adds a capability" if count(added - {"NET_BIND_SERVICE"}) > 0

faults contains "does not drop all capabilities" if {
	some c in containers
	not "ALL" in object.get(c, ["securityContext", "capabilities", "drop"], [])
}

faults contains "shares a host namespace" if {
	some field in ["hostIPC", "hostNetwork", "hostPID"]
	spec[field]
}

faults contains "mounts a host path" if spec.volumes[_].hostPath

faults contains "takes a host port" if containers[_].ports[_].hostPort != 0

faults contains "is a host process" if containers[_].securityContext.windowsOptions.hostProcess

faults contains "may escalate privileges" if {
	some c in containers
	not c.securityContext.allowPrivilegeEscalation == false
}

faults contains "is privileged" if containers[_].securityContext.privileged

faults contains "unmasks /proc" if containers[_].securityContext.procMount != "Default"

faults contains "sets an SELinux type" if {
	type := contexts[_].seLinuxOptions.type
	not type in {"container_t", "container_init_t", "container_kvm_t"}
}

faults contains "sets an SELinux user or role" if {
	some field in ["user", "role"]
	contexts[_].seLinuxOptions[field]
}

faults contains "runs as user 0" if contexts[_].runAsUser <= 0

# What a container has at `path` of its security context, or else inherits from the Pod's.
effective(c, path) := object.get(object.get(c, "securityContext", {}), path, inherited) if {
	inherited := object.get(object.get(spec, "securityContext", {}), path, null)
}

faults contains "may run as root" if {
	some c in containers
	effective(c, ["runAsNonRoot"]) != true
}

faults contains "overrides AppArmor" if {
	some key, profile in input.request.object.metadata.annotations
	startswith(key, "container.apparmor.security.beta.kubernetes.io/")
	profile != "runtime/default"
	not startswith(profile, "localhost/")
}

confining := {"RuntimeDefault", "Localhost"}

faults contains "turns seccomp off" if {
	type := contexts[_].seccompProfile.type
	not type in confining
}

faults contains "has no seccomp profile" if {
	some c in containers
	not effective(c, ["seccompProfile", "type"]) in confining
}

faults contains "sets an unsafe sysctl" if {
	name := spec.securityContext.sysctls[_].name
	not name in {
		"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.ip_unprivileged_port_start",
		"net.ipv4.tcp_syncookies", "net.ipv4.ping_group_range",
	}
}

faults contains "has a volume of a restricted type" if {
	some field, _ in spec.volumes[_]
	not field in {
		"name", "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral",
		"persistentVolumeClaim", "projected", "secret",
	}
}
