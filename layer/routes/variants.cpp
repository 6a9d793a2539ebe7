// Matches a pipeline with a variant by the specialization constants that the variant's proofs asked about.
#include "layer/routes/variants.h"

#include <algorithm>

namespace spvguard::layer {
namespace {

// An engine may make a thousand pipelines of one module. A large module gets fewer variants, to bound the memory.
constexpr size_t kFewestVariants = 8, kMostVariants = 1024, kVariantBytes = size_t{16} << 20;

// Nothing if the constant has its default.
std::optional<uint32_t> value_of(const Specialization& values, uint32_t id) {
  const auto found = std::ranges::lower_bound(values, id, {}, &SpecializationValue::id);
  return found != values.end() && found->id == id ? std::optional{found->bits} : std::nullopt;
}

}  // namespace

Variants::Variants(size_t module_bytes)
    : capacity_(std::clamp(kVariantBytes / std::max<size_t>(module_bytes, 1), kFewestVariants, kMostVariants)) {}

bool Variants::Variant::suits(const ShaderContext& wanted) const {
  const auto &ours = context.specialization, &theirs = wanted.specialization;
  if (ours.has_value() != theirs.has_value()) return false;
  for (const uint32_t id : shader->specialization_ids) {
    if (ours && theirs && value_of(*ours, id) != value_of(*theirs, id)) return false;
  }
  return context.equals_but_for_constants(wanted);
}

std::shared_ptr<const Shader> Variants::find(const ShaderContext& context) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(variants_, [&](const Variant& variant) { return variant.suits(context); });
  if (found == variants_.end()) return nullptr;
  variants_.splice(variants_.begin(), variants_, found);
  return found->shader;
}

void Variants::add(ShaderContext context, const std::shared_ptr<Shader>& shader) {
  std::list<Variant> dropped;  // Freeing a shader's finding slots can call the application, so it waits for the unlock.
  const std::lock_guard lock(mutex_);
  const auto same_code = std::ranges::find_if(
      variants_, [&](const Variant& other) { return other.shader->code_hash == shader->code_hash; });
  if (same_code != variants_.end()) shader->words = same_code->shader->words;
  variants_.push_front({std::move(context), shader});
  if (variants_.size() > capacity_) dropped.splice(dropped.end(), variants_, std::prev(variants_.end()));
}

}  // namespace spvguard::layer
