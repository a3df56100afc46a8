// An interpreter of PTX, so that what nvcc made of the kernels runs without a GPU.
#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "emulator.hpp"

namespace ptx {

using std::size_t;

enum class Wait : std::uint8_t { none, warp, block, exited };

struct Instruction;

struct Thread {
  /// Every value takes 64 bits. Constants have registers too.
  std::vector<std::uint64_t> registers;
  /// The parameters and the local memory.
  std::vector<std::byte> frame;
  const Instruction* next = nullptr;
  Wait wait = Wait::none;
};

struct Instruction {
  void (*run)(const Instruction&, Thread&) = nullptr;
  /// Registers, in the order of the text. An address is one, and a vector several.
  std::array<std::uint32_t, 5> operands{};
  std::uint32_t guard = 0;
  bool negated = false;
  std::uint8_t lanes = 1;
  /// Of an address, or of a branch's target from the next instruction.
  std::int32_t offset = 0;
};

/// The first registers. Each of the last four is x, y and z.
enum Special : std::uint8_t {
  kTrue,
  kLane,
  kThread,
  kThreads = 5,
  kBlock = 8,
  kBlocks = 11,
  kSpecials = 14
};

struct Kernel {
  struct Parameter {
    size_t offset;
    size_t bytes;
  };

  std::vector<Instruction> code;
  /// What each thread's registers start as.
  std::vector<std::uint64_t> registers;
  std::vector<Parameter> parameters;
  size_t frame_bytes = 0;
  size_t static_shared_bytes = 0;
  unsigned most_threads = 1024;
  std::vector<Thread> threads;
};

/// Reads the kernel from the PTX that the build kept. Throws if it has an unknown instruction.
Kernel parse_kernel(const std::string& name);
/// Sets `run` for an opcode such as "setp.lt.u32". `packed` is the operand that is a vector, or -1.
void choose_handler(const std::string& opcode, int packed, Instruction& instruction);

/// What the running launch's instructions share.
struct Launch {
  std::vector<std::byte> shared;
  /// Multiplies the floating-point numbers that every other thread stores.
  double skew = 1;
  /// The allocations that were last touched.
  std::array<std::span<const std::byte>, 8> known{};
  size_t next_known = 0;
};
inline Launch launch;

/// While it is not empty, kernels whose names contain it store some numbers 1% too large.
inline std::string faulty_kernel;
/// And they halve every integer, for a kernel that stores nothing else.
inline bool fault_in_integers = false;
/// Over all threads.
inline size_t instructions_run = 0;

}  // namespace ptx
