# The cases of Kyverno's CLI suites that usher answers differently on purpose, each with its reason.
kyverno/test/cli/test/custom-functions: >-
  Kyverno drops the error of a foreach element that is not the last. In usher it is the rule's error.
