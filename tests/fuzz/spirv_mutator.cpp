// Changes a module an operand or an instruction at a time. The reader refuses nearly all changes to plain bytes.
#include <algorithm>
#include <cstring>

#include "core/ir/grammar.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/spirv.h"

namespace spvguard::fuzz {
namespace {

constexpr auto kEdgeValues = std::to_array<Word>(
    {0, 1, 2, 3, 4, 8, 16, 31, 32, 33, 64, 255, 256, 0xffff, 0x10000, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff});

// Most opcodes are in the first few hundred, and the extensions' are scattered above.
constexpr Op kCoreOpcodes = 404;

class Mutator {
 public:
  Mutator(Words& module, Dice& dice) : module_(module), dice_(dice) {
    for (size_t at = kHeaderWords; at < module.size() && size(at) != 0 && size(at) <= module.size() - at;
         at += size(at)) {
      starts_.push_back(at);
    }
  }

  void mutate() {
    if (starts_.empty()) return;
    const size_t at = dice_.pick(starts_);
    switch (dice_.below(16)) {
      case 0: return change_opcode(at);
      case 1: return set_opcode(at, opcode(dice_.pick(starts_)));
      case 2: return resize(at);
      case 3: return erase(at);
      case 4: return repeat(at);
      case 5: return move(at);
      case 6: module_[1] = spirv_version(1, dice_.below(7)); return;
      default: return change_operand(at);
    }
  }

 private:
  size_t size(size_t at) const { return module_[at] >> 16; }
  Op opcode(size_t at) const { return module_[at] & 0xffff; }
  void set_opcode(size_t at, Op op) { module_[at] = (module_[at] & 0xffff0000) | op; }
  Words::iterator place(size_t at) { return module_.begin() + static_cast<ptrdiff_t>(at); }
  Id any_id() { return dice_.below(std::max<Word>(module_[kBoundWord], 1)); }

  // Where the instruction's result id is, or 0.
  size_t result(size_t at) const {
    const size_t word = grammar_of(opcode(at)).first_operand - 1;
    return word != 0 && word < size(at) ? at + word : 0;
  }

  // A value of the same type as `id`, or else the result of the same opcode, so that the module stays nearly valid.
  Id id_like(Id id) {
    const auto definition =
        std::ranges::find_if(starts_, [&](size_t at) { return result(at) && module_[result(at)] == id; });
    if (definition == starts_.end()) return any_id();
    const bool typed = result(*definition) == *definition + 2;
    Words alike;
    for (const size_t at : starts_) {
      const bool same = typed ? result(at) == at + 2 && module_[at + 1] == module_[*definition + 1]
                              : result(at) && opcode(at) == opcode(*definition);
      if (same) alike.push_back(module_[result(at)]);
    }
    return dice_.pick(alike);
  }

  void change_operand(size_t at) {
    if (size(at) < 2) return;
    Word& operand = module_[at + 1 + dice_.below(size(at) - 1)];
    switch (dice_.below(8)) {
      case 0: operand = dice_.pick(kEdgeValues); break;
      case 1: operand += dice_.below(9) - 4; break;
      case 2: operand = any_id(); break;
      // This one knows the values that the code has compared it with.
      case 3: LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(&operand), sizeof(Word), sizeof(Word)); break;
      default: operand = id_like(operand);
    }
  }

  // To one with the same sort of result, with enough operands.
  void change_opcode(size_t at) {
    const size_t range = dice_.one_in(3) ? kTabledOpcodes : kCoreOpcodes;
    for (int tries = 0; tries < 200; ++tries) {
      const Op op = dice_.below(range);
      const Grammar grammar = grammar_of(op);
      if (grammar.kind == Kind::Unknown && !dice_.one_in(500)) continue;
      if (grammar.first_operand != grammar_of(opcode(at)).first_operand) continue;
      set_opcode(at, op);
      while (size(at) < grammar.min_words) append(at, any_id());
      return;
    }
  }

  void append(size_t at, Word operand) {
    module_.insert(place(at + size(at)), operand);
    module_[at] += 1 << 16;
  }

  void resize(size_t at) {
    const size_t last = at + size(at) - 1;
    if (last == at || dice_.one_in(2)) return append(at, dice_.one_in(2) ? id_like(module_[last]) : dice_.below(64));
    module_.erase(place(last));
    module_[at] -= 1 << 16;
  }

  void erase(size_t at) { module_.erase(place(at), place(at + size(at))); }

  // The copy has a new id, which a later use of the old one may take.
  void repeat(size_t at) {
    Words copy(place(at), place(at + size(at)));
    const size_t end = at + copy.size();
    if (const size_t id = result(at)) {
      copy[id - at] = module_[kBoundWord]++;
      const auto use = std::find(place(end), module_.end(), module_[id]);
      if (use != module_.end() && dice_.one_in(2)) *use = copy[id - at];
    }
    module_.insert(place(dice_.one_in(4) ? dice_.pick(starts_) : end), copy.begin(), copy.end());
  }

  void move(size_t at) {
    const size_t to = dice_.pick(starts_), end = at + size(at);
    if (to < at) std::rotate(place(to), place(at), place(end));
    if (to > at) std::rotate(place(at), place(end), place(to));
  }

  Words& module_;
  Dice& dice_;
  std::vector<size_t> starts_;
};

}  // namespace
}  // namespace spvguard::fuzz

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  using namespace spvguard;
  using namespace spvguard::fuzz;
  Dice dice(seed);
  Words module(size / sizeof(Word));
  if (module.size() <= kHeaderWords || dice.one_in(32)) return LLVMFuzzerMutate(data, size, max_size);
  std::memcpy(module.data(), data, module.size() * sizeof(Word));
  if (dice.one_in(4)) module[kOptionsWord] = dice.any();
  do {
    Mutator(module, dice).mutate();
  } while (dice.one_in(3));
  size = std::min(module.size() * sizeof(Word), max_size);
  std::memcpy(data, module.data(), size);
  return size;
}
