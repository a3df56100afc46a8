#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "ptx/machine.hpp"

namespace ptx {
namespace {

/// From after the kernel's name to its closing brace.
std::string source_of(const std::string& name) {
  static const std::string all = [] {
    std::ostringstream text;
    for (const auto& file : std::filesystem::directory_iterator(GROWMLP_PTX_FOLDER)) {
      if (file.path().string().ends_with(GROWMLP_PTX_SUFFIX))
        text << std::ifstream(file.path()).rdbuf();
    }
    return text.str();
  }();
  const std::string heading = ".entry " + name + "(";
  const size_t start = all.find(heading);
  if (start == std::string::npos) throw std::runtime_error("there is no PTX of " + name);
  return all.substr(start + heading.size(), all.find("\n}\n", start) - start - heading.size());
}

std::vector<std::string> words_of(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return std::string_view(",{}();").find(c) != std::string_view::npos; },
      ' ');
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

class Parser {
 public:
  explicit Parser(const std::string& source) {
    kernel_.registers.assign(kSpecials, 1);
    places_["%laneid"] = kLane;
    for (const auto& [name, first] : {std::pair{"%tid.", kThread},
                                      {"%ntid.", kThreads},
                                      {"%ctaid.", kBlock},
                                      {"%nctaid.", kBlocks}}) {
      for (const int axis : {0, 1, 2}) places_[name + std::string(1, "xyz"[axis])] = first + axis;
    }
    std::istringstream lines(source);
    std::string statement;
    for (std::string line; std::getline(lines, line);) {
      line = line.substr(0, line.find("//"));
      in_body_ = in_body_ || line == "{";
      statement += line + ' ';
      // Only a call spans lines.
      if (statement.find("call.uni") != std::string::npos && !line.ends_with(';')) continue;
      read(statement);
      statement.clear();
    }
    read("ret;");
    for (const auto& [index, label] : branches_)
      kernel_.code[index].offset = static_cast<std::int32_t>(labels_.at(label) - index - 1);
  }

  Kernel kernel() && { return std::move(kernel_); }

 private:
  void read(const std::string& statement) {
    std::vector<std::string> words = words_of(statement);
    if (words.empty()) return;
    if (words[0].ends_with(':')) {
      labels_[words[0].substr(0, words[0].size() - 1)] = kernel_.code.size();
    } else if (words[0] == ".maxntid") {
      kernel_.most_threads = std::stoul(words[1]);
    } else if (words[0] == ".param" || words[0] == ".local" || words[0] == ".shared") {
      declare(words);
    } else if (words[0][0] != '.') {
      add_instruction(std::move(words), statement);
    }
  }

  /// Such as ".param .align 8 .b8 name[80]" or ".param .u64 name".
  void declare(const std::vector<std::string>& words) {
    const std::string& last = words.back();
    const size_t bracket = last.find('[');
    const size_t bits = std::stoul(words[words[1] == ".align" ? 3 : 1].substr(2));
    const size_t bytes =
        bits / 8 * (bracket == std::string::npos ? 1 : std::stoul(last.substr(bracket + 1)));
    size_t& used = words[0] == ".shared" ? kernel_.static_shared_bytes : kernel_.frame_bytes;
    if (!in_body_) kernel_.parameters.push_back({used, bytes});
    symbols_[last.substr(0, bracket)] = used;
    used += (bytes + 15) / 16 * 16;
  }

  std::uint64_t value_of(const std::string& word) const {
    if (word.starts_with("0f") || word.starts_with("0d"))
      return std::stoull(word.substr(2), nullptr, 16);
    if (word[0] == '-' || std::isdigit(word[0]) != 0) return std::stoull(word, nullptr, 0);
    if (const auto found = symbols_.find(word); found != symbols_.end()) return found->second;
    if (word == "_ZN7growmlp4cuda6memoryE") return kernel_.static_shared_bytes;
    throw std::runtime_error("unknown PTX symbol " + word);
  }

  std::uint32_t place_of(const std::string& word) {
    const bool constant = word[0] != '%';
    // An unset register is a NaN, or a wild address.
    const std::uint64_t value = constant ? value_of(word) : ~std::uint64_t{0};
    const auto [found, added] =
        places_.try_emplace(constant ? std::to_string(value) : word, kernel_.registers.size());
    if (added) kernel_.registers.push_back(value);
    return found->second;
  }

  void add_instruction(std::vector<std::string> words, const std::string& statement) {
    Instruction& instruction = kernel_.code.emplace_back();
    if (words[0][0] == '@') {
      instruction.negated = words[0][1] == '!';
      instruction.guard = place_of(words[0].substr(instruction.negated ? 2 : 1));
      words.erase(words.begin());
    }
    std::string opcode = words[0];
    words.erase(words.begin());
    if (opcode.starts_with("bra")) {
      branches_.emplace_back(kernel_.code.size() - 1, words[0]);
      words.clear();
    } else if (opcode.starts_with("call")) {
      opcode = "call." + words[1];
      words.erase(words.begin() + 1);
    }
    for (size_t i = 0; i < words.size(); ++i) {
      std::string word = words[i];
      if (word[0] == '[') {
        const size_t plus = word.find('+');
        if (plus != std::string::npos) instruction.offset = std::stoi(word.substr(plus + 1));
        word = word.substr(1, std::min(plus, word.size() - 1) - 1);
      }
      instruction.operands.at(i) = place_of(word);
    }
    const size_t brace = statement.find('{');
    choose_handler(opcode,
                   brace == std::string::npos    ? -1
                   : brace < statement.find(',') ? 0
                                                 : 1,
                   instruction);
  }

  Kernel kernel_;
  bool in_body_ = false;
  std::map<std::string, std::uint32_t> places_;
  /// Offsets in the frame or in shared memory.
  std::map<std::string, size_t> symbols_;
  std::map<std::string, size_t> labels_;
  std::vector<std::pair<size_t, std::string>> branches_;
};

}  // namespace

Kernel parse_kernel(const std::string& name) { return Parser(source_of(name)).kernel(); }

}  // namespace ptx
