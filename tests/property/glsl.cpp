// Prints a program's declarations, statements and expressions.
#include "tests/property/glsl.h"

#include <span>
#include <sstream>

namespace spvguard::property {
namespace {

using std::to_string;

// From Op::Add on.
constexpr std::array kSpellings{"+",
                                "-",
                                "*",
                                "/",
                                "%",
                                "&",
                                "|",
                                "^",
                                "<<",
                                ">>",
                                "<",
                                "<=",
                                ">",
                                ">=",
                                "==",
                                "!=",
                                "&&",
                                "||",
                                "min",
                                "max",
                                "clamp",
                                "mix",
                                "bitfieldExtract"};

std::string spelling(Op op) { return kSpellings.at(static_cast<size_t>(op) - static_cast<size_t>(Op::Add)); }

std::string atomic_name(Op op) {
  static const std::map<Op, std::string> kNames{{Op::Add, "Add"},
                                                {Op::And, "And"},
                                                {Op::Or, "Or"},
                                                {Op::Xor, "Xor"},
                                                {Op::Min, "Min"},
                                                {Op::Max, "Max"},
                                                {Op::Replace, "Exchange"},
                                                {Op::CompareSwap, "CompSwap"}};
  return kNames.at(op);
}

std::string declarator(const Type& type, const std::string& name) {
  if (type.shape != Shape::Array) return type.name + " " + name;
  const std::string length = type.sizing == Sizing::Literal   ? to_string(type.length)
                             : type.sizing == Sizing::Runtime ? ""
                                                              : "spec_length";
  return declarator(*type.parts[0], name + "[" + length + "]");
}

std::string declarator(const Variable& variable) { return declarator(*variable.type, variable.name); }

std::string members_of(const Type& type) {
  std::string text = " {";
  for (size_t i = 0; i < type.parts.size(); ++i) text += " " + declarator(*type.parts[i], "m" + to_string(i)) + ";";
  return text + " }";
}

std::string number_text(const Type* type, Word value) {
  const auto as_signed = static_cast<int32_t>(value);
  if (type == &kInt && as_signed > -0x10000) return to_string(as_signed);
  const std::string text =
      (std::ostringstream() << std::showbase << (value > 999 ? std::hex : std::dec) << value).str();
  return type == &kInt ? "int(" + text + "u)" : text + "u";
}

std::string specialization_comment(const Type* type, const SpecConstant& constant) {
  return constant.is_given() ? "  // Specialized to " + number_text(type, constant.value) + "." : "";
}

std::string text_of(const Expression& expression);

std::string list_of(std::span<const Expression> operands) {
  std::string text;
  for (const Expression& operand : operands) text += (text.empty() ? "" : ", ") + text_of(operand);
  return "(" + text + ")";
}

// The arguments with which an image function finds a texel.
std::string texel_text(const Expression& texel) {
  std::vector<std::string> indices;
  const Expression* image = &texel;
  for (; image->type != texel.variable->resource(); image = &image->operands[0]) {
    indices.push_back(text_of(cast(&kInt, image->operands[1])));
  }
  const std::string start = text_of(*image) + ", ";
  if (indices.size() == 1) return start + indices[0];
  const std::string plane = indices[0] + ", " + indices[1];
  if (texel.variable->space == Space::LayeredImage) return start + "ivec3(" + plane + ", " + indices[2] + ")";
  return start + "ivec2(" + plane + ")" + (indices.size() == 3 ? ", " + indices[2] : "");
}

std::string element_text(const Expression& place) {
  const Expression& array = place.operands[0];
  if (array.type->shape == Shape::Descriptors) {
    const std::string index = text_of(place.operands[1]);
    return text_of(array) + "[" + (place.variable->is_non_uniform ? "nonuniformEXT(" + index + ")" : index) + "]";
  }
  if (!place.variable->is_image()) return text_of(array) + "[" + text_of(place.operands[1]) + "]";
  return (place.variable->space == Space::SampledImage ? "texelFetch(" : "imageLoad(") + texel_text(place) + ").x";
}

std::string text_of(const Expression& expression) {
  const auto operand = [&](size_t i) { return text_of(expression.operands[i]); };
  const std::string& type = expression.type->name;
  switch (expression.op) {
    case Op::Variable: return expression.variable->name;
    case Op::Member: return operand(0) + ".m" + to_string(expression.value);
    case Op::Index: return element_text(expression);
    case Op::Literal: return number_text(expression.type, expression.value);
    case Op::Length:
      // For `.length()` glslang puts in the constant itself, which is unsigned and has its declaration's line.
      return expression.operands[0].type->sizing == Sizing::Runtime ? operand(0) + ".length()" : "int(spec_length)";
    case Op::Cast: return type + "(" + operand(0) + ")";
    case Op::Cast8: return type + "(" + type + "8_t(" + operand(0) + "))";
    case Op::Cast16: return type + "(" + type + "16_t(" + operand(0) + "))";
    case Op::Not: return "!" + operand(0);
    case Op::Conditional: return "(" + operand(0) + " ? " + operand(1) + " : " + operand(2) + ")";
    default:
      if (expression.op >= Op::Min) return spelling(expression.op) + list_of(expression.operands);
      return "(" + operand(0) + " " + spelling(expression.op) + " " + operand(1) + ")";
  }
}

std::string atomic_text(const Statement& atomic) {
  const Expression& place = atomic.operands[0];
  if (!place.variable->is_image()) return "atomic" + atomic_name(atomic.op) + list_of(atomic.operands);
  const std::string values = list_of(std::span(atomic.operands).subspan(1)).substr(1);
  return "imageAtomic" + atomic_name(atomic.op) + "(" + texel_text(place) + ", " + values;
}

std::string assignment_text(const Statement& assignment) {
  if (assignment.operands[0].variable->is_image()) {
    return "imageStore(" + texel_text(assignment.operands[0]) + ", uvec4(" + text_of(assignment.operands[1]) + "))";
  }
  const std::string op = assignment.op == Op::Replace ? "" : spelling(assignment.op);
  return text_of(assignment.operands[0]) + " " + op + "= " + text_of(assignment.operands[1]);
}

class Printer {
 public:
  explicit Printer(const Program& program) : program_(program) {}

