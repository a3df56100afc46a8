// All that the library and its programs ask of the operating system, beyond standard C++. It is
// defined twice: in posix/ for Linux and macOS, and in win32/. All text is UTF-8.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace growmlp::os {

// Files, all binary. A function that fails returns null or false, and sets errno.

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;
using PathLetter = std::filesystem::path::value_type;

File open_to_read(const std::filesystem::path& path);
/// Fails if it exists. It may be renamed or removed while it is open.
File create_file(const std::filesystem::path& path);
bool may_write(const std::filesystem::path& path);
/// Puts the open file on disk, and then in the place of `to`, in one step.
bool sync_and_rename(std::FILE* file, const std::filesystem::path& from,
                     const std::filesystem::path& to);
/// A signal's handler may call it.
void remove_file(const PathLetter* path);
/// Whether standard input was redirected from this file.
bool is_standard_input(const std::filesystem::path& path);

/// The environment variable that chooses the scratch folder.
extern const char* const kScratchVariable;
std::filesystem::path scratch_folder();
/// To write and then map. It disappears however the program ends.
File create_scratch_file();

/// Zero for a pipe or a device.
size_t mappable_size(std::FILE* file);
/// Read-only. The mapping outlasts the file's closing.
std::shared_ptr<const char> map_file(std::FILE* file, size_t size);
/// The start of a mapping need not stay in memory.
void release_pages(std::string_view mapped);

// The machine.

/// What OMP_NUM_THREADS, joblib or threadpoolctl allows a library, and else the process's cores.
size_t threads_offered();
size_t cores_allowed();
/// Of the process that started this one.
size_t cores_allowed_to_parent();
/// The machine's memory in bytes, or the limit on the address space if that is less.
double usable_memory();

// Threads.

/// Sleeps until `wake_all`, unless the counter differs from `old`.
void sleep_while(const std::atomic<std::uint32_t>& counter, std::uint32_t old);
void wake_all(std::atomic<std::uint32_t>& counter);
void call_in_forked_child(void (*action)());

// The process and its console.

inline constexpr std::string_view kLostInput =
    "growmlp: an input file was cut short, or lost, while it was being read.\n";

/// Makes the process end cleanly, however it was started and whatever signal ends it. A signal's
/// handler calls `clean_up`.
void prepare_process(void (*clean_up)());
/// The first Ctrl-C only sets the flag, and a second one ends the process.
void catch_one_interrupt(std::atomic<bool>& interrupted);
/// One that takes ANSI's codes.
bool errors_go_to_a_terminal();
/// Without the program's name, and with wildcards expanded as a shell would.
std::vector<std::string> command_line(int argc, char** argv);

// Plug-ins. None is ever closed, since what it returns runs its code.

struct PluginEntry {
  void* address = nullptr;
  std::string fault{};
};
/// Looks beside the program or module that calls it. `name` is as in CMake: growmlp_cuda.
PluginEntry find_in_plugin(const std::string& name, const char* symbol);
/// Only Linux's counts, since the CUDA plug-in is built only there.
bool has_nvidia_driver();

// Encodings.

struct Decoding {
  bool is_known = true;
  /// The place of the first byte that is not in that encoding.
  std::optional<size_t> fault{};
};
/// Gives the text as UTF-8, in blocks. Encodings have iconv's names.
Decoding decode(std::string_view bytes, const std::string& encoding,
                const std::function<void(std::string_view)>& take);

/// While the result lives, C libraries on this thread give names as UTF-8 if they can.
std::shared_ptr<void> use_utf8_names();

}  // namespace growmlp::os
