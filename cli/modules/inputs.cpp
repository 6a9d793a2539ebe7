// Walks over files, folders and archives, and goes on after an input that cannot be read.
#include "cli/modules/inputs.h"

#include <spvguard/identity.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iostream>
#include <iterator>

#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/modules/fossilize.h"
#include "layer/os/read_file.h"
#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

namespace fs = std::filesystem;

// `stream` is open on `file`, and has been peeked at.
std::string module_bytes(const fs::path& file, std::istream& stream) {
  if (stream.bad()) throw Error(std::string("reading it failed: ") + std::strerror(errno));
  // What the stream has taken from a pipe cannot be read again.
  if (std::error_code ignored; file == "-" || !fs::is_regular_file(file, ignored)) {
    return {std::istreambuf_iterator<char>(stream), {}};
  }
  ReadResult bytes = read_bytes(file);
  if (!bytes) throw Error(bytes.error);
  return std::move(bytes.contents);
}

class InputWalker {
 public:
  InputWalker(const std::function<void(Input&)>& visit, fs::path excluded)
      : visit_(visit), excluded_(std::move(excluded)) {}

  std::vector<InputFailure> run(const fs::path& path) && {
    std::error_code ignored;
    if (path == "-") {
      read_input(std::cin, {.file = path});
    } else if (fs::is_directory(path, ignored)) {
      read_folder(path);
    } else {
      read_file({.file = path});
    }
    clear_progress();
    return std::move(failures_);
  }

 private:
  void fail(const Input& input, const std::string& message) {
    print_message(input.label() + ": " + message);
    failures_.push_back({input.file, input.entry, message});
  }

  // Running out of memory fails only this input, because unwinding frees what it took.
  void attempt(const Input& input, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      fail(input, error.what());
    } catch (const std::bad_alloc&) {
      fail(input, kNoMemoryForInput);
    }
  }

  // Does not follow links to folders, which may lead in a circle.
  std::vector<fs::path> list_files(const fs::path& root) {
    std::vector<fs::path> files, folders{root};
    while (!folders.empty()) {
      const fs::path folder = std::move(folders.back());
      folders.pop_back();
      std::error_code error, ignored;
      for (fs::directory_iterator entry(folder, error); !error && entry != end(entry); entry.increment(error)) {
        const std::string extension = lower_case(entry->path().extension().string());
        if (entry->is_directory(ignored)) {
          if (!entry->is_symlink(ignored) && !fs::equivalent(*entry, excluded_, ignored)) folders.push_back(*entry);
        } else if ((extension == ".spv" || extension == ".foz") && !entry->is_other(ignored)) {
          files.push_back(*entry);
        }
      }
      if (error) fail({.file = folder}, error.message());
    }
    std::ranges::sort(files);
    return files;
  }

  void read_folder(const fs::path& root) {
    const std::vector<fs::path> files = list_files(root);
    if (files.empty() && failures_.empty()) fail({.file = root}, "the folder has no .spv or .foz file");
    for (size_t index = 0; const fs::path& file : files) {
      position_ = "file " + std::to_string(++index) + " of " + std::to_string(files.size());
      show_progress(position_);
      read_file({.file = file, .relative = file.lexically_relative(root)});
    }
  }

  void read_file(const Input& input) {
    std::ifstream stream(input.file, std::ios::binary);
    if (!stream) return fail(input, std::strerror(errno));
    read_input(stream, input);
  }

  void read_input(std::istream& stream, const Input& place) {
    attempt(place, [&] {
      // An archive can take gigabytes, so it is read an entry at a time. A pipe lets us look only one byte ahead, but
      // that is enough: no module starts with the first byte of an archive's magic number.
      if (stream.peek() == static_cast<uint8_t>(kFossilizeMagic[0])) return read_archive(stream, place);
      Input input = place;
      input.module = decode_module(module_bytes(place.file, stream));
      visit_(input);
    });
  }

  void read_archive(std::istream& stream, const Input& archive) {
    const fs::path folder = fs::path(archive.relative).replace_extension();
    size_t modules = 0;
    const ArchiveEnd end = read_fossilize_archive(stream, [&](ArchivedModule archived) {
      show_progress(position_ + (position_.empty() ? "module " : ", module ") + std::to_string(++modules));
      const std::string name = hash_text(hash_words(archived.words)) + ".spv";
      Input input{archive.file, archived.key, folder / name, {std::move(archived.words)}};
      if (!archived.error.empty()) return fail(input, archived.error);
      attempt(input, [&] { visit_(input); });
    });
    if (!end.error.empty()) return fail(archive, end.error);
    if (end.cut_off) print_message(archive.label() + ": the last entry is cut off, which is normal; it was left out");
    if (modules == 0) print_message(archive.label() + ": the archive holds no shader module");
  }

  const std::function<void(Input&)>& visit_;
  fs::path excluded_;
  std::string position_;
  std::vector<InputFailure> failures_;
};

}  // namespace

std::vector<InputFailure> for_each_input(const fs::path& path, const std::function<void(Input&)>& visit,
                                         const fs::path& excluded) {
  return InputWalker(visit, excluded).run(path);
}

}  // namespace spvguard::cli
