#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "support/system.hpp"

namespace growmlp::os {
namespace {

void (*before_ending)() = nullptr;
std::atomic<bool>* interrupt_flag = nullptr;

void end_by(int number) {
  before_ending();
  static_cast<void>(std::signal(number, SIG_DFL));
  static_cast<void>(std::raise(number));
}

/// Tables are mapped, and a page that is no longer in its file raises SIGBUS.
void end_on_lost_input(int /*number*/) {
  before_ending();
  [[maybe_unused]] const auto written = write(STDERR_FILENO, kLostInput.data(), kLostInput.size());
  _exit(2);
}

}  // namespace

void prepare_process(void (*clean_up)()) {
  before_ending = clean_up;
  // Otherwise the next file to be opened would take a closed stream's place, and get its messages.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  // A file that passes its size limit is then an error to report, as on a full disk.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  static_cast<void>(std::signal(SIGBUS, end_on_lost_input));
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
    // As under nohup.
    if (std::signal(number, end_by) == SIG_IGN) static_cast<void>(std::signal(number, SIG_IGN));
  }
}

void catch_one_interrupt(std::atomic<bool>& interrupted) {
  interrupt_flag = &interrupted;
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { *interrupt_flag = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

bool errors_go_to_a_terminal() { return isatty(STDERR_FILENO) != 0; }

std::vector<std::string> command_line(int argc, char** argv) {
  return {argv + (argc > 0 ? 1 : 0), argv + argc};
}

}  // namespace growmlp::os
