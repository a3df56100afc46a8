#include "table/reading/xml.hpp"

#include <expat.h>
#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/limits.hpp"

namespace growmlp::reading {
namespace {

std::string_view without_prefix(std::string_view name) { return name.substr(name.rfind(':') + 1); }

[[noreturn]] void refuse_xml(const std::string& source, std::string_view cause) {
  throw InputError(fmt::format("{}: its XML is damaged ({}).", source, cause));
}

}  // namespace

std::string_view XmlElement::operator[](std::string_view attribute) const {
  for (const char** pair = attributes; *pair != nullptr; pair += 2) {
    if (without_prefix(pair[0]) == attribute) return pair[1];
  }
  return {};
}

/// An exception must not pass through Expat, which is C.
template <class Work>
void XmlParser::guarded(void* self, const Work& work) {
  auto& own = *static_cast<XmlParser*>(self);
  try {
    if (!own.fault_) work(own);
  } catch (...) {
    own.fault_ = std::current_exception();
    XML_StopParser(own.parser_, XML_FALSE);
  }
}

XmlParser::XmlParser(const std::string& source, Opens opens, Closes closes)
    : source_(source),
      opens_(std::move(opens)),
      closes_(std::move(closes)),
      parser_(XML_ParserCreate(nullptr)) {
  constexpr size_t kDeepest = 100;
  if (parser_ == nullptr) throw std::bad_alloc();
  XML_SetUserData(parser_, this);
  XML_SetStartElementHandler(parser_, [](void* self, const char* name, const char** attributes) {
    guarded(self, [&](XmlParser& own) {
      if (++own.depth_ > kDeepest) refuse_xml(own.source_, "it nests too deeply");
      own.text_.clear();
      own.since_tag_ = 0;
      own.opens_({without_prefix(name), attributes});
    });
  });
  XML_SetEndElementHandler(parser_, [](void* self, const char* name) {
    guarded(self, [&](XmlParser& own) {
      --own.depth_;
      if (own.closes_) own.closes_(without_prefix(name), own.text_);
      own.text_.clear();
    });
  });
  XML_SetCharacterDataHandler(parser_, [](void* self, const char* text, int length) {
    guarded(self, [&](XmlParser& own) { own.text_.append(text, length); });
  });
  // A workbook has none, and entities could expand without end.
  XML_SetStartDoctypeDeclHandler(
      parser_, [](void* self, const char*, const char*, const char*, int) {
        guarded(self, [](XmlParser& own) { refuse_xml(own.source_, "it has a DOCTYPE"); });
      });
}

XmlParser::~XmlParser() { XML_ParserFree(parser_); }

void XmlParser::feed(std::string_view block) {
  since_tag_ += block.size();
  if (since_tag_ > kLongestRecord) refuse_xml(source_, "an element is too long");
  const auto status =
      XML_Parse(parser_, block.data(), static_cast<int>(block.size()), block.empty() ? 1 : 0);
  if (fault_) std::rethrow_exception(fault_);
  if (status != XML_STATUS_OK) refuse_xml(source_, XML_ErrorString(XML_GetErrorCode(parser_)));
}

}  // namespace growmlp::reading
