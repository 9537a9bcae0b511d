#include "engine/admission/inputs.h"

#include "engine/kube/plural.h"
#include "engine/value/build.h"

namespace usher::admission {

std::string_view Inputs::plural() {
  if (plural_.empty()) plural_ = request().admission["resource"]["resource"].as_string();
  if (!plural_.empty() || is_plain_json()) return plural_;
  const kube::GroupVersionKind kind = request().kind;
  const auto known =
      variables_.lookup().resources({std::string(kind.group), "*", std::string(kind.kind), ""});
  return plural_ =
             arena().copy(known.empty() ? kube::likely_plural(kind.kind) : known.front().plural);
}

Value Inputs::admission_request() {
  const kube::Request& given = request();
  if (!given.admission["resource"].is_null()) return given.admission;
  if (!admission_request_.is_null() || is_plain_json()) return admission_request_;
  const auto named = [&](std::string_view key, std::string_view name) {
    return make_object({{"group", Value::string(given.kind.group)},
                        {"version", Value::string(given.kind.version)},
                        {key, Value::string(name)}},
                       arena());
  };
  ObjectBuilder fields(arena());
  fields.add("uid", Value::string(""));
  for (const char* key : {"kind", "requestKind"}) fields.add(key, named("kind", given.kind.kind));
  for (const char* key : {"resource", "requestResource"})
    fields.add(key, named("resource", plural()));
  fields.add("operation", Value::string(to_string(given.operation)));
  fields.add("userInfo", given.user_info.is_null() ? Value::object() : given.user_info);
  fields.add("object", given.object);
  fields.add("oldObject", given.old_object);
  fields.add("dryRun", Value::boolean(false));
  fields.add("options", Value());
  const bool is_namespace = given.kind.is_namespace();
  for (const auto& [key, text] :
       {std::pair("name", given.name), std::pair("namespace", is_namespace ? given.name : given.ns),
        std::pair("subResource", given.subresource)}) {
    if (!text.empty()) fields.add(key, Value::string(text));
  }
  fields.append(given.admission.members());
  return admission_request_ = fields.build_unique();
}

cel::Val Inputs::namespace_object() {
  if (request().ns.empty()) return {};
  if (namespace_object_) return *namespace_object_;
  const Result<Value> found = variables_.lookup().namespace_object(request().ns, arena());
  if (!found && found.error().cause != Cause::kUnavailable) {
    return cel::make_error({"cannot read namespace ", request().ns, ": ", found.error().message},
                           arena());
  }
  return namespace_object_.emplace(cel::Val::of(found.value_or(Value())));
}

}  // namespace usher::admission
