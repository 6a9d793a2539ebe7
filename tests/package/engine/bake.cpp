// bake IN OUT: guards a shader with the installed library, and says what it did and which bindings it has.
#include <spvguard/spvguard.h>

#include <fstream>
#include <iostream>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  spvguard::Words words;
  std::ifstream in{argv[1], std::ios::binary};
  for (spvguard::Word word = 0; in.read(reinterpret_cast<char*>(&word), sizeof word);) words.push_back(word);

  spvguard::Options options;
  options.fixes = {"integer_division"};
  const spvguard::Rewritten result = spvguard::rewrite(words, options);
  if (!result.ok()) {
    std::cerr << result.error << '\n';
    return 1;
  }
  if (result.changed()) words = result.words;

  std::cout << spvguard::describe(result.summary) << '\n';
  for (const spvguard::LayoutSet& set : spvguard::default_layout(spvguard::reflect(words).entry_points).sets) {
    for (const spvguard::LayoutBinding& binding : set.bindings) std::cout << spvguard::name(binding.type) << '\n';
  }
  std::ofstream out{argv[2], std::ios::binary};
  out.write(reinterpret_cast<const char*>(words.data()), static_cast<std::streamsize>(words.size() * 4));
  return out.flush() ? 0 : 1;
}
