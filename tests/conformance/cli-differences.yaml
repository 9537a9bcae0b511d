# The cases of Kyverno's CLI suites that usher answers differently on purpose, each with its reason.
kyverno/test/cli/test/custom-functions: >-
  Kyverno drops the error of a foreach element that is not the last. In usher it is the rule's error.
kyverno/test/cli/test-mutating-admission-policy/with-two-params: >-
  Kyverno gives the policy all selected parameters as one list, params.items. An API server runs it once
  with each, and so does usher: the policy would fail in a cluster.
policies/other-mpol/prepend-image-registry/.kyverno-test: >-
  Two of its rows name a patchedResources file that does not hold their Pod. Kyverno drops such a row
  unchecked; usher fails it, unless --lenient.
