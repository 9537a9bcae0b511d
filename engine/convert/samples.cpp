#include "engine/convert/samples.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/kube/duration.h"
#include "engine/kube/image.h"
#include "engine/kube/quantity.h"
#include "engine/kube/wildcard.h"
#include "engine/value/build.h"
#include "engine/value/text.h"

namespace usher::convert {

struct Sampler::Place {
  Sort sort() const {
    if (sort_of(type) != Sort::kAny) return sort_of(type);
    if (probe->item) return Sort::kList;
    return probe->fields.empty() && !probe->key && !probe->entry ? Sort::kAny : Sort::kMap;
  }

  Place below(const Probe* inner, std::string_view inner_name, Type inner_type) const {
    static const Probe unread;
    if (inner == nullptr) inner = &unread;
    return {inner, inner_name, inner->type != nullptr ? inner->type : inner_type};
  }

  Place item() const {
    Place place = below(probe->item.get(), name, type != nullptr ? type->element : nullptr);
    place.outer = probe;
    if (type != nullptr && !type->merge_keys.empty()) place.merge_key = type->merge_keys[0];
    return place;
  }

  std::vector<Place> members() const {
    const auto type_at = [this](std::string_view key) {
      return type != nullptr ? type->field(key) : nullptr;
    };
    std::vector<Place> all;
    all.reserve(probe->fields.size());
    for (const auto& [key, inner] : probe->fields) all.push_back(below(&inner, key, type_at(key)));
    std::vector<std::string_view> keys;
    if (!merge_key.empty()) keys.push_back(merge_key);
    for (const Value key : probe->key ? probe->key->values : std::vector<Value>())
      keys.push_back(key.as_string());
    // Another key than those that the rule names.
    if (type == nullptr || type->fields.empty()) keys.emplace_back("a");
    if ((probe->key || (probe->type != nullptr && probe->fields.empty())) && type != nullptr &&
        !type->fields.empty())
      keys.push_back(type->fields.back().name);
    for (const std::string_view key : keys) {
      if (!key.empty() && std::ranges::count(all, key, &Place::name) == 0)
        all.push_back(below(probe->entry.get(), key, type_at(key)));
    }
    return all;
  }

