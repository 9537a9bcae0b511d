#include "cluster/client/config.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

#include <fmt/core.h>

#include "cluster/client/contexts.h"
#include "cluster/client/url.h"
#include "engine/value/build.h"
#include "engine/value/text.h"
#include "engine/value/yaml.h"

namespace usher::cluster {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kServiceAccount = "/var/run/secrets/kubernetes.io/serviceaccount/";

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool exists(const std::string& file) {
  std::error_code ignored;
  return fs::exists(file, ignored);
}

// A path in a kubeconfig is relative to the file that holds it.
std::string path_at(const Node& field) {
  if (field.text().empty()) return {};
  std::error_code ignored;
  return fs::absolute(fs::path(field.where().file).parent_path() / field.text(), ignored).string();
}

// From the field `name`-data, or else the file that `name` gives.
Result<Material> material_at(const Node& parent, const std::string& name) {
  const Node data = parent[name + "-data"];
  if (data.text().empty()) return Material{.file = path_at(parent[name])};
  auto bytes = base64_decode(data.text());
  if (!bytes) return fail(data.where(), name + "-data is not base64");
  return Material{.data = *std::move(bytes)};
}

// The first file to name a thing wins.
Result<Node> find_named(const std::vector<Node>& files, const std::string& type, const Node& user,
                        const std::string& name) {
  for (const Node& file : files) {
    for (const Node& entry : file[type + "s"].items()) {
      if (entry["name"].text() == name) return entry[type];
    }
  }
  return fail(user.where(), fmt::format("the kubeconfig has no {} named \"{}\"", type, name));
}

Result<void> read_cluster(const Node& cluster, ClusterConfig& config) {
  config.server = cluster["server"].text();
  if (!contains(config.server, "://")) config.server.insert(0, "https://");
  if (const auto url = Url::parse(config.server); !url) {
    return fail(cluster["server"].where(), "server is " + url.error().message);
  }
  config.proxy_url = cluster["proxy-url"].text();
  if (const auto url = Url::parse(config.proxy_url);
      !config.proxy_url.empty() && (!url || url->tls)) {
    return fail(cluster["proxy-url"].where(), "proxy-url must be of the form http://HOST[:PORT]");
  }
  config.tls_server_name = cluster["tls-server-name"].text();
  config.skip_tls_verify = cluster["insecure-skip-tls-verify"].value().as_bool();
  USHER_TRY(config.certificate_authority, material_at(cluster, "certificate-authority"));
  return {};
}

Result<Document> describe_cluster(const Node& cluster, const ClusterConfig& config) {
  Arena arena;
  ObjectBuilder info(arena);
  for (const char* name : {"server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url"}) {
    if (cluster[name]) info.add(name, cluster[name].value());
  }
  USHER_TRY(const std::string authority, config.certificate_authority.read());
  info.add("certificate-authority-data", make_string(base64_encode(authority), arena));
  for (const Value extension : cluster["extensions"].value().items()) {
    if (extension["name"].as_string() == "client.authentication.k8s.io/exec") {
      info.add("config", extension["extension"]);
    }
  }
  return Document::copy_of(info.build_unique());
}

Result<ExecPlugin> read_plugin(const Node& exec, const Node& cluster, const ClusterConfig& config) {
  ExecPlugin plugin{.api_version = exec["apiVersion"].text(),
                    .command = exec["command"].text(),
                    .arguments = exec["args"].texts(),
                    .install_hint = exec["installHint"].text()};
  if (plugin.command.empty()) return fail(exec.where(), "exec needs a command");
  if (contains(plugin.command, "/")) plugin.command = path_at(exec["command"]);
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    return fail(exec["apiVersion"].where(),
                "exec.apiVersion must be client.authentication.k8s.io/v1 or v1beta1");
  }
  if (exec["interactiveMode"].text() == "Always") {
    return fail(exec["interactiveMode"].where(), "usher gives a credential plugin no terminal");
  }
  for (const Node& variable : exec["env"].items()) {
    plugin.environment.emplace_back(variable["name"].text(), variable["value"].text());
  }
  if (exec["provideClusterInfo"].value().as_bool()) {
    USHER_TRY(plugin.cluster_info, describe_cluster(cluster, config));
  }
  return plugin;
}

