// The thread, and its connections. Nothing that a client sends or fails to send can keep it from the others.
#include "layer/live/live.h"

#include "layer/digest.h"
#include "layer/os/file_system.h"
#include "layer/os/folders.h"
#include "layer/os/last_error.h"
#include "layer/os/local_socket.h"
#include "layer/os/process.h"
#include "layer/os/thread.h"

namespace spvguard::layer {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostClients = 16, kMostRequestBytes = size_t{4} << 20;

// Many programs never destroy their device, and the driver's exit handlers must not run while the thread compiles.
struct StopAtExit {
  StopAtExit() = default;
  StopAtExit(const StopAtExit&) = delete;
  StopAtExit& operator=(const StopAtExit&) = delete;
  ~StopAtExit() {
    if (process != process_id()) return;
    run_unless_out_of_memory([] {
      for (const auto& device : devices().all()) {
        if (device->live) device->live->stop();
      }
    });
  }

  const uint32_t process = process_id();
};

}  // namespace

Live::Live(const Device& device) : objects(device), process_(process_id()) {}

void Live::start(Device& device) {
  static const StopAtExit kAtExit;
  Live& live = *(device.live = std::make_unique<Live>(device));
  live.listen();
  live.thread_ = start_background_thread([&live] {
    while (!live.stopping) {
      if (!run_unless_out_of_memory([&] { live.serve_once(); })) std::this_thread::sleep_for(100ms);
    }
  });
}

// Two containers may give their programs the same process id, so the name is a random one.
void Live::listen() {
  const Device& device = objects.device;
  const std::filesystem::path folder = live_folder(user_folder(device.instance->sources.environment, UserFolder::Home));
  if (folder.empty())
    return device.log.warning("live: there is no home folder, so spvguard live cannot reach this program");
  socket_path_ = folder / hash_text(make_nonce());
  listener_ = listen_at(socket_path_);
  if (listener_.is_open()) return;
  const std::string cause = last_error();
  device.log.warning("live: cannot make a socket in " + folder.string() + ": " + cause);
}

void Live::stop() noexcept {
  if (process_ != process_id()) {
    // A forked child has no such thread, and must not touch the parent's socket.
    new (&thread_) std::thread;
    return;
  }
  const std::lock_guard lock(stop_mutex_);
  stopping = true;
  if (thread_.joinable()) thread_.join();
  if (listener_.is_open()) remove_file(socket_path_);
  listener_ = {};
  clients_.clear();
}

void Live::close() noexcept {
  stop();
  objects.pipelines.clear();
  objects.shader_objects.clear();
  objects.pipeline_layouts.clear();
  objects.set_layouts.clear();
  objects.render_passes.clear();
}

void Live::serve_once() {
  const bool is_busy = commands_.do_chores();
  std::vector<const File*> sockets{&listener_};
  for (const Client& client : clients_) sockets.push_back(&client.connection);
  wait_for_input(sockets, is_busy ? 0ms : 50ms);
  if (File connection = accept_from(listener_); connection.is_open() && clients_.size() < kMostClients)
    clients_.push_back({std::move(connection)});
  for (auto client = clients_.begin(); client != clients_.end();) {
    bool goes_on = false;
    run_unless_out_of_memory([&] { goes_on = serve(*client); });
    if (!goes_on) commands_.forget(&*client);
    client = goes_on ? std::next(client) : clients_.erase(client);
  }
}

bool Live::serve(Client& client) {
  const std::optional<std::string> arrived = receive(client.connection);
  if (!arrived) return false;
  client.input += *arrived;
  while (true) {
    std::string_view rest = client.input;
    Message request;
    const Decoded decoded = take_message(rest, request, kMostRequestBytes);
    if (decoded == Decoded::Incomplete) return true;
    const Message reply = decoded == Decoded::Whole ? commands_.answer(request, &client)
                                                    : Message{kRefused, "the request is garbled, or larger than 4 MiB"};
    if (!send_all(client.connection, encode(reply)) || decoded == Decoded::Garbled) return false;
    client.input.erase(0, client.input.size() - rest.size());
  }
}

}  // namespace spvguard::layer
