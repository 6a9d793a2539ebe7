// Checks a profile's output paths, and opens them without following links.
#include "layer/os/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <utility>

#include "layer/os/last_error.h"
#include "layer/os/text.h"

namespace spvguard {
namespace {

namespace fs = std::filesystem;

constexpr int kAlways = O_CLOEXEC | O_NOCTTY | O_NONBLOCK;  // A pipe that nobody reads must not stop the application.
constexpr std::string_view kDiscard = "/dev/null";

// An empty file has no lines to show that it is ours, so the files that we create get the sticky bit. Linux gives it no
// meaning on a file.
constexpr mode_t kOurMark = S_ISVTX;

bool ends_with_any(const std::string& name, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [lower = lower_case(name)](auto ending) { return lower.ends_with(ending); });
}

// Programs look for settings and commands in hidden folders, `*.d`, `bin` and `etc`, and some run every file there.
bool is_ordinary_folder(const fs::path& part) {
  const std::string name = lower_case(part.native());
  return name == "." || !(name.starts_with('.') || name.ends_with(".d") || name == "bin" || name == "etc");
}

// A folder with its links resolved, or why a profile may not write there.
struct CheckedFolder {
  fs::path folder;
  std::string refusal;
};

CheckedFolder check_path(const std::string& path, const AllowedFolders& allowed, OutputKind kind) {
  // The system would cut the name at a NUL, and so drop the ending that is checked below.
  if (path.find('\0') != std::string::npos) return {{}, "its name has a NUL character"};
  fs::path folder = path;
  if (kind != OutputKind::Dumps) {
    const std::string name = folder.filename();
    if (name.starts_with('.') || !ends_with_any(name, {".log", ".txt", ".jsonl", ".json"})) {
      return {{}, "its name must end in .log, .txt, .jsonl or .json, and not start with a dot"};
    }
    folder = folder.parent_path();
  }
  std::error_code error;
  folder = fs::weakly_canonical(folder, error);
  if (error) return {{}, "its folder cannot be examined: " + error.message()};
  for (const fs::path& root : *allowed) {
    const fs::path beneath = folder.lexically_relative(fs::weakly_canonical(root, error));
    if (!error && !beneath.empty() && std::ranges::all_of(beneath, is_ordinary_folder)) return {folder};
  }
  return {{}, folder.string() + " is not an ordinary folder, such as your home, /tmp or the profile's own"};
}

// Follows no link, so that replacing a folder with a link after the check cannot redirect the write.
File open_folder(const fs::path& folder, bool make) {
  File current = File::adopt(open("/", O_PATH | O_CLOEXEC));
  for (const fs::path& part : folder.relative_path()) {
    if (part.empty() || !current.is_open()) break;
    if (make && mkdirat(current.handle(), part.c_str(), 0777) != 0 && errno != EEXIST) return File();
    current = File::adopt(openat(current.handle(), part.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }
  return current;
}

std::string refusal_of_inode(const struct stat& about) {
  if (S_ISLNK(about.st_mode)) return "it is a symbolic link";
  if (!S_ISREG(about.st_mode)) return "it is not a regular file";
  if (about.st_nlink > 1) return "it has another name, through a hard link";
  return {};
}

// `line` is a line's first bytes. One that is `unfinished` may be cut off anywhere, by a crash or a full disk.
bool is_our_line(std::string_view line, bool unfinished, OutputKind kind) {
  const auto starts = [&](std::string_view start) {
    return line.starts_with(start) || (unfinished && start.starts_with(line));
  };
  if (kind == OutputKind::Report) return starts(R"({"version":1,"shader":")");
  return starts("spvguard: error: ") || starts("spvguard: warning: ") || starts("spvguard: info: ") ||
         starts("spvguard: debug: ");
}

bool has_only_our_lines(const File& file, OutputKind kind) {
  constexpr size_t kPrefixBytes = 32;
  std::string block(size_t{1} << 16, '\0'), line;
  bool has_whole_line = false;
  for (off_t offset = 0;;) {
    const ssize_t size = TEMP_FAILURE_RETRY(pread(file.handle(), block.data(), block.size(), offset));
    if (size <= 0) return size == 0 && is_our_line(line, has_whole_line, kind);
    offset += size;
    for (std::string_view rest{block.data(), static_cast<size_t>(size)}; !rest.empty();) {
      const size_t end = rest.find('\n');
      line += rest.substr(0, std::min(end, kPrefixBytes - line.size()));
      if (end == std::string_view::npos) break;
      if (!is_our_line(line, false, kind)) return false;
      has_whole_line = true;
      line.clear();
      rest.remove_prefix(end + 1);
    }
  }
}

std::string refusal_of_contents(const File& file, const std::string& name, OutputKind kind) {
  struct stat about {};
  if (fstat(file.handle(), &about) != 0) return "it cannot be examined: " + last_error();
  if (std::string refusal = refusal_of_inode(about); !refusal.empty()) return refusal;
  // An empty file without the mark may be a log or a report from an older release.
  const bool is_ours = about.st_size == 0 ? (about.st_mode & kOurMark) != 0 || ends_with_any(name, {".log", ".jsonl"})
                                          : has_only_our_lines(file, kind);
  if (is_ours) return {};
  return std::string("it exists, and is not a ") + (kind == OutputKind::Log ? "log" : "report") +
         " that spvguard wrote";
}

// `flags` must allow reading.
OpenedOutput open_confined(const std::string& path, const AllowedFolders& allowed, OutputKind kind, int flags) {
  const CheckedFolder place = check_path(path, allowed, kind);
  if (!place.refusal.empty()) return {{}, place.refusal};
  const std::string name = fs::path(path).filename();
  const File folder = open_folder(place.folder, false);
  if (!folder.is_open()) return {};
  // Merely opening a device or a pipe can have an effect.
  if (struct stat about{}; fstatat(folder.handle(), name.c_str(), &about, AT_SYMLINK_NOFOLLOW) == 0) {
    if (std::string refusal = refusal_of_inode(about); !refusal.empty()) return {{}, refusal};
  }
  const auto open_with = [&](int how) {
    return File::adopt(openat(folder.handle(), name.c_str(), how | kAlways | O_NOFOLLOW, 0666 | kOurMark));
  };
  if ((flags & O_CREAT) != 0) {
    if (File made = open_with(flags | O_EXCL); made.is_open() || errno != EEXIST) return {std::move(made)};
  }
  File file = open_with(flags & ~O_CREAT);
  if (!file.is_open()) return {};
  if (std::string refusal = refusal_of_contents(file, name, kind); !refusal.empty()) return {{}, refusal};
  return {std::move(file)};
}

bool is_absent_or_spirv(const File& folder, const std::string& name) {
  struct stat about {};
  if (fstatat(folder.handle(), name.c_str(), &about, AT_SYMLINK_NOFOLLOW) != 0) return errno == ENOENT;
  if (!S_ISREG(about.st_mode)) return false;
  const File file = File::adopt(openat(folder.handle(), name.c_str(), O_RDONLY | O_NOFOLLOW | kAlways));
  uint32_t magic = 0;
  return read(file.handle(), &magic, sizeof magic) == sizeof magic && magic == 0x07230203;
}

std::string draft_name() {
  static std::atomic<uint32_t> drafts;
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return "." + std::to_string(getpid()) + "-" + std::to_string(++drafts) + "-" + std::to_string(now) + ".part";
}

std::string write_atomically(const File& folder, const std::string& name, std::string_view bytes) {
  if (!folder.is_open()) return last_error();
  const std::string draft = draft_name();
  const File file = File::adopt(openat(folder.handle(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.is_open()) return last_error();
  if (file.write(bytes) && renameat(folder.handle(), draft.c_str(), folder.handle(), name.c_str()) == 0) {
    return {};
  }
  const int cause = errno;
  unlinkat(folder.handle(), draft.c_str(), 0);
  return std::generic_category().message(cause);
}

}  // namespace

OpenedOutput open_output(const std::string& path, const AllowedFolders& allowed, OutputKind kind) {
  const bool is_log = kind == OutputKind::Log;
  const int flags = O_CREAT | (is_log ? O_APPEND : 0);
  if (allowed && path != kDiscard) return open_confined(path, allowed, kind, flags | O_RDWR);
  return {File::adopt(open(path.c_str(), flags | (is_log ? O_WRONLY : O_RDWR) | kAlways, 0666))};
}

std::string write_dump(const std::string& folder, const AllowedFolders& allowed, const std::string& name,
                       std::string_view bytes) {
  if (!allowed) {
    std::error_code failure;
    fs::create_directories(folder, failure);
    if (failure) return failure.message();
    return write_atomically(File::adopt(open(folder.c_str(), O_PATH | O_CLOEXEC)), name, bytes);
  }
  const CheckedFolder place = check_path(folder, allowed, OutputKind::Dumps);
  if (!place.refusal.empty()) return "a profile may not write there: " + place.refusal;
  const File opened = open_folder(place.folder, true);
  if (opened.is_open() && !is_absent_or_spirv(opened, name)) {
    return "a profile may not replace " + name + ", which is not a module that spvguard wrote";
  }
  return write_atomically(opened, name, bytes);
}

std::string refusal_of(const std::string& path, const AllowedFolders& allowed, OutputKind kind) {
  if (!allowed) return {};
  if (kind == OutputKind::Dumps) return check_path(path, allowed, kind).refusal;
  if (path == kDiscard) return {};
  return open_confined(path, allowed, kind, O_RDONLY).refusal;
}

}  // namespace spvguard
