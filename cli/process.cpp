#include "process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "frontend/output.hpp"

namespace growmlp::cli {
namespace {

void end_by(int number) {
  discard_unfinished_file();
  static_cast<void>(std::signal(number, SIG_DFL));
  static_cast<void>(std::raise(number));
}

/// Tables are mapped, and a page that is no longer in its file raises SIGBUS.
void end_on_lost_input(int /*number*/) {
  constexpr std::string_view kMessage =
      "growmlp: an input file was cut short, or lost, while it was being read.\n";
  discard_unfinished_file();
  [[maybe_unused]] const auto written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(2);
}

}  // namespace

void prepare_process() {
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

}  // namespace growmlp::cli
