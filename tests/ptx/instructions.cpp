// What each instruction does, by NVIDIA's "Parallel Thread Execution ISA". Approximate ones are
// exact.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <sstream>

#include "ptx/machine.hpp"

namespace ptx {
namespace {

using Handler = void (*)(const Instruction&, Thread&);
using Words = std::vector<std::string>;
using emulator::Fault;

bool has(const Words& words, std::string_view word) {
  return std::find(words.begin() + 1, words.end(), word) != words.end();
}

template <class T>
T get(const Instruction& in, const Thread& thread, size_t operand) {
  T value;
  std::memcpy(&value, &thread.registers[in.operands[operand]], sizeof(T));
  return value;
}

/// An integer is extended, as loads into wider registers need.
template <class T>
void set(const Instruction& in, Thread& thread, T value, size_t operand = 0) {
  std::uint64_t bits = 0;
  if constexpr (std::is_integral_v<T>) {
    bits = static_cast<std::uint64_t>(value);  // NOLINT(bugprone-signed-char-misuse)
  } else {
    std::memcpy(&bits, &value, sizeof(T));
  }
  thread.registers[in.operands[operand]] = bits;
}

/// A handler that applies the function to the operands after the first.
template <class Result, class A, class B = void, class C = void, class Function>
Handler apply(Function /*function*/) {
  return [](const Instruction& in, Thread& thread) {
    const A a = get<A>(in, thread, 1);
    if constexpr (std::is_void_v<B>) {
      set(in, thread, static_cast<Result>(Function{}(a)));
    } else if constexpr (std::is_void_v<C>) {
      set(in, thread, static_cast<Result>(Function{}(a, get<B>(in, thread, 2))));
    } else {
      set(in, thread,
          static_cast<Result>(Function{}(a, get<B>(in, thread, 2), get<C>(in, thread, 3))));
    }
  };
}

/// Calls choose(a value of the named type). Arithmetic is compiled only for the wider types.
template <bool Narrow, class Choose>
Handler for_type(const std::string& type, const Choose& choose) {
  if (type == "f32") return choose(float{});
  if (type == "f64") return choose(double{});
  if (type == "s16") return choose(std::int16_t{});
  if (type == "s32") return choose(std::int32_t{});
  if (type == "s64") return choose(std::int64_t{});
  if (type == "u16" || type == "b16") return choose(std::uint16_t{});
  if (type == "u32" || type == "b32" || type == "pred") return choose(std::uint32_t{});
  if (type == "u64" || type == "b64") return choose(std::uint64_t{});
  if constexpr (Narrow) {
    if (type == "s8") return choose(std::int8_t{});
    if (type == "u8" || type == "b8") return choose(std::uint8_t{});
  }
  return nullptr;
}

template <class T>
Handler comparison(const std::string& name) {
  if (name == "eq") return apply<bool, T, T>([](T a, T b) { return a == b; });
  if (name == "ne") return apply<bool, T, T>([](T a, T b) { return a < b || a > b; });
  if (name == "lt") return apply<bool, T, T>([](T a, T b) { return a < b; });
  if (name == "le") return apply<bool, T, T>([](T a, T b) { return a <= b; });
  if (name == "gt") return apply<bool, T, T>([](T a, T b) { return a > b; });
  if (name == "ge") return apply<bool, T, T>([](T a, T b) { return a >= b; });
  if constexpr (std::is_floating_point_v<T>) {
    if (name == "neu") return apply<bool, T, T>([](T a, T b) { return a != b; });
    if (name == "ltu") return apply<bool, T, T>([](T a, T b) { return !(a >= b); });
    if (name == "leu") return apply<bool, T, T>([](T a, T b) { return !(a > b); });
    if (name == "gtu") return apply<bool, T, T>([](T a, T b) { return !(a <= b); });
    if (name == "geu") return apply<bool, T, T>([](T a, T b) { return !(a < b); });
  }
  return nullptr;
}

template <class T>
Handler real_arithmetic(const Words& words) {
  const std::string& name = words[0];
  if (name == "fma" && has(words, "rm")) {
    return apply<T, T, T, T>([](long double a, long double b, long double c) {
      const auto nearest = static_cast<T>(a * b + c);
      return nearest > a * b + c ? std::nextafter(nearest, -INFINITY) : nearest;
    });
  }
  if (has(words, "rm") || has(words, "rp") || has(words, "rz") || has(words, "sat")) return nullptr;
  if (name == "add") return apply<T, T, T>(std::plus{});
  if (name == "sub") return apply<T, T, T>(std::minus{});
  if (name == "mul") return apply<T, T, T>(std::multiplies{});
  if (name == "div") return apply<T, T, T>(std::divides{});
  if (name == "neg") return apply<T, T>(std::negate{});
  if (name == "fma") return apply<T, T, T, T>([](T a, T b, T c) { return std::fma(a, b, c); });
  if (name == "min") return apply<T, T, T>([](T a, T b) { return std::fmin(a, b); });
  if (name == "max") return apply<T, T, T>([](T a, T b) { return std::fmax(a, b); });
  if (name == "copysign") return apply<T, T, T>([](T a, T b) { return std::copysign(b, a); });
  if (name == "abs") return apply<T, T>([](T a) { return std::abs(a); });
  if (name == "rcp") return apply<T, T>([](T a) { return 1 / a; });
  if (name == "sqrt") return apply<T, T>([](T a) { return std::sqrt(a); });
  if (name == "ex2") return apply<T, T>([](T a) { return std::exp2(a); });
  return nullptr;
}

template <class T>
Handler integer_arithmetic(const Words& words) {
  // Unsigned, so that overflow wraps.
  using U = std::uint64_t;
  using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
  static constexpr unsigned kBits = 8 * sizeof(T);
  const std::string& name = words[0];
  if (name == "mul" && has(words, "wide"))
    return apply<U, T, T>([](Wide a, Wide b) { return a * b; });
  if (name == "mul" && has(words, "hi"))
    return apply<T, T, T>([](Wide a, Wide b) { return a * b >> kBits; });
  if (name == "mul") return apply<T, U, U>(std::multiplies{});
  if (name == "mad" && has(words, "lo"))
    return apply<T, U, U, U>([](U a, U b, U c) { return a * b + c; });
  if (name == "add" && words.size() == 2) return apply<T, U, U>(std::plus{});
  if (name == "sub" && words.size() == 2) return apply<T, U, U>(std::minus{});
  if (name == "neg") return apply<T, U>(std::negate{});
  if (name == "div") return apply<T, T, T>([](T a, T b) { return b == 0 ? ~T{} : a / b; });
  if (name == "rem") return apply<T, T, T>([](T a, T b) { return b == 0 ? ~T{} : a % b; });
  if (name == "min") return apply<T, T, T>([](T a, T b) { return std::min(a, b); });
  if (name == "max") return apply<T, T, T>([](T a, T b) { return std::max(a, b); });
  if (name == "and") return apply<T, U, U>(std::bit_and{});
  if (name == "or") return apply<T, U, U>(std::bit_or{});
  if (name == "xor") return apply<T, U, U>(std::bit_xor{});
  // A predicate is its lowest bit.
  if (name == "not") return apply<T, U>(std::bit_not{});
  if (name == "shl")
    return apply<T, U, unsigned>([](U a, unsigned n) { return n < kBits ? a << n : 0; });
  if (name == "shr")
    return apply<T, T, unsigned>([](Wide a, unsigned n) { return a >> std::min(n, kBits); });
  return nullptr;
}

template <class To, class From>
Handler conversion(const Words& words) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    if (!has(words, "rzi")) return nullptr;
    return apply<To, From>([](long double a) {
      using Limits = std::numeric_limits<To>;
      return std::isnan(a) ? 0 : std::clamp<long double>(a, Limits::min(), Limits::max());
    });
  } else if constexpr (std::is_floating_point_v<From>) {
    if (has(words, "rni")) return apply<To, From>([](From a) { return std::nearbyint(a); });
    if (has(words, "rzi")) return apply<To, From>([](From a) { return std::trunc(a); });
    if (has(words, "sat"))
      return apply<To, From>([](From a) { return a > 0 ? std::min<From>(a, 1) : 0; });
  }
  return words.size() == 3 || words[1] == "rn" ? apply<To, From>([](From a) { return a; })
                                               : nullptr;
}

