// The layer has no validator, so only the command can say that a replacement is invalid.
#include "cli/doctor/replacements.h"

#include "cli/common/error.h"
#include "cli/common/files.h"
#include "cli/modules/module_file.h"
#include "cli/modules/spirv_tools.h"
#include "layer/os/read_file.h"
#include "layer/settings/replacements.h"

namespace spvguard::cli {

std::vector<std::string> problems_in_replace_dir(const std::string& folder) {
  std::vector<std::string> problems = settings::mistakes_in_replace_dir(folder);
  for (const std::string& file : settings::replacements_in(folder)) {
    try {
      const std::string bytes = read_file(file);
      const Words module = decode_module(bytes).words;
      if (decode_text(bytes)) throw Error("it is assembly text, and the layer needs a binary module");
      if (const std::string error = validation_error(module); !error.empty() && why_not_validated(module).empty())
        throw Error(tools_version() + " finds it invalid: " + error);
    } catch (const Error& error) {
      problems.push_back("replace_dir: " + file + ": " + error.what());
    }
  }
  return problems;
}

}  // namespace spvguard::cli
