- name: add if absent, and remove by null
  rule: {mutate: {patchStrategicMerge: {metadata: {labels: {+(a): new, +(b): new, c: null}}}}}
  object: {metadata: {labels: {a: old, c: old}}}
  want: pass
  gives: {metadata: {labels: {a: old, b: new}}}
- name: a map from a variable merges, and its nulls remove
  rule: {mutate: {patchStrategicMerge: {spec: {to: "{{ request.object.spec.from }}"}}}}
  object: {spec: {from: &from {a: {new: 1}, b: null, c: 1}, to: {a: {old: 1}, b: 1, d: null}}}
  want: pass
  gives: {spec: {from: *from, to: {a: {old: 1, new: 1}, c: 1, d: null}}}
- name: a patch that changes nothing is a skip
  rule: {mutate: {patchStrategicMerge: {metadata: {name: web}}}}
  want: skip
- name: a null under a map that is absent makes the map
  rule: {mutate: {patchStrategicMerge: {spec: {limits: {cpu: null}}}}}
  object: {spec: {a: 1}}
  want: pass
  gives: {spec: {a: 1, limits: {}}}
- name: a new item goes first
  rule: {mutate: {patchStrategicMerge: {spec: {containers: [{name: new, image: proxy}]}}}}
  object: &pod {spec: {containers: [&a {name: a, image: app}, &b {name: b, image: "app:latest"}]}}
  want: pass
  gives: {spec: {containers: [{name: new, image: proxy}, *a, *b]}}
- name: an item that is merged keeps its place
  rule: {mutate: {patchStrategicMerge: {spec: {containers: [{name: b, tty: true}]}}}}
  object: *pod
  want: pass
  gives: &b-has-tty {spec: {containers: [*a, {<<: *b, tty: true}]}}
  differs: it moves the item to the front
- name: a condition picks the items to edit
  rule: {mutate: {patchStrategicMerge: {spec: {containers: [{(image): "*:latest", tty: true}]}}}}
  object: *pod
  want: pass
  gives: *b-has-tty
  differs: it moves the item to the front
- name: items with no name or an empty one are left as they are
  rule: {mutate: {patchStrategicMerge: {spec: {containers: [{(name): "?*", tty: true}]}}}}
  object: {spec: {containers: [*a, name: "", {}]}}
  want: pass
  gives: {spec: {containers: [{<<: *a, tty: true}, name: "", {}]}}
  differs: it replaces the first item with the second, and drops the third
- name: a global anchor guards the whole patch
  rule: {mutate: {patchStrategicMerge: {spec: {containers: [<(image): "other/*"], hostPID: false}}}}
  object: *pod
  want: skip
- name: a list without a merge key is replaced
  rule: {mutate: {patchStrategicMerge: {spec: {tolerations: [key: new]}}}}
  object: {spec: {tolerations: [key: old]}}
  want: pass
  gives: {spec: {tolerations: [key: new]}}
- name: an anchored item leaves the rest of a custom resource's list
  rule:
    match: {any: [resources: {kinds: [Widget]}]}
    mutate: {patchStrategicMerge: {parts: [{(name): a, size: 2}]}}
  object: &widget {apiVersion: example.test/v1, kind: Widget, metadata: {name: w, namespace: shop}, parts: [name: a, name: b]}
  want: pass
  gives: {<<: *widget, parts: [{name: a, size: 2}, name: b]}
  differs: it drops the other items
- name: the delete directive
  rule: {mutate: {patchStrategicMerge: {spec: {containers: [{name: a, $patch: delete}]}}}}
  object: *pod
  want: pass
  gives: {spec: {containers: [*b]}}
- name: the replace directive
  rule: {mutate: {patchStrategicMerge: {spec: {nodeSelector: {$patch: replace, b: "2"}}}}}
  object: {spec: {nodeSelector: {a: "1"}}}
  want: pass
  gives: {spec: {nodeSelector: {b: "2"}}}
- name: a patch of the wrong type is an error, and changes nothing
  rule: {mutate: {patchStrategicMerge: {spec: {hostPID: true, containers: {a: 1}}}}}
  object: *pod
  want: error
  blocks: true

