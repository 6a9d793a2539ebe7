// How reflection spells SPIR-V's enumerants. One that we do not know is spelt as its number.
#pragma once

#include <string>

#include "core/ir/type.h"

namespace spvguard {

std::string storage_class_name(Word storage_class);
std::string dimension_name(Word dimension);
std::string image_format_name(Word format);
std::string scalar_type_name(Type type);

}  // namespace spvguard
