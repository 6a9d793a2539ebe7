// Turns a function's instructions into nested expressions.
#include "tests/core/listing.h"

#include <iterator>
#include <map>
#include <set>
#include <sstream>

#include "tests/support/spirv.h"

namespace spvguard::test {
namespace {

struct Line {
  std::string id, op;
  std::vector<std::string> operands;
  bool in_function = false;
};

class Text {
 public:
  explicit Text(WordSpan module) {
    std::istringstream text(disassemble(module));
    bool in_function = false;
    for (std::string row; std::getline(text, row);) {
      std::istringstream stream(row);
      const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
      const size_t op = words.size() > 2 && words[1] == "=" ? 2 : 0;
      if (words.empty() || !words[op].starts_with("Op")) continue;
      in_function |= words[op] == "OpFunction";
      if (op) places_[words[0]] = lines.size();
      lines.push_back(
          {op ? words[0] : "", words[op].substr(2), {words.begin() + (op ? 3 : 1), words.end()}, in_function});
    }
  }

  std::string value(const std::string& id) {
    const auto found = places_.find(id);
    if (found == places_.end()) return id;
    const Line& line = lines[found->second];
    if (line.op == "Constant") return line.operands[1];
    if (line.op == "ConstantNull") return "0";
    if (line.op == "ConstantTrue" || line.op == "ConstantFalse") return line.op == "ConstantTrue" ? "true" : "false";
    if (line.op == "Load" || line.op == "CopyObject") return value(line.operands[1]);
    const bool is_named = line.op == "Variable" || line.op.starts_with("Function");
    if (line.op != "ConstantComposite" && line.op != "FunctionCall" && (is_named || !line.in_function)) {
      return id.substr(1);
    }
    if (!open_.insert(id).second) return "...";
    std::string text = instruction(line);
    open_.erase(id);
    return text;
  }

  std::string instruction(const Line& line) {
    const bool is_extended = line.op == "ExtInst";
    std::vector<std::string> parts;
    for (size_t place = is_extended ? 3 : !line.id.empty(); place < line.operands.size(); ++place) {
      const auto found = places_.find(line.operands[place]);
      const std::string op = found == places_.end() ? "" : lines[found->second].op;
      if (op != "Label" && !op.starts_with("Type")) parts.push_back(value(line.operands[place]));
    }
    std::string text;
    if (line.op.ends_with("AccessChain") && line.op.find("Ptr") == std::string::npos) {
      for (const std::string& part : parts) text += text.empty() ? part : "[" + part + "]";
      return text;
    }
    for (const std::string& part : parts) text += (text.empty() ? "" : ", ") + part;
    return (is_extended ? line.operands[2] : line.op) + "(" + text + ")";
  }

  std::vector<Line> lines;

 private:
  std::map<std::string, size_t> places_;
  std::set<std::string> open_;
};

}  // namespace

std::vector<std::string> listing(WordSpan module, const std::string& op) {
  Text text(module);
  std::vector<std::string> found;
  std::map<std::string, std::string> conditions;  // By label. The first mention of a label decides.
  std::string current;
  for (const Line& line : text.lines) {
    if (line.in_function && line.op == op) found.push_back(current + text.instruction(line));
    if (line.op == "Label") {
      current = conditions[line.id];
    } else if (line.op == "SelectionMerge" || line.op == "LoopMerge" || line.op == "Branch") {
      conditions.emplace(line.operands[0], current);
    } else if (line.op == "BranchConditional") {
      const std::string test = text.value(line.operands[0]) + ": ";
      conditions.emplace(line.operands[1], std::string(current).append("if ").append(test));
      conditions.emplace(line.operands[2], std::string(current).append("unless ").append(test));
    }
  }
  return found;
}

std::vector<std::string> decorated(WordSpan module, const std::string& decoration) {
  Text text(module);
  std::map<std::string, const Line*> lines;
  for (const Line& line : text.lines) lines[line.id] = &line;
  std::vector<std::string> found;
  for (const Line& line : text.lines) {
    if (line.op != "Decorate" || line.operands[1] != decoration) continue;
    const Line& target = *lines.at(line.operands[0]);
    found.push_back(target.in_function ? text.instruction(target) : text.value(target.id));
  }
  return found;
}

}  // namespace spvguard::test
