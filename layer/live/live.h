// `live=on`: a thread that takes commands through a socket, and changes the shaders of the running program.
//
// The application's own objects are made with the settings of the launch, as without it. Other settings give further
// versions of them, and a bind gets the current one.
#pragma once

#include <list>
#include <thread>

#include "layer/live/commands.h"
#include "layer/os/file.h"

namespace spvguard::layer {

class Live {
 public:
  explicit Live(const Device& device);

  // Sets `device.live`. The device must be in `devices()`.
  static void start(Device& device);
  // Ends the thread, and removes the socket.
  void stop() noexcept;
  // Also destroys the objects that it has made or kept.
  void close() noexcept;

  LiveObjects objects;
  Frames frames;
  std::atomic<bool> stopping = false;
  Updater updater{objects, frames, stopping};

 private:
  struct Client {
    File connection;
    std::string input;
  };

  void listen();
  void serve_once();
  // Returns false once the connection is over.
  bool serve(Client& client);

  Commands commands_{objects, frames, updater, stopping};
  const uint32_t process_;
  std::string socket_path_;
  File listener_;
  std::list<Client> clients_;
  std::mutex stop_mutex_;
  std::thread thread_;
};

}  // namespace spvguard::layer
