// Preloaded into an SDL 2 game, this makes it play the same way every time. Its clock advances by the call, its only
// input is a script, and some of its frames are saved in the working folder as frame-N.ppm.
#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <string>
#include <vector>

namespace {

constexpr uint32_t kMillisecondsPerCall = 50;
constexpr int kFramesPerScreenshot = 20;

// From SDL's and OpenGL's ABIs, so that building the project needs the headers of neither.
constexpr uint32_t kQuit = 0x100, kKeyDown = 0x300, kKeyUp = 0x301;
constexpr int32_t kReturn = '\r', kArrowUp = 0x40000052, kArrowRight = 0x4000004F;
constexpr unsigned kRgba = 0x1908, kUnsignedByte = 0x1401;
struct KeyboardEvent {
  uint32_t type, timestamp, window;
  uint8_t pressed, repeat;
  int32_t scancode, key;
  uint16_t modifiers;
};

struct Input {
  int frame;
  uint32_t type;
  int32_t key;
};
constexpr std::array kScript{Input{5, kKeyDown, kReturn},    Input{6, kKeyUp, kReturn},
                             Input{30, kKeyDown, kArrowUp},  Input{55, kKeyDown, kArrowRight},
                             Input{65, kKeyUp, kArrowRight}, Input{80, kQuit, 0}};

int frames = 0;

template <typename Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

void save_frame(void* window) {
  int width = 0, height = 0;
  real<void(void*, int*, int*)>("SDL_GL_GetDrawableSize")(window, &width, &height);
  const size_t stride = size_t{4} * width;
  std::vector<char> pixels(stride * height);
  using ReadPixels = void(int, int, int, int, unsigned, unsigned, void*);
  real<ReadPixels>("glReadPixels")(0, 0, width, height, kRgba, kUnsignedByte, pixels.data());

  std::ofstream file("frame-" + std::to_string(frames) + ".ppm", std::ios::binary);
  file << "P6 " << width << ' ' << height << " 255\n";
  for (size_t row = height; row-- > 0;) {
    for (size_t offset = 0; offset < stride; offset += 4) file.write(&pixels[row * stride + offset], 3);
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

uint32_t SDL_GetTicks() {
  static uint32_t now = 0;
  return now += kMillisecondsPerCall;
}

int SDL_PollEvent(void* event) {
  static size_t next = 0;
  while (real<int(void*)>("SDL_PollEvent")(event) != 0) continue;
  if (next == kScript.size() || kScript[next].frame > frames) return 0;
  const Input& input = kScript[next++];
  const KeyboardEvent made{.type = input.type, .pressed = input.type == kKeyDown, .key = input.key};
  std::memcpy(event, &made, sizeof(made));
  return 1;
}

void SDL_GL_SwapWindow(void* window) {
  if (++frames % kFramesPerScreenshot == 0) save_frame(window);
  real<void(void*)>("SDL_GL_SwapWindow")(window);
}

}  // extern "C"
#pragma GCC visibility pop
