// Makes private and function variables start as zero, and replaces undefined values with zero.
//
//     vec4 sum;    becomes    vec4 sum = vec4(0.0);
#include <algorithm>
#include <unordered_set>

#include "core/analysis/call_graph.h"
#include "core/passes/entry_functions.h"
#include "core/passes/fixes/support/zeroing.h"

namespace spvguard::fixes {
namespace {

constexpr Word kUndefinedComponent = 0xffffffff;

class LocalZeroer {
 public:
  explicit LocalZeroer(PassContext& context) : context_(context), module_(context.module), zeroer_(context) {}

  void run() {
    zero_globals();
    for (const Function& function : module_.functions()) {
      Words left;
      for (Instruction& instruction : function.body()) {
        if (is_uninitialized(instruction, spv::StorageClassFunction) && !initialize(instruction)) {
          left.push_back(instruction.id());
        }
        if (instruction.is(spv::OpUndef)) define(instruction);
        if (instruction.is(spv::OpVectorShuffle)) define_components(instruction);
      }
      store_zeros(function, left);
    }
  }

 private:
  Type pointee(Id variable) const { return module_.type_of(variable).pointee(); }

  bool is_uninitialized(const Instruction& variable, Word storage_class) {
    return variable.is(spv::OpVariable) && variable.operand(0) == storage_class && variable.operand_count() == 1 &&
           has_data(pointee(variable.id()));
  }

  bool has_data(Type type) {
    if (is_cooperative_(type)) context_.skip("cooperative matrices and vectors are left alone");
    return zeroer_.has_data(type);
  }

  void zero_globals() {
    std::unordered_set<Id> left;
    for (Instruction& global : module_.section(Section::Globals)) {
      if (is_uninitialized(global, spv::StorageClassPrivate) && !initialize(global)) left.insert(global.id());
      if (global.is(spv::OpUndef) && can_be_null(global)) module_.replace(global, spv::OpConstantNull, {});
    }
    if (left.empty()) return;
    const CallGraph graph(module_);
    for (const EntryFunction& entry : entry_functions(module_)) {
      Words used = graph.globals_used_by(entry.function.id());
      std::erase_if(used, [&](Id variable) { return !left.contains(variable); });
      store_zeros(entry.function, used);
    }
  }

  // False if no constant can have the variable's type, as when it holds a device address.
  bool initialize(Instruction& variable) {
    const Type type = pointee(variable.id());
    if (!zeroer_.has_null(type)) return false;
    // A global's initializer must be declared before it. An interned constant may come later, so a global gets a new
    // one.
    const Id null = variable.operand(0) == spv::StorageClassPrivate
                        ? module_.insert(variable, spv::OpConstantNull, type, {}).id()
                        : Declarations(module_).null(type);
    module_.append_operands(variable, {null});
    context_.count_changes();
    return true;
  }

  void store_zeros(const Function& function, const Words& variables) {
    if (variables.empty()) return;
    Builder b{module_, start_of(function)};
    const WorkShare alone{b.u32(0), b.u32(1)};
    for (const Id variable : variables) zeroer_.zero(b, {variable, pointee(variable)}, alone);
    context_.count_changes(variables.size());
  }

  // Whether the value can become an OpConstantNull. If so, this counts the change, which the caller must then make.
  bool can_be_null(const Instruction& undefined) {
    const Type type = module_.type(undefined.type());
    if (!has_data(type)) return false;
    if (!zeroer_.has_null(type)) {
      context_.skip("an undefined value holds a device address, which no constant can");
      return false;
    }
    context_.count_changes();
    return true;
  }

  void define(Instruction& undefined) {
    if (!can_be_null(undefined)) return;
    Builder b{module_, before(undefined)};
    b.replace(undefined, b.null(undefined.type()));
  }

  // A second shuffle takes the components that the first leaves undefined from a vector of zeros.
  void define_components(Instruction& shuffle) {
    const WordSpan components = shuffle.operands(2);
    if (std::ranges::count(components, kUndefinedComponent) == 0 || !can_be_null(shuffle)) return;
    Words first(components.begin(), components.end()), second;
    for (Word& component : first) {
      second.push_back(static_cast<Word>(component == kUndefinedComponent ? components.size() : second.size()));
      if (component == kUndefinedComponent) component = 0;
    }
    Builder b{module_, before(shuffle)};
    const Id partial = b.emit(spv::OpVectorShuffle, shuffle.type(), shuffle.operands().first(2), first);
    module_.replace(shuffle, spv::OpVectorShuffle, {partial, b.null(shuffle.type())}, second);
  }

  PassContext& context_;
  Module& module_;
  Zeroer zeroer_;
  TypeContains is_cooperative_{[](Type type) {
    return type.is(spv::OpTypeCooperativeMatrixNV, newer::OpTypeCooperativeMatrixKHR, newer::OpTypeVectorIdEXT);
  }};
};

}  // namespace

void fix_zero_locals(PassContext& context) { LocalZeroer(context).run(); }

}  // namespace spvguard::fixes