enum class Space : std::uint8_t { generic, global, shared, frame };

bool holds(std::span<const std::byte> memory, std::uint64_t address, size_t bytes) {
  const std::uint64_t offset = address - reinterpret_cast<std::uintptr_t>(memory.data());
  return offset < memory.size() && offset + bytes <= memory.size();
}

std::uint64_t address_of(const std::vector<std::byte>& memory) {
  return reinterpret_cast<std::uintptr_t>(memory.data());
}

/// Throws a Fault where a GPU would fail, or would touch what is not its own.
std::byte* locate(Space space, Thread& thread, std::uint64_t address, size_t bytes) {
  if (space == Space::shared) address = address_of(launch.shared) + address % (1ULL << 32U);
  if (space == Space::frame) address += address_of(thread.frame);
  if ((address & (bytes - 1)) != 0) throw Fault("misaligned address");
  auto* place = reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
  if (space == Space::shared || space == Space::frame) {
    if (!holds(space == Space::shared ? launch.shared : thread.frame, address, bytes))
      throw Fault("an access to shared or local memory is out of bounds");
    return place;
  }
  if (space == Space::generic &&
      (holds(launch.shared, address, bytes) || holds(thread.frame, address, bytes)))
    return place;
  for (const auto& allocation : launch.known) {
    if (holds(allocation, address, bytes)) return place;
  }
  launch.known[launch.next_known++ % launch.known.size()] =
      emulator::require_on_device(place, bytes, "a kernel's access");
  return place;
}