- name: a JSON Patch makes parents and escapes keys
  rule: {mutate: {patchesJson6902: '[{op: add, path: /metadata/labels/a~1b, value: c}]'}}
  want: pass
  gives: {metadata: {labels: {a/b: c}}}
- name: a value cannot add operations to a JSON Patch
  rule:
    mutate:
      patchesJson6902: |
        - op: add
          path: /spec/b
          value: {{ request.object.spec.a }}
  object: {spec: {a: &hostile "x\n- {op: add, path: /spec/hostPID, value: true}"}}
  want: pass
  gives: {spec: {a: *hostile, b: *hostile}}
  differs: it parses the value as part of the patch
- name: a number becomes text where the field holds text
  rule: {mutate: {patchesJson6902: '[{op: add, path: /metadata/labels/count, value: "{{ request.object.spec.a }}"}]'}}
  object: {spec: {a: 3}}
  want: pass
  gives: {metadata: {labels: {count: "3"}}, spec: {a: 3}}
- name: a descending loop can remove by index
  rule:
    mutate:
      foreach:
        - list: request.object.spec.args
          order: Descending
          preconditions: {all: [{key: "{{ element }}", operator: Equals, value: drop}]}
          patchesJson6902: '[{op: remove, path: "/spec/args/{{ elementIndex }}"}]'
  object: {spec: {args: [drop, keep, drop, drop]}}
  want: pass
  gives: {spec: {args: [keep]}}
- name: later rules see earlier changes
  rules:
    - {name: a, mutate: {patchStrategicMerge: {spec: {a: 1}}}}
    - {name: b, mutate: {patchStrategicMerge: {spec: {b: "{{ request.object.spec.a }}"}}}}
    - {name: c, validate: {pattern: {spec: {b: 1}}}}
  want: pass pass pass
  gives: {spec: {a: 1, b: 1}}
- name: targets change, and the trigger does not
  rule:
    mutate:
      targets: [{apiVersion: v1, kind: ConfigMap, namespace: shop, name: "a*"}]
      patchStrategicMerge: {data: {by: "{{ request.object.metadata.name }} for {{ target.metadata.name }}"}}
  stored:
    - &map {apiVersion: v1, kind: ConfigMap, metadata: {name: a1, namespace: shop}}
    - {<<: *map, metadata: {name: b1, namespace: shop}}
  want: pass
  makes: [{<<: *map, data: {by: web for a1}}]

- name: the template of a ReplicaSet stays its Deployment's
  rule: &cost {mutate: {patchStrategicMerge: {metadata: {labels: {cost: x}}}}}
  object: &owned
    apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: web, namespace: shop, ownerReferences: [{kind: Deployment, name: web, controller: true}]}
    spec: {template: {metadata: {labels: {app: web}}}}
  want: skip
  says: the Pod template is its owner's
  differs: Kyverno changes it, and the Deployment then makes one ReplicaSet after another
- name: whichever rule patches it
  rule:
    match: {any: [resources: {kinds: [ReplicaSet]}]}
    mutate: {patchesJson6902: "[{op: add, path: /spec/template/metadata/labels/cost, value: x}]"}
  object: *owned
  want: skip
  differs: as above
- name: a ReplicaSet with no owner is patched
  rule: *cost
  object: &free {<<: *owned, metadata: {name: web, namespace: shop}}
  want: pass
  gives: {<<: *free, spec: {template: {metadata: {labels: {app: web, cost: x}}}}}
# A mutation edits just what it names, and must fit its kind.
- name: an anchored item that gives its merge key edits that item only
  rule: {mutate: {patchStrategicMerge: {spec: {hostAliases: [{ip: 10.0.0.2, +(hostnames): [b]}]}}}}
  object: {spec: {hostAliases: [{ip: 10.0.0.1}, {ip: 10.0.0.2}]}}
  want: pass
  gives: {spec: {hostAliases: [{ip: 10.0.0.1}, {ip: 10.0.0.2, hostnames: [b]}]}}