Result<void> read_user(const Node& user, const Node& cluster, ClusterConfig& config) {
  for (const char* name : {"auth-provider", "username", "as-uid", "as-user-extra"}) {
    if (user[name].value().size() > 0) {
      return fail(user[name].key_where(),
                  fmt::format("{} is not supported: use a token, a client certificate or an exec "
                              "plugin",
                              name),
                  Cause::kUnsupported);
    }
  }
  config.token = user["tokenFile"].text().empty() ? Material{.data = user["token"].text()}
                                                  : Material{.file = path_at(user["tokenFile"])};
  USHER_TRY(config.client_certificate, material_at(user, "client-certificate"));
  USHER_TRY(config.client_key, material_at(user, "client-key"));
  if (config.client_certificate.empty() != config.client_key.empty()) {
    return fail(user.where(), "client-certificate and client-key must come together");
  }
  if (user["exec"]) {
    USHER_TRY(config.exec, read_plugin(user["exec"], cluster, config));
  }
  config.impersonate_user = user["as"].text();
  config.impersonate_groups = user["as-groups"].texts();
  return {};
}

Result<std::vector<std::string>> find_files(const std::string& kubeconfig) {
  if (!kubeconfig.empty()) return std::vector{kubeconfig};
  if (const std::string listed = environment("KUBECONFIG"); !listed.empty()) {
    std::vector<std::string> paths;
    for (const std::string_view path : split(listed, ':')) {
      if (exists(std::string(path))) paths.emplace_back(path);
    }
    if (paths.empty()) return fail("no file in KUBECONFIG exists: " + listed);
    return paths;
  }
  const std::string usual = environment("HOME") + "/.kube/config";
  if (exists(usual)) return std::vector{usual};
  return fail("no cluster is configured: pass --kubeconfig, set KUBECONFIG, or run in a Pod",
              Cause::kUnavailable);
}

Result<std::vector<Node>> read_files(const std::vector<std::string>& paths) {
  std::vector<Node> files;
  for (const std::string& path : paths) {
    USHER_TRY(const std::string text, Material{.file = path}.read());
    USHER_TRY(const std::vector<Node> documents, parse_yaml(text, path));
    if (!documents.empty()) files.push_back(documents.front());
  }
  if (files.empty()) return fail({paths.front()}, "the kubeconfig is empty");
  return files;
}

Result<ClusterConfig> from_files(const std::vector<std::string>& paths, std::string context_name) {
  USHER_TRY(const std::vector<Node> files, read_files(paths));
  Node chooser = files.front();
  for (const Node& file : files) {
    if (!context_name.empty()) break;
    chooser = file["current-context"];
    context_name = chooser.text();
  }
  if (context_name.empty()) return fail({paths.front()}, "the kubeconfig has no current-context");

  USHER_TRY(const Node context, find_named(files, "context", chooser, context_name));
  USHER_TRY(const Node cluster,
            find_named(files, "cluster", context["cluster"], context["cluster"].text()));
  ClusterConfig config{.ns = context["namespace"].text()};
  USHER_CHECK(read_cluster(cluster, config));
  if (!context["user"].text().empty()) {
    USHER_TRY(const Node user, find_named(files, "user", context["user"], context["user"].text()));
    USHER_CHECK(read_user(user, cluster, config));
  }
  return config;
}

ClusterConfig from_pod(const std::string& host) {
  const std::string folder(kServiceAccount);
  const std::string port = environment("KUBERNETES_SERVICE_PORT");
  return {.server = "https://" + Url{.host = host, .port = port.empty() ? "443" : port}.authority(),
          .certificate_authority = {.file = folder + "ca.crt"},
          .token = {.file = folder + "token"},
          .ns = std::string(trim(Material{.file = folder + "namespace"}.read().value_or(""))),
          .in_cluster = true};
}

}  // namespace

Result<std::string> Material::read() const {
  if (file.empty()) return data;
  std::error_code ignored;
  if (fs::is_directory(file, ignored)) return fail({file}, "cannot read it: it is a folder");
  const std::ifstream in(file, std::ios::binary);
  if (!in) return fail({file}, "cannot read it: " + std::generic_category().message(errno));
  std::ostringstream text;
  text << in.rdbuf();
  return std::move(text).str();
}

Result<ClusterConfig> load_config(const std::string& kubeconfig, const std::string& context) {
  if (const std::string host = environment("KUBERNETES_SERVICE_HOST");
      !host.empty() && kubeconfig.empty() && context.empty() && environment("KUBECONFIG").empty()) {
    return from_pod(host);
  }
  USHER_TRY(const std::vector<std::string> paths, find_files(kubeconfig));
  return from_files(paths, context);
}

Result<Contexts> load_contexts(const std::string& kubeconfig) {
  USHER_TRY(const std::vector<Node> files, find_files(kubeconfig).and_then(read_files));
  Contexts contexts;
  for (const Node& file : files) {
    if (contexts.current.empty()) contexts.current = file["current-context"].text();
    for (const Node& entry : file["contexts"].items()) {
      std::string name = entry["name"].text();
      if (!name.empty() && std::ranges::count(contexts.names, name) == 0) {
        contexts.names.push_back(std::move(name));
      }
    }
  }
  return contexts;
}

}  // namespace usher::cluster