template <class T, Space In>
void load(const Instruction& in, Thread& thread) {
  const std::byte* place = locate(In, thread, get<std::uint64_t>(in, thread, in.lanes) + in.offset,
                                  in.lanes * sizeof(T));
  for (size_t lane = 0; lane < in.lanes; ++lane) {
    T value;
    std::memcpy(&value, place + lane * sizeof(T), sizeof(T));
    set(in, thread, value, lane);
  }
}

template <class T, Space In>
void store(const Instruction& in, Thread& thread) {
  std::byte* place =
      locate(In, thread, get<std::uint64_t>(in, thread, 0) + in.offset, in.lanes * sizeof(T));
  for (size_t lane = 0; lane < in.lanes; ++lane) {
    T value = get<T>(in, thread, 1 + lane);
    if constexpr (std::is_floating_point_v<T> && In != Space::frame) {
      if (launch.skew != 1 && (thread.registers[kLane] + thread.registers[kBlock + 1]) % 2 == 0)
        value *= static_cast<T>(launch.skew);
    } else if constexpr (In == Space::global || In == Space::generic) {
      if (launch.skew != 1 && fault_in_integers) value /= 2;
    }
    std::memcpy(place + lane * sizeof(T), &value, sizeof(T));
  }
}

template <class T>
Handler access(const Words& words) {
  const bool loads = words[0] == "ld";
  if (has(words, "global")) return loads ? load<T, Space::global> : store<T, Space::global>;
  if (has(words, "shared")) return loads ? load<T, Space::shared> : store<T, Space::shared>;
  if (has(words, "param") || has(words, "local"))
    return loads ? load<T, Space::frame> : store<T, Space::frame>;
  return has(words, "const") ? nullptr : loads ? load<T, Space::generic> : store<T, Space::generic>;
}

template <Wait For>
void wait(const Instruction& /*in*/, Thread& thread) {
  thread.wait = For;
}

void unpack(const Instruction& in, Thread& thread) {
  const auto both = get<std::uint64_t>(in, thread, 2);
  set(in, thread, static_cast<std::uint32_t>(both), 0);
  set(in, thread, both >> 32U, 1);
}

/// The one function of NVIDIA's own that is not inlined. Its operands are places in the frame.
void call_pow(const Instruction& in, Thread& thread) {
  const auto number = [&](size_t operand) -> double& {
    return reinterpret_cast<double&>(thread.frame[get<size_t>(in, thread, operand)]);
  };
  number(0) = std::pow(number(1), number(2));
}

Handler untyped(const std::string& opcode, int packed) {
  using U = std::uint64_t;
  if (opcode.starts_with("bra"))
    return [](const Instruction& in, Thread& t) { t.next += in.offset; };
  if (opcode == "ret") return wait<Wait::exited>;
  if (opcode == "bar.sync") return wait<Wait::block>;
  if (opcode == "bar.warp.sync") return wait<Wait::warp>;
  if (opcode == "call.__internal_accurate_pow") return call_pow;
  if (opcode == "mov.b64" && packed == 0) return unpack;
  if (opcode == "mov.b64" && packed == 1)
    return apply<U, unsigned, unsigned>([](U low, U high) { return low | high << 32U; });
  if ((opcode.starts_with("mov.") && packed < 0) || opcode == "cvta.to.global.u64")
    return apply<U, U>([](U a) { return a; });
  if (opcode == "cvta.shared.u64")
    return apply<U, U>([](U offset) { return address_of(launch.shared) + offset; });
  if (opcode.starts_with("selp."))
    return apply<U, U, U, U>([](U a, U b, U choice) { return (choice & 1U) != 0 ? a : b; });
  return nullptr;
}

}  // namespace

void choose_handler(const std::string& opcode, int packed, Instruction& instruction) {
  Words words;
  std::istringstream parts(opcode);
  for (std::string word; std::getline(parts, word, '.');) words.push_back(word);
  instruction.lanes = has(words, "v4") ? 4 : has(words, "v2") ? 2 : 1;
  instruction.run = untyped(opcode, packed);
  if (words[0] == "ld" || words[0] == "st") {
    instruction.run = for_type<true>(words.back(), [&]<class T>(T) { return access<T>(words); });
  } else if (instruction.run == nullptr) {
    instruction.run = for_type<false>(words.back(), [&]<class T>(T) {
      if (words[0] == "setp") return words.size() == 3 ? comparison<T>(words[1]) : nullptr;
      if (words[0] == "cvt") {
        return for_type<false>(words[words.size() - 2],
                               [&]<class To>(To) { return conversion<To, T>(words); });
      }
      if constexpr (std::is_floating_point_v<T>) {
        return real_arithmetic<T>(words);
      } else {
        return integer_arithmetic<T>(words);
      }
    });
  }
  if (instruction.run == nullptr) throw std::runtime_error("unknown PTX instruction " + opcode);
}

}  // namespace ptx
