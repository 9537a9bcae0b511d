// Converts classic policies and their exceptions to the CEL kinds, and proves each conversion.
#pragma once

#include <list>
#include <map>
#include <set>

#include "engine/lookup/lookup.h"
#include "engine/run/loader.h"

namespace usher::convert {

struct ConvertOptions {
  bool native = false;  // Kubernetes' own policies, in place of Kyverno's
  bool guesses_plurals = false;
  std::span<const kube::ApiResource> known;  // must outlive the Converter
};

// What became of one rule, cleanup policy or exception.
struct Conversion {
  std::string source;   // "policy/rule"
  std::string written;  // "KIND NAME"; empty after a refusal
  std::size_t compared = 0;
  std::optional<Diagnostic> refusal;
  bool has_signatures = false;  // which were not compared
  const Compiled* unit = nullptr;
};

struct ConvertedFile {
  std::string name;
  std::string text;
  const Compiled* source;
};

// What a test that expected something of a classic rule should now ask for.
struct Expectation {
  std::string policy;
  std::string flag;                // the field of a test's row that names its kind
  std::optional<Outcome> outcome;  // where it judges the object
};

// Whether it is a document that a Converter takes.
bool is_classic(const Compiled& unit);

// For one thread at a time.
class Converter {
 public:
  // Translates, and compares both forms on objects made from each rule. All units are classic.
  Converter(Units units, ConvertOptions options);
  ~Converter();

  // The classic rules that are still to be written.
  std::vector<const Rule*> rules() const;
  // Compares both forms on the creation of a real object. A difference refuses that rule.
  void compare(Value object, const Lookup& lookup);

  std::vector<Conversion> conversions() const;
  std::vector<ConvertedFile> files() const;
  // Nothing when the rule was not converted. `rule` may be one of autogen, and `object` null.
  std::optional<Expectation> expect(std::string_view policy, std::string_view rule, Value object,
                                    const Lookup& lookup) const;

 private:
  struct Piece;
  void add_policy(const Compiled& unit);
  void add_mutations(std::list<Piece>& pieces);
  void add_exception(const std::shared_ptr<const Compiled>& unit);
  void name(Piece& piece, bool is_whole);
  void prove(Piece& piece) const;

  Units units_;
  ConvertOptions options_;
  std::list<Piece> pieces_;
  std::map<const Compiled*, Conversion> others_;  // exceptions, and whatever does not compile
  std::set<std::string> names_;                   // with their kinds and namespaces
};

}  // namespace usher::convert
