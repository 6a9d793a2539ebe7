// Orders the loads and stores of each binding by their place in the code, allowing for loops and calls.
#include "core/passes/bounds/earlier_stores.h"

#include <unordered_map>

#include "core/analysis/control_flow.h"

namespace spvguard::bounds {
namespace {

// A descriptor set and a binding. Variables that share both are one buffer to a compiler.
using Binding = uint64_t;
constexpr Binding kUntraced = ~Binding{0};

// Accesses are numbered through the whole module, from 1. Only the order within one entry point's own function counts.
using Position = uint32_t;
constexpr Position kAnyTime = 0, kLast = ~Position{0};

struct BufferLoad {
  Id id;
  Binding binding;
  Position reach;  // A store before this position may have run.
};

class StoreOrder {
 public:
  StoreOrder(const Module& module, PointerPaths& paths) : module_(module), paths_(paths), flow_(module) {}

  std::unordered_set<Id> run() {
    std::unordered_set<Id> entry_functions, found;
    for (const EntryPoint& entry_point : module_.entry_points()) entry_functions.insert(entry_point.function());
    for (const Function& function : module_.functions()) scan(function, entry_functions.contains(function.id()));
    for (const BufferLoad& load : loads_) {
      const Position first =
          load.binding == kUntraced ? first_of_all_ : std::min(first_store(load.binding), first_store(kUntraced));
      if (first < load.reach) found.insert(load.id);
    }
    return found;
  }

 private:
  // Any other function may be called at any time, and more than once.
  void scan(const Function& function, bool is_entry_point) {
    flow_.analyze(function);
    const bool has_order = is_entry_point && flow_.is_ordered();
    BlockNumber loop_end = 0;  // Of the outermost loop around the block.
    size_t first_in_loop = 0;
    for (const Block& block : flow_.blocks()) {
      if (!loop_end) {
        loop_end = block.loop_end;
        first_in_loop = loads_.size();
      }
      for (const Instruction& instruction : block.instructions()) {
        if (instruction.is(spv::OpLoad, spv::OpStore, spv::OpAtomicStore)) add(instruction, has_order);
      }
      if (flow_.number_of(block) != loop_end) continue;
      // A later iteration follows all the stores of the loop.
      for (size_t i = first_in_loop; i < loads_.size(); ++i) loads_[i].reach = std::max(loads_[i].reach, position_ + 1);
      loop_end = 0;
    }
  }

  void add(const Instruction& access, bool has_order) {
    const Word storage_class = module_.type_of(access.operand(0)).storage_class();
    if (storage_class != spv::StorageClassStorageBuffer && storage_class != spv::StorageClassUniform) return;
    const Binding binding = binding_of(paths_.of(access.operand(0)));
    ++position_;
    if (access.is(spv::OpLoad)) return loads_.push_back({access.id(), binding, has_order ? position_ : kLast});
    const Position position = has_order ? position_ : kAnyTime;
    first_stores_[binding] = std::min(first_store(binding), position);
    first_of_all_ = std::min(first_of_all_, position);
  }

  Binding binding_of(const Path& path) const {
    const Instruction* variable = path.variable(module_);
    const Annotations& annotations = module_.annotations();
    const std::optional<Word> binding =
        variable ? annotations.value(variable->id(), spv::DecorationBinding) : std::nullopt;
    if (!binding) return kUntraced;
    return Binding{annotations.value(variable->id(), spv::DecorationDescriptorSet).value_or(0)} << 32 | *binding;
  }

  Position first_store(Binding binding) const {
    const auto found = first_stores_.find(binding);
    return found == first_stores_.end() ? kLast : found->second;
  }

  const Module& module_;
  PointerPaths& paths_;
  ControlFlow flow_;
  Position position_ = 0, first_of_all_ = kLast;
  std::vector<BufferLoad> loads_;
  std::unordered_map<Binding, Position> first_stores_;
};

}  // namespace

std::unordered_set<Id> loads_after_stores(const Module& module, PointerPaths& paths) {
  return StoreOrder(module, paths).run();
}

}  // namespace spvguard::bounds