  Source print() {
    line("#extension GL_EXT_scalar_block_layout : require");
    line("#extension GL_EXT_shader_explicit_arithmetic_types : require");
    if (program_.traits.has(Trait::NonUniform)) line("#extension GL_EXT_nonuniform_qualifier : require");
    const auto& [x, y, z] = program_.workgroup_size;
    // With no id, the width is no specialization constant.
    const SpecConstant& width = program_.spec_constants[kWidthId];
    const bool has_id = width.is_given() || x % 2 == 0;
    line("layout(local_size_x = " + to_string(width.default_value) +
         (has_id ? ", local_size_x_id = " + to_string(kWidthId) : "") + ", local_size_y = " + to_string(y) +
         ", local_size_z = " + to_string(z) + ") in;" + specialization_comment(&kUint, width));
    for (const Type& type : program_.types) {
      if (type.is_struct() && !type.name.empty()) line("struct " + type.name + members_of(type) + ";");
    }
    for (const SpecId id : {kLengthId, kSmallId, kSignedId}) {
      const SpecConstant& constant = program_.spec_constants[id];
      const Type* type = constant.variable->type;
      line("layout(constant_id = " + to_string(id) + ") const " + declarator(*constant.variable) + " = " +
           number_text(type, constant.default_value) + ";" + specialization_comment(type, constant));
    }
    for (const Variable& variable : program_.variables) print(variable);
    for (const Function& function : program_.functions) print(function);
    return std::move(source_);
  }

 private:
  void line(const std::string& text) {
    source_.text += std::string(2 * depth_, ' ') + text + "\n";
    ++line_count_;
  }

  void print(const Variable& global) {
    const std::string binding = "binding = " + to_string(global.number);
    const std::string count = global.is_unsized ? "" : to_string(global.descriptors());
    const std::string name = global.name + (global.is_descriptor_array() ? "[" + count + "];" : ";");
    const auto block = [&](const std::string& layout, const std::string& kind) {
      line("layout(scalar, " + layout + ") " + kind + " Block" + to_string(global.number) +
           members_of(*global.resource()) + " " + name);
    };
    const auto image = [&](const std::string& format, const std::string& type) {
      line("layout(" + format + binding + ") uniform " + type + " " + name);
    };
    switch (global.space) {
      case Space::Storage: return block(binding, "buffer");
      case Space::Uniform: return block(binding, "uniform");
      case Space::TexelBuffer: return image("r32ui, ", "uimageBuffer");
      case Space::Image: return image("r32ui, ", "uimage2D");
      case Space::LayeredImage: return image("r32ui, ", "uimage2DArray");
      case Space::SampledImage: return image("", "usampler2D");
      case Space::PushConstant: return block("push_constant", "uniform");
      case Space::Workgroup: return line("shared " + declarator(global) + ";");
      case Space::Private: return line(declarator(global) + ";");
      default: return;
    }
  }

  void print(const Function& function) {
    std::string parameters;
    for (const Variable* each : function.parameters) {
      parameters += (parameters.empty() ? "" : ", ") + each->qualifier + " " + declarator(*each);
    }
    nest((function.name == "main" ? "void " : "uint ") + function.name + "(" + parameters + ") {", function.body, "}");
  }

  void nest(const std::string& opening, const Block& block, const std::string& closing) {
    line(opening);
    ++depth_;
    for (const Statement& statement : block) print(statement);
    --depth_;
    if (!closing.empty()) line(closing);
  }

  void print(const Statement& statement) {
    source_.lines[&statement] = line_count_ + 1;
    const std::string first = statement.operands.empty() ? "" : text_of(statement.operands[0]);
    const std::string declared = statement.variable ? declarator(*statement.variable) : "";
    switch (statement.action) {
      case Action::Declare: return line(declared + (first.empty() ? "" : " = " + first) + ";");
      case Action::Assign: return line(assignment_text(statement) + ";");
      case Action::Observe:
        return line("checksum = checksum * " + to_string(kChecksumFactor) + "u + uint(" + first + ");");
      case Action::Atomic: return line(declared + " = " + atomic_text(statement) + ";");
      case Action::Call: return line(declared + " = " + statement.callee->name + list_of(statement.operands) + ";");
      case Action::If:
        nest("if (" + first + ") {", statement.body, "");
        return statement.tail.empty() ? line("}") : nest("} else {", statement.tail, "}");
      case Action::For:
        return nest("for (; " + first + "; " + assignment_text(statement.tail[0]) + ") {", statement.body, "}");
      case Action::DoWhile: return nest("do {", statement.body, "} while (" + first + ");");
      case Action::Switch: return nest("switch (" + first + ") {", statement.body, "}");
      case Action::Case: return nest(first.empty() ? "default: {" : "case " + first + ": {", statement.body, "}");
      case Action::Break: return line("break;");
      case Action::Continue: return line("continue;");
      case Action::Return: return line(first.empty() ? "return;" : "return " + first + ";");
    }
  }

  const Program& program_;
  Source source_;
  size_t depth_ = 0;
  uint32_t line_count_ = 0;
};

}  // namespace

Source to_glsl(const Program& program) { return Printer(program).print(); }

}  // namespace spvguard::property
