#pragma once
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "engine/value/arena.h"
#include "engine/value/yaml.h"

namespace usher::fuzz {

// Each target defines this. It asserts what must hold of any input.
void run(std::string_view input);

// Small, so that a hang is a fault and not merely a costly input.
inline Budget budget() { return {.steps = 200'000, .bytes = 16 << 20}; }

// An object with a value of every sort.
inline Value sample() {
  static const Node node = parse_yaml(R"(
    apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop, labels: {app: web}, annotations: {a.b/c: '{"d": [1]}'}}
    spec:
      priority: -9223372036854775808
      share: 0.5
      hostPID: false
      overhead: null
      containers:
        - {name: a, image: 'corp.example/app:1.2.3', ports: [{containerPort: 80}], resources: {limits: {cpu: 500m}}}
        - {name: é, image: proxy, args: ['2024-02-29T10:00:00Z', 1h30m, 10.0.0.0/8, '']}
  )",
                                      "sample.yaml")
                               ->front();
  return node.value();
}

}  // namespace usher::fuzz

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers): libFuzzer's entry
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    usher::fuzz::run({reinterpret_cast<const char*>(data), size});
  } catch (const usher::BudgetExceeded&) {
    return -1;
  }
  return 0;
}