  const Probe* probe;
  std::string_view name;
  Type type = nullptr;
  const Probe* outer = nullptr;  // the list that it is an item of
  std::string_view merge_key;    // which such an item always has, unlike the others'
};

namespace {

bool has_distinct_keys(std::span<const Value> items, std::string_view key) {
  return key.empty() || std::ranges::all_of(items, [&](Value item) {
           return item[key] != Value::string("") && !item[key].is_null() &&
                  std::ranges::count(items, item[key], [key](Value other) { return other[key]; }) ==
                      1;
         });
}

}  // namespace

Sampler::Sampler(const Notebook& book, Arena& arena) : book_(book), arena_(arena) {}

bool Sampler::happens(double chance) {
  return static_cast<double>(random_() % 1000) < chance * 1000;
}

std::vector<Sampler::Place> Sampler::roots() const {
  std::vector<Place> all{{&book_.object, "object", book_.object.type}};
  for (const auto& [probe, name] :
       {std::pair(&book_.pod, "pod"), std::pair(&book_.user, "userInfo"),
        std::pair(&book_.namespace_labels, "namespaceLabels")}) {
    if (probe->type != nullptr) all.push_back({probe, name, probe->type});
  }
  for (const auto& [plural, probe] : book_.looked_up) all.push_back({&probe, plural, probe.type});
  return all;
}

std::vector<Value> Sampler::leaves(const Place& place) const {
  std::vector<Value> all = place.probe->values;
  if (place.outer != nullptr)
    all.insert(all.end(), place.outer->values.begin(), place.outer->values.end());
  const auto add = [&](std::initializer_list<const char*> texts) {
    for (const char* text : texts) all.push_back(Value::string(text));
  };
  const Sort sort = place.sort();
  const bool has_number = std::ranges::any_of(all, &Value::is_number);
  const bool is_amount = place.type != nullptr && place.type->is_quantity;
  if (sort == Sort::kBool) return {Value::boolean(true), Value::boolean(false)};
  if (sort == Sort::kInteger || sort == Sort::kReal || (sort == Sort::kAny && has_number)) {
    std::erase_if(all, [sort](Value each) {
      return !each.is_number() && (sort != Sort::kAny || !parse_int(each.as_string()));
    });
    all.insert(all.end(), {Value::integer(0), Value::integer(1), Value::integer(7)});
    return all;
  }
  add({"a", "b", "", "1", "5m", "1Gi", "*", "a*", "\\E"});
  if (is_amount) add({"0", "1000m", "2"});
  const bool is_image = place.name == "image" && book_.registries;
  if (is_image) {
    add({"a/b:1", "localhost/a", "c.io:5000/a/b",
         "c.io/a:1@sha256:0000000000000000000000000000000000000000000000000000000000000000",
         "a@sha256:0000000000000000000000000000000000000000000000000000000000000000"});
    for (const Value host : book_.registries->values)
      all.push_back(make_string(fmt::format("{}/a", host.as_string()), arena_));
  }
  const bool is_word = place.probe->is_word || (place.outer != nullptr && place.outer->is_word);
  const bool is_plain = place.probe->is_plain || is_word;
  // What an API server would refuse has no right answer.
  std::erase_if(all, [&](Value each) {
    const std::string_view text = each.as_string();
    if (!each.is_string()) return sort != Sort::kAny || !each.is_scalar();
    const bool is_quantity = kube::Quantity::parse(text).has_value();
    return (is_amount && !is_quantity) ||
           (is_plain && text.find_first_of("*?|&!<>\\") != std::string_view::npos) ||
           (is_word && (is_quantity || kube::parse_duration(text))) ||
           (is_image && !kube::ImageReference::parse(text));
  });
  return all;
}

Value Sampler::make_list(const Place& place, double chance) {
  const Place item = place.item();
  ArrayBuilder items(arena_);
  const std::size_t count = happens(0.5) ? 1 : random_() % 4;
  for (std::size_t tries = 0; items.size() < count && tries < 4 * count; ++tries) {
    std::vector<Value> longer(items.view().begin(), items.view().end());
    longer.push_back(make(item, chance));
    if (has_distinct_keys(longer, item.merge_key)) items.push(longer.back());
  }
  return items.build();
}

Value Sampler::make(const Place& place, double chance) {
  if (place.sort() == Sort::kList) return make_list(place, chance);
  if (place.sort() != Sort::kMap) {
    const std::vector<Value> all = leaves(place);
    // The rule's own values come first, and matter most.
    const std::size_t own = std::min(place.probe->values.size(), all.size());
    return all[random_() % (own > 0 && happens(0.6) ? own : all.size())];
  }
  ObjectBuilder members(arena_);
  for (const Place& member : place.members()) {
    if (member.name == place.merge_key || happens(chance))
      members.add(member.name, make(member, chance));
  }
  return members.build();
}

Value Sampler::any(double chance) {
  ObjectBuilder sample(arena_);
  for (const Place& root : roots()) sample.add(root.name, make(root, chance));
  return sample.build_unique();
}

void Sampler::vary(const Place& place, Value current, const std::function<void(Value)>& give) {
  constexpr double kUsually = 0.8;
  if (place.sort() != Sort::kList && place.sort() != Sort::kMap)
    return static_cast<void>(std::ranges::for_each(leaves(place), give));
  if (place.sort() == Sort::kList) {
    const Place item = place.item();
    give(Value::array());
    const auto others = current.items().subspan(std::min<std::size_t>(1, current.items().size()));
    vary(item, current.items().empty() ? make(item, kUsually) : current.items()[0],
         [&](Value changed) {
           ArrayBuilder items(arena_);
           items.append(others);
           items.push(changed);
           if (has_distinct_keys(items.view(), item.merge_key)) give(items.build());
         });
    return;
  }
  if (!current.is_object()) current = make(place, kUsually);
  give(Value::object());
  for (const Place& member : place.members()) {
    give(without(current, member.name, arena_));
    vary(member, current[member.name],
         [&](Value changed) { give(with(current, member.name, changed, arena_)); });
  }
}

std::vector<Value> Sampler::variations(Value base, std::size_t most) {
  std::vector<Value> all;
  for (const Place& root : roots())
    vary(root, base[root.name],
         [&](Value changed) { all.push_back(with(base, root.name, changed, arena_)); });
  for (std::size_t i = 0; all.size() > most && i < most; ++i)
    std::swap(all[i], all[i + random_() % (all.size() - i)]);
  all.resize(std::min(all.size(), most));
  return all;
}

}  // namespace usher::convert
