// Reads the capabilities from the grammar's JSON file.
#include "tests/support/checker/capabilities.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

namespace spvguard::test::checker {
namespace {

struct Grammar {
  std::map<Word, std::string> names;
  std::map<std::string, Word> values;
  std::map<Word, std::vector<std::string>> implied;

  Grammar() {
    const auto grammar = nlohmann::json::parse(std::ifstream(SPIRV_GRAMMAR));
    for (const auto& kind : grammar.at("operand_kinds")) {
      if (kind.at("kind") != "Capability") continue;
      for (const auto& capability : kind.at("enumerants")) {
        const Word value = capability.at("value");
        const std::string name = capability.at("enumerant");
        names.emplace(value, name);
        values.emplace(name, value);
        implied.emplace(value, capability.value("capabilities", std::vector<std::string>{}));
      }
    }
  }
};

const Grammar& grammar() {
  static const Grammar once;
  return once;
}

}  // namespace

bool implies(Word declared, Word capability) {
  if (declared == capability) return true;
  const auto found = grammar().implied.find(declared);
  return found != grammar().implied.end() && std::ranges::any_of(found->second, [&](const std::string& name) {
           return implies(grammar().values.at(name), capability);
         });
}

std::string capability_name(Word capability) {
  const auto found = grammar().names.find(capability);
  return found == grammar().names.end() ? std::to_string(capability) : found->second;
}

}  // namespace spvguard::test::checker
