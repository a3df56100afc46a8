#include <bit>

#include "support/system.hpp"
#include "support/thread_variable.hpp"
#include "support/win32/api.hpp"

namespace growmlp::os {

size_t threads_offered() { return threads_asked_for().value_or(cores_allowed()); }

size_t cores_allowed() {
  DWORD_PTR own = 0;
  DWORD_PTR machine = 0;
  // Both are zero for a process that spans groups of 64 cores.
  GetProcessAffinityMask(GetCurrentProcess(), &own, &machine);
  return own != 0 ? std::popcount(own) : cores_allowed_to_parent();
}

size_t cores_allowed_to_parent() { return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS); }

double usable_memory() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  GlobalMemoryStatusEx(&status);
  return static_cast<double>(status.ullTotalPhys);
}

PluginEntry find_in_plugin(const std::string& name, const char* symbol) {
  const std::string file = "lib" + name + ".dll";
  // Never from the working folder, where the user's data is.
  HMODULE plugin = LoadLibraryExA(file.c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  const FARPROC address = plugin == nullptr ? nullptr : GetProcAddress(plugin, symbol);
  if (address == nullptr) return {.fault = file + " did not load"};
  return {.address = reinterpret_cast<void*>(address)};
}

bool has_nvidia_driver() { return false; }

}  // namespace growmlp::os
