{{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
{{- $text := $.Files.Get $path }}
{{- if or $.Values.crds.install (ne ($text | fromYaml).spec.group "kyverno.io") }}
---
{{ $text }}
{{- end }}
{{- end }}
