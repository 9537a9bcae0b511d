{{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
{{- $text := $.Files.Get $path }}
{{- $group := ($text | fromYaml).spec.group }}
{{- if or (eq $group "usher.internal") (and $.Values.crds.install (or $.Values.crds.reports (ne $group "wgpolicyk8s.io"))) }}
---
{{ $text }}
{{- end }}
{{- end }}
