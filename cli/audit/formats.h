#pragma once
#include <functional>
#include <string>
#include <string_view>

#include "cli/audit/survey.h"

// The forms in which `scan` and `apply` give a Survey. docs/formats.md describes each. They write
// as they go, and whatever came from a resource or a policy stays text.
namespace usher::cli {

using Sink = std::function<void(std::string_view)>;
using Format = void (*)(const Survey&, const Sink&);

inline constexpr const char* kFormatNames = "table, json, policyreport, junit, sarif or html";
[[nodiscard]] Result<Format> format_named(std::string_view name);
// By the end of the file's name.
[[nodiscard]] Result<Format> format_for_file(const std::string& path);
// Makes the directories above the file too.
[[nodiscard]] Result<void> write_survey(const Survey& survey, Format format,
                                        const std::string& path);

void write_table(const Survey& survey, const Sink& out);
// The table without its findings.
void write_summary(const Survey& survey, const Sink& out);
void write_json(const Survey& survey, const Sink& out);
void write_policy_reports(const Survey& survey, const Sink& out);
void write_junit(const Survey& survey, const Sink& out);
void write_sarif(const Survey& survey, const Sink& out);
void write_html(const Survey& survey, const Sink& out);

// For the JSON forms: [{cluster, what, why}], and all of a Survey but its resources.
Value gaps_value(const std::set<Gap>& gaps, Arena& arena);
Value overview_value(const Survey& survey, Arena& arena);

}  // namespace usher::cli
