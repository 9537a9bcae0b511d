#include "cluster/controllers/registration/merge.h"

#include <algorithm>

#include "cluster/controllers/config/install.h"
#include "cluster/controllers/registration/json_form.h"
#include "engine/value/text.h"

namespace usher::cluster {
namespace {

using namespace json_form;

void keep_added_exclusions(Json& webhook, const Json& actual) {
  const Json::json_pointer terms("/namespaceSelector/matchExpressions");
  const Json ours = webhook.value(terms, Json::array());
  const auto is_in = [](const Json& list, const Json& term) {
    return std::find(list.begin(), list.end(), term) != list.end();
  };
  // In the order that they have, so that a write of theirs is not answered by one of ours.
  Json kept = Json::array();
  for (const Json& term : actual.value(terms, Json::array())) {
    const bool excludes = term["operator"] == "NotIn" || term["operator"] == "DoesNotExist";
    if (is_in(ours, term) || (excludes && term["key"] != kNameLabel)) kept.push_back(term);
  }
  for (const Json& term : ours) {
    if (!is_in(kept, term)) kept.push_back(term);
  }
  if (!kept.empty()) webhook[terms] = kept;
}

}  // namespace

Document reconciled(Value actual, Value planned) {
  if (actual.is_null()) return Document::copy_of(planned);
  const Json before = json_of(actual);
  const Json wanted = json_of(planned);
  const Json::json_pointer plan = Json::json_pointer("/metadata/annotations") / kPlanAnnotation;
  // After a change of plan, what others added cannot be told from what the last plan had.
  const bool same_plan = before.value(plan, "") == wanted.value(plan, "");

  Json after = before;
  const Json added =
      Json::parse(before.value(Json::json_pointer("/metadata/annotations") / kAddedAnnotation, ""),
                  nullptr, false);
  for (const char* part : {"labels", "annotations"}) {
    if (!added.contains(part) || !after["metadata"].contains(part)) continue;
    for (const Json& key : added[part])
      after["metadata"][part].erase(key.is_string() ? key.get<std::string>() : "");
  }
  after["metadata"].merge_patch(wanted["metadata"]);
  const bool injected =
      std::ranges::any_of(after["metadata"]["annotations"].get_ref<const Json::object_t&>(),
                          [](const auto& each) { return contains(each.first, "/inject-"); });
  after.erase("webhooks");
  for (Json webhook : wanted.value("webhooks", Json::array())) {
    for (const Json& existing : before.value("webhooks", Json::array())) {
      const Json bundle = existing["clientConfig"].value("caBundle", Json());
      if (injected && !bundle.is_null()) webhook["clientConfig"]["caBundle"] = bundle;
      if (same_plan && existing["name"] == webhook["name"])
        keep_added_exclusions(webhook, existing);
    }
    after["webhooks"].push_back(webhook);
  }
  return document_of(after);
}

}  // namespace usher::cluster
