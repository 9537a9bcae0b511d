#include <iterator>

#include "engine/jmespath/syntax.h"
#include "engine/value/json.h"

namespace usher::jmespath {
namespace {

// In the order of Op.
constexpr std::string_view kLabels[] = {"Field",
                                        "Path",
                                        "Index",
                                        "Slice",
                                        "Current",
                                        "Literal",
                                        "Flatten",
                                        "Projection",
                                        "ValueProjection",
                                        "FilterProjection",
                                        "List",
                                        "Object",
                                        "Member",
                                        "Pipe",
                                        "Or",
                                        "And",
                                        "Not",
                                        "Equal",
                                        "NotEqual",
                                        "Less",
                                        "LessOrEqual",
                                        "Greater",
                                        "GreaterOrEqual",
                                        "Call",
                                        "Reference",
                                        "Root",
                                        "Variable",
                                        "Let",
                                        "Add",
                                        "Subtract",
                                        "Multiply",
                                        "Divide",
                                        "FloorDivide",
                                        "Modulo"};
static_assert(std::size(kLabels) == static_cast<std::size_t>(Op::kModulo) + 1);

void append(std::string& out, const Expr& expr, std::size_t indent) {
  out.append(indent, ' ').append(kLabels[static_cast<std::size_t>(expr.op)]);
  if (expr.op == Op::kField || !expr.name.empty()) out += " " + to_json(Value::string(expr.name));
  if (expr.op == Op::kLiteral || !expr.literal.is_null()) out += " " + to_json(expr.literal);
  out += '\n';
  for (const Expr& child : expr.children) append(out, child, indent + 2);
}

}  // namespace

std::string print(const Expr& expr) {
  std::string out;
  append(out, expr, 0);
  return out;
}

}  // namespace usher::jmespath
