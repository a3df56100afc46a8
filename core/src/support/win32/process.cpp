#include <fcntl.h>
#include <io.h>

#include <cstdlib>

#include "support/system.hpp"
#include "support/win32/api.hpp"

// The C runtime's own reading of the command line. No public header declares it.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
extern "C" int __wgetmainargs(int* count, wchar_t*** words, wchar_t*** environment, int expand,
                              int* new_mode);

namespace growmlp::os {
namespace {

void (*before_ending)() = nullptr;
std::atomic<std::atomic<bool>*> interrupt_flag = nullptr;
UINT shells_code_page = 0;

/// The console is the shell's too.
void restore_console() { SetConsoleOutputCP(shells_code_page); }

/// Windows calls it on a thread of its own, and ends the process if it returns false.
BOOL WINAPI on_console_event(DWORD event) {
  if (auto* flag = event == CTRL_C_EVENT ? interrupt_flag.exchange(nullptr) : nullptr) {
    *flag = true;
    return TRUE;
  }
  before_ending();
  restore_console();
  return FALSE;
}

/// Tables are mapped, and their drive may go away.
LONG WINAPI end_on_lost_input(EXCEPTION_POINTERS* fault) {
  if (fault->ExceptionRecord->ExceptionCode != EXCEPTION_IN_PAGE_ERROR)
    return EXCEPTION_CONTINUE_SEARCH;
  before_ending();
  restore_console();
  _write(_fileno(stderr), kLostInput.data(), kLostInput.size());
  _exit(2);
}

}  // namespace

void prepare_process(void (*clean_up)()) {
  before_ending = clean_up;
  // Text mode would change line ends, and end the input at the byte 26.
  for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  shells_code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  static_cast<void>(std::atexit(restore_console));
  SetConsoleCtrlHandler(on_console_event, TRUE);
  AddVectoredExceptionHandler(0, end_on_lost_input);
}

void catch_one_interrupt(std::atomic<bool>& interrupted) { interrupt_flag = &interrupted; }

bool errors_go_to_a_terminal() {
  HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode = 0;
  return GetConsoleMode(errors, &mode) != 0 &&
         SetConsoleMode(errors, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

std::vector<std::string> command_line(int /*argc*/, char** /*argv*/) {
  // main's are in a local code page, which loses most scripts.
  int count = 0;
  int new_mode = 0;
  wchar_t** words = nullptr;
  wchar_t** environment = nullptr;
  __wgetmainargs(&count, &words, &environment, TRUE, &new_mode);
  std::vector<std::string> line;
  for (int word = 1; word < count; ++word) line.push_back(utf8_of(words[word]));
  return line;
}

}  // namespace growmlp::os
