// The fixes, in the order in which they run. A row's function is `fix_<name>`, in the file of that name.
#include <array>

#include "core/fixes.h"

namespace spvguard {

// Declares the function where the row uses it, so that there is no second list to keep up.
#define SPVGUARD_FIX(name, symptom, effect, ...) \
  Fix {                                          \
#name, symptom, effect,                      \
        [](PassContext& context) {               \
          void fix_##name(PassContext&);         \
          fix_##name(context);                   \
        },                                       \
        FeatureSet {   \
      __VA_ARGS__                                \
    }                                            \
  }

constexpr std::array kFixes{
    SPVGUARD_FIX(split_vec3, "The buffer member after a three-component vector is overwritten",
                 "Loads and stores a buffer's three-component vectors one component at a time"),

    // Last, to take in what the others have added.
    SPVGUARD_FIX(prune_globals, "A driver rejects, or crashes on, code or resources that the shader never uses",
                 "Drops the functions and global variables that no entry point reaches"),
    SPVGUARD_FIX(localize_globals, "A driver miscompiles private global variables, or is slow with them",
                 "Makes private globals variables of the entry point, passed to the functions that need them"),
};

std::span<const Fix> all_fixes() { return kFixes; }
std::span<const Preset> all_presets() { return {}; }

}  // namespace spvguard
