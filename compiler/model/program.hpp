// What hmrc has learnt of one source file, as plain data. Analysis fills it in, and emit turns it
// into text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace hmrc {

// Bytes of one of Program::files.
struct Range {
  std::size_t file = 0;
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] bool contains(const Range& other) const {
    return file == other.file && begin <= other.begin && other.end <= end;
  }
  auto operator<=>(const Range&) const = default;
};

// An #include of one of the user's headers.
struct Inclusion {
  Range directive;
  std::optional<std::size_t> file;  // empty if the header had been included before
};

// A header that is read twice is two files.
struct SourceFile {
  std::string path;
  std::string text;
  std::vector<Inclusion> inclusions{};
};

struct Capture {
  enum class Kind : std::uint8_t {
    kVariable,
    kPack,
    kLambda,
    kConstant,  // a scalar known at compile time, which must remain so
    kMember,    // of `this`
    kObject,    // all of `*this`
  };

  Kind kind;
  std::string name;

  bool operator==(const Capture&) const = default;
};

// A mention of `this`, spelt or not, that must become a mention of a capture.
struct ThisUse {
  Range range;         // `this->member`, `member`, `this`, or empty before a method's name
  std::string member;  // empty unless a data member is all that is used

  auto operator<=>(const ThisUse&) const = default;
};

struct TemplateParameter {
  std::string name;
  bool is_type;
};

// A lambda as it is written. In a template, it stands for all of its instantiations.
struct Lambda {
  Range whole;
  Range introducer;  // [...]
  std::uint64_t site;
  std::vector<TemplateParameter> template_parameters{};
  std::vector<Capture> captures{};
  std::vector<ThisUse> this_uses{};
};

struct Field {
  enum class Kind : std::uint8_t { kMember, kArray, kBase, kBasePack };

  std::string name;  // of a base class: its type
  Kind kind;
  bool is_key;  // whether the struct's own == looks at it

  [[nodiscard]] bool is_base() const { return kind == Kind::kBase || kind == Kind::kBasePack; }
};

struct Record {
  // How one is made of its fields, where there is no blank one to read into.
  enum class Making : std::uint8_t {
    kNotNeeded,
    kBraces,
    kConstructor,
    kFirstConstructor,  // which must not cost the class its implicit default one
  };

  Range closing_brace;
  std::vector<Field> fields;
  std::string name{};
  Making making = Making::kNotNeeded;
};

// The user's text, to be copied into the CUDA file.
struct Excerpt {
  Range range;
  std::optional<std::size_t> function_start{};  // where it takes an execution space
};

// The description of the Record that has this brace.
struct FieldList {
  Range closing_brace;
};

struct SlicePiece {
  std::string scope;  // the namespace that it goes in, as "a::b"
  std::vector<std::variant<std::string, Excerpt, FieldList>> parts{};
};

// A use of one of the user's macros.
struct MacroUse {
  Range place;
  std::string name;
  std::string definition;  // what follows #define
};

struct Stage {
  std::string type;
  std::string description;
};

// The declarations that the kernels need, in an order in which they compile.
struct Slice {
  std::vector<SlicePiece> pieces;
  std::vector<Stage> stages;
};

// The type that an operator asks of a hand-written kernel.
struct HandSignature {
  std::string parameters;
  std::string shape;     // by which the runtime tells it from others of the name
  std::string mismatch;  // what to say if it has another
};

// A call of hmr::kernel.
struct HandKernel {
  Range call;
  std::string path;
  std::string name;
  std::uint64_t site = 0;
  std::optional<std::string> ptx;  // the text of a .ptx file
  std::vector<HandSignature> signatures;
};

struct Program {
  std::vector<SourceFile> files;  // the source file is the first
  std::vector<std::string> standard_headers;
  std::vector<MacroUse> macro_uses;
  std::vector<Lambda> lambdas;
  std::vector<Record> records;
  std::vector<Range> asserts;  // the name `assert`, wherever an HMR_FN lambda reaches it
  Slice slice;
  std::vector<HandKernel> hand_kernels;
};

// The name by which a lambda's body knows a capture.
std::string name_in_body(const Capture& capture);

// The type from which the host file and the CUDA file both compute the key of a lambda's stages.
std::string site_type(const Lambda& lambda);

}  // namespace hmrc
