// Talks to the layer of this process as `spvguard live` does.
#pragma once

#include <array>
#include <stdexcept>

#include "layer/findings/messages.h"
#include "layer/os/folders.h"
#include "layer/os/local_socket.h"

namespace spvguard::test {

class LiveClient {
 public:
  // There must be just one device.
  explicit LiveClient(const std::filesystem::path& home)
      : connection_(connect_to(std::filesystem::directory_iterator(live_folder(home))->path())) {}

  // Empty if the layer closes the connection.
  Message send_bytes(const std::string& bytes) const {
    send_all(connection_, bytes);
    Message reply;
    for (std::string input;;) {
      wait_for_input(std::array{&connection_}, std::chrono::seconds(1));
      const std::optional<std::string> arrived = receive(connection_);
      std::string_view rest = input += arrived.value_or("");
      if (take_message(rest, reply) == Decoded::Whole || !arrived) return reply;
    }
  }

  Message send(Message request) const {
    request.insert(request.begin(), kLiveProtocol);
    return send_bytes(encode(request));
  }

  const File& connection() const { return connection_; }

 private:
  File connection_;
};

}  // namespace spvguard::test
