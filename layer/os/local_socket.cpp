// Unix domain sockets.
#include "layer/os/local_socket.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

#include "layer/os/file_system.h"

namespace spvguard {
namespace {

namespace fs = std::filesystem;

File open_socket() { return File::adopt(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)); }

// An address has room for 107 bytes, and a home folder's path may be longer. So this goes through the open folder.
bool call_with_address(int (*call)(int, const sockaddr*, socklen_t), const File& socket, const fs::path& path) {
  const File folder = File::adopt(open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  sockaddr_un address{AF_UNIX};
  const std::string name = "/proc/self/fd/" + std::to_string(folder.handle()) + "/" + path.filename().string();
  name.copy(address.sun_path, sizeof address.sun_path - 1);
  return socket.is_open() && folder.is_open() &&
         call(socket.handle(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

bool is_same_user(const File& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection.handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

}  // namespace

// It gets its name only once it listens, or `connect_to` could take it for a leftover.
File listen_at(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  errno = error.value();
  if (error || chmod(path.parent_path().c_str(), S_IRWXU) != 0) return {};
  const fs::path temporary = path.parent_path() / ("." + path.filename().string());
  File listener = open_socket();
  if (!call_with_address(bind, listener, temporary)) return {};
  if (listen(listener.handle(), SOMAXCONN) == 0 && rename(temporary.c_str(), path.c_str()) == 0) return listener;
  remove_file(temporary);
  return {};
}

File accept_from(const File& listener) {
  File connection = File::adopt(accept4(listener.handle(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  return connection.is_open() && is_same_user(connection) ? std::move(connection) : File{};
}

File connect_to(const fs::path& path) {
  File connection = open_socket();
  if (call_with_address(connect, connection, path)) return is_same_user(connection) ? std::move(connection) : File{};
  if (errno == ECONNREFUSED) remove_file(path);
  return {};
}

void wait_for_input(std::span<const File* const> sockets, std::chrono::milliseconds limit) {
  std::vector<pollfd> wanted;
  for (const File* socket : sockets) wanted.push_back({socket->handle(), POLLIN});
  poll(wanted.data(), wanted.size(), static_cast<int>(limit.count()));
}

std::optional<std::string> receive(const File& connection) {
  std::string bytes(size_t{1} << 16, '\0');
  const ssize_t size = recv(connection.handle(), bytes.data(), bytes.size(), 0);
  if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) return std::nullopt;
  bytes.resize(size < 0 ? 0 : static_cast<size_t>(size));
  return bytes;
}

bool send_all(const File& connection, std::string_view bytes) {
  constexpr int kPatienceInMilliseconds = 2000;
  while (!bytes.empty()) {
    pollfd wanted{connection.handle(), POLLOUT};
    if (poll(&wanted, 1, kPatienceInMilliseconds) == 0) return false;
    const ssize_t size = send(connection.handle(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (size < 0 && errno != EAGAIN && errno != EINTR) return false;
    bytes.remove_prefix(size < 0 ? 0 : static_cast<size_t>(size));
  }
  return true;
}

}  // namespace spvguard
