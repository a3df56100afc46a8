#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>

struct XML_ParserStruct;

namespace growmlp::reading {

/// An element as it opens. No name has its namespace's prefix.
struct XmlElement {
  std::string_view name;
  const char** attributes;

  /// Empty if it has none of that name.
  std::string_view operator[](std::string_view attribute) const;
};

/// Parses XML that comes in blocks, through Expat.
class XmlParser {
 public:
  using Opens = std::function<void(const XmlElement&)>;
  /// With the text since the last tag.
  using Closes = std::function<void(std::string_view name, std::string_view text)>;

  XmlParser(const std::string& source, Opens opens, Closes closes = {});
  XmlParser(const XmlParser&) = delete;
  XmlParser& operator=(const XmlParser&) = delete;
  ~XmlParser();

  /// An empty block ends the document.
  void feed(std::string_view block);

 private:
  template <class Work>
  static void guarded(void* self, const Work& work);

  const std::string& source_;
  Opens opens_;
  Closes closes_;
  XML_ParserStruct* parser_;
  std::string text_;
  size_t depth_ = 0;
  size_t since_tag_ = 0;
  std::exception_ptr fault_;
};

}  // namespace growmlp::reading
