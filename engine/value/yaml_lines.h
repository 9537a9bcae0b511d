#pragma once
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "engine/value/arena.h"
#include "engine/value/node.h"
#include "engine/value/yaml.h"

namespace usher {

// Reads one document that is a part of a text, from this line on and this deep in it, and records
// its places. Null where it cannot.
using YamlPartReader = std::function<Value(std::string_view part, int line, std::size_t depth)>;

// The documents of ASCII text in block style, which is what tools write, in a fifth of libyaml's
// time. It knows indentation, and scalars of one line. Each entry that has more goes to
// `read_part`. It gives nothing, and leaves litter in `arena` and `map`, for any other text or any
// fault.
std::optional<std::span<const Value>> read_yaml_lines(std::string_view text, YamlOptions options,
                                                      const YamlPartReader& read_part, Arena& arena,
                                                      SourceMap& map);

}  // namespace usher
