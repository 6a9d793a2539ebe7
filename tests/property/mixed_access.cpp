// Follows each access's pointer back to the member that it reaches.
#include "tests/property/mixed_access.h"

#include <algorithm>
#include <map>
#include <set>
#include <spirv/unified1/spirv.hpp>

namespace spvguard::property {
namespace {

// A variable's id, and then for each step a member's or a component's number, or kAnyElement.
using Location = Words;
constexpr Word kAnyElement = ~Word{0};

class Accesses {
 public:
  explicit Accesses(WordSpan module) {
    for (size_t start = 5; start < module.size(); start += module[start] >> 16) {
      read(static_cast<spv::Op>(module[start] & 0xffff), module.subspan(start + 1, (module[start] >> 16) - 1));
    }
  }

  std::set<Location> plain, atomic;

 private:
  struct Composite {
    spv::Op op;
    WordSpan parts;
  };
  struct Pointer {
    Word pointee;
    Location location;
  };

  void read(spv::Op op, WordSpan operands) {
    switch (op) {
      case spv::OpTypeStruct:
      case spv::OpTypeArray:
      case spv::OpTypeRuntimeArray:
      case spv::OpTypeVector: composites_[operands[0]] = {op, operands.subspan(1)}; break;
      case spv::OpTypePointer: pointees_[operands[0]] = operands[2]; break;
      case spv::OpConstant: constants_[operands[1]] = operands[2]; break;
      case spv::OpVariable: pointers_[operands[1]] = {pointees_.at(operands[0]), {operands[1]}}; break;
      case spv::OpCopyObject:
      case spv::OpAccessChain: follow(operands[1], operands[2], operands.subspan(3)); break;
      case spv::OpLoad: return note(plain, operands[2]);
      case spv::OpStore: return note(plain, operands[0]);
      case spv::OpAtomicStore: return note(atomic, operands[0]);
      default:
        if (op >= spv::OpAtomicLoad && op <= spv::OpAtomicXor) note(atomic, operands[2]);
    }
  }

  void follow(Word result, Word base, WordSpan indices) {
    if (!pointers_.contains(base)) return;
    Pointer pointer = pointers_[base];
    for (const Word index : indices) {
      const Composite& outer = composites_.at(pointer.pointee);
      const Word number = constants_.contains(index) ? constants_[index] : kAnyElement;
      const bool is_struct = outer.op == spv::OpTypeStruct;
      const bool is_component = outer.op == spv::OpTypeVector && number < outer.parts[1];
      pointer.location.push_back(is_struct || is_component ? number : kAnyElement);
      pointer.pointee = outer.parts[is_struct ? number : 0];
    }
    pointers_[result] = pointer;
  }

  void note(std::set<Location>& locations, Word pointer) {
    if (pointers_.contains(pointer)) locations.insert(pointers_[pointer].location);
  }

  std::map<Word, Composite> composites_;
  std::map<Word, Word> pointees_, constants_;
  std::map<Word, Pointer> pointers_;
};

bool overlap(const Location& a, const Location& b) {
  const auto ends = std::ranges::mismatch(a, b, [](Word x, Word y) { return x == y || std::max(x, y) == kAnyElement; });
  return ends.in1 == a.end() || ends.in2 == b.end();
}

std::string text_of(const Location& location) {
  std::string text = "%" + std::to_string(location[0]);
  for (const Word step : WordSpan(location).subspan(1))
    text += step == kAnyElement ? "[]" : ".m" + std::to_string(step);
  return text;
}

}  // namespace

std::string promotion_error(WordSpan input, WordSpan output) {
  const Accesses before(input), after(output);
  for (const Location& touched : before.atomic) {
    for (const Location& plain : after.plain) {
      if (overlap(plain, touched)) {
        return "a plain access to " + text_of(plain) + " is left beside an atomic on " + text_of(touched);
      }
    }
  }
  const auto is_touched = [&](const Location& location) {
    return std::ranges::any_of(before.atomic, [&](const Location& touched) { return overlap(location, touched); });
  };
  for (const Location& promoted : after.atomic) {
    // A constant component that is out of range stands for any, until its guard turns it into one that exists.
    const bool was_any_component = std::ranges::any_of(before.plain, [&](const Location& plain) {
      return plain.size() == promoted.size() && overlap(plain, promoted) && is_touched(plain);
    });
    if (!is_touched(promoted) && !was_any_component) {
      return text_of(promoted) + " was promoted, though no atomic touches it";
    }
  }
  return "";
}

}  // namespace spvguard::property