- name: an item that is picked by its name may get another merge key
  rule: {mutate: {patchStrategicMerge: {spec: {containers: [{(name): c, ports: [{(name): web, containerPort: 8080}]}]}}}}
  object: {spec: {containers: [{name: c, ports: [{name: web, containerPort: 80}, {containerPort: 81}]}]}}
  want: pass
  gives: {spec: {containers: [{name: c, ports: [{name: web, containerPort: 8080}, {containerPort: 81}]}]}}
- name: an anchor edits items that have no name
  rule: {mutate: {patchStrategicMerge: {spec: {tolerations: [{(key): spot, tolerationSeconds: 5}]}}}}
  object: {spec: {tolerations: [{key: spot}, {key: gpu}]}}
  want: pass
  gives: {spec: {tolerations: [{key: spot, tolerationSeconds: 5}, {key: gpu}]}}
- name: a port with no protocol is TCP
  rule: {mutate: {patchStrategicMerge: {spec: {containers: [{name: c, ports: [{containerPort: 53, protocol: UDP}]}]}}}}
  object: {spec: {containers: [{name: c, ports: [{containerPort: 53}]}]}}
  want: pass
  gives: {spec: {containers: [{name: c, ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53}]}]}}
- name: a label is text
  rule: {mutate: {patchStrategicMerge: {metadata: {labels: {big: '{{ `1` > `0` }}'}}}}}
  want: pass
  gives: {metadata: {labels: {big: 'true'}}}
- name: a value of the wrong type is an error, and changes nothing
  rule: {mutate: {patchStrategicMerge: {spec: {containers: [{name: c, ports: [{containerPort: web}]}]}}}}
  want: error
  says: Pod.spec.containers[0].ports[0].containerPort takes a whole number
- name: an item's own fault is not the patch's, though the item has moved
  rule: {mutate: {patchStrategicMerge: {spec: {containers: [{name: new}, {name: c, image: b}]}}}}
  object: {spec: {containers: [{name: c, tty: often}]}}
  want: pass
  gives: {spec: {containers: [{name: new}, {name: c, tty: often, image: b}]}}
- name: an item that a patch only moves is not held against its namesake
  rule: {mutate: {patchesJson6902: '[{op: add, path: /spec/volumes/0, value: {name: new}}]'}}
  object: {spec: {volumes: [{name: x, secret: 1}, {name: x}, {name: x, secret: 2}]}}
  want: pass
  gives: {spec: {volumes: [{name: new}, {name: x, secret: 1}, {name: x}, {name: x, secret: 2}]}}
- name: a fault that a patch brings to an item that has moved is the patch's
  rule: {mutate: {patchStrategicMerge: {spec: {containers: [{name: new}, {name: c, stdin: often}]}}}}
  object: {spec: {containers: [{name: c, tty: often}]}}
  want: error
  says: Pod.spec.containers[1].stdin takes true or false
- name: an unquoted variable in a JSON Patch is read, and adds no operation
  rule: {mutate: {patchesJson6902: "- {op: add, path: /spec/priority, value: {{ request.object.metadata.labels.a }}}\n- op: add\n  path: /spec/hostname\n  value: {{ request.object.metadata.labels.b }}"}}
  object: {metadata: {labels: {a: '7', b: "x\n- op: remove"}}}
  want: pass
  gives: {metadata: {labels: {a: '7', b: "x\n- op: remove"}}, spec: {priority: 7, hostname: "x\n- op: remove"}}
- name: a variable may hold hashes within hashes
  rule: {mutate: {patchStrategicMerge: {metadata: {annotations: {a: '{{ to_string({a: {b: `1`}}) }}'}}}}}
  want: pass
  gives: {metadata: {annotations: {a: '{"a":{"b":1}}'}}}
- name: a variable that is not closed is pointed out
  rule: {mutate: {patchStrategicMerge: {metadata: {annotations: {a: '{{ request.name }'}}}}}
  warns: has no }} to close it
  want: pass
  gives: {metadata: {annotations: {a: '{{ request.name }'}}}
