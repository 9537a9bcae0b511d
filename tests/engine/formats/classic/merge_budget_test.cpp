#include "engine/formats/classic/mutate/merge_patch.h"
#include "engine/value/build.h"
#include "tests/support/testing.h"

namespace usher::mutate {
namespace {

bool changes(std::string_view text, Value object, Arena& arena) {
  Arena meter;
  context::Compiler compiler{.meter = meter};
  const auto patch = testing::must(MergePatch::compile(testing::node(text), compiler));
  const Environment environment;
  Inputs request(kube::Request::for_object(object), environment, arena);
  context::Scope scope(request, {});
  return testing::must(patch.apply(object, scope)) != object;
}

TEST_CASE("a merge patch stays within its budget") {
  struct Row {
    const char* patch;
    Budget budget;
  };
  const Row row = GENERATE(values<Row>({
      {"{$deleteFromPrimitiveList/list: '{{ request.object.list }}'}", {.steps = 100'000}},
      {"{list: '{{ request.object.list }}'}", {.bytes = 100'000}},
      // Either condition would fit alone.
      {"{(any): '{{ request.object.any }}', <(any): '{{ request.object.any }}'}",
       {.bytes = 100'000}},
  }));
  CAPTURE(row.patch);
  Arena stored;
  ArrayBuilder list(stored);
  for (int i = 0; i < 2000; ++i) list.push(Value::integer(i));
  const std::string alternatives(300, '|');
  const Value object =
      make_object({{"list", list.build()}, {"any", Value::string(alternatives)}}, stored);

  Arena arena;
  arena.set_budget(row.budget);
  CHECK_THROWS_AS(changes(row.patch, object, arena), BudgetExceeded);
}

TEST_CASE("a condition's variables are resolved once for all the items of a list") {
  Arena stored;
  const std::string wanted(10'000, 'a');
  const std::string last = "x" + wanted;
  const bool has_last = GENERATE(false, true);
  ArrayBuilder list(stored);
  for (int i = 0; i < 2000; ++i) list.push(make_object({{"id", Value::string("other")}}, stored));
  if (has_last) list.push(make_object({{"id", Value::string(last)}}, stored));
  const Value object =
      make_object({{"list", list.build()}, {"wanted", Value::string(wanted)}}, stored);

  Arena arena;
  arena.set_budget({.bytes = 1'000'000});
  CHECK(changes("{list: [{(id): 'x{{ request.object.wanted }}', met: true}]}", object, arena) ==
        has_last);
}

}  // namespace
}  // namespace usher::mutate
