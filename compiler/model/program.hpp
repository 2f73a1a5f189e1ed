// What hmrc has learnt about one source file, as plain data. The analysis fills it in, and emit
// turns it into text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/lane_code.hpp"
#include "model/stage_flow.hpp"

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

// A change to the user's text. None adds or removes a line break, so line numbers hold, and an edit
// is safe even within a macro's arguments.
struct Edit {
  Range range;
  std::string text;
  bool is_suffix = false;  // an insertion that belongs to the text before it

  bool operator==(const Edit&) const = default;
};

// An #include of one of the user's headers.
struct Inclusion {
  Range directive;
  std::string path;                 // the real one
  std::optional<std::size_t> file;  // empty if the header had been included before
};

// Any file but HMR's and the standard library's. A header that is read twice is two files.
struct SourceFile {
  std::string path;
  std::string real_path;
  std::string text;
  bool is_system = false;  // as -isystem makes it
  bool has_marks = false;  // of HMR_FN
  std::vector<Inclusion> inclusions{};
  std::vector<std::string> standard_headers{};
};

struct Capture {
  enum class Kind : std::uint8_t {
    kVariable,
    kConstant,  // a scalar known at compile time, which must remain so
    kMember,    // of `this`
    kObject,    // `*this`, for the methods that the lambda calls
  };
  // A member that those methods use, as each side reaches it.
  struct UsedMember {
    std::string on_host;
    std::string on_device;

    bool operator==(const UsedMember&) const = default;
  };

  Kind kind;
  std::string name;  // of an object: its class, if that can be named
  bool is_pack = false;
  bool is_lambda = false;
  bool is_const = false;        // in the body, though it was not declared so
  bool is_dependent = false;    // its type varies with the templates around it
  bool is_initialized = false;  // [name = value]
  bool type_is_named = false;   // by decltype
  std::vector<UsedMember> members{};
};

// The form of a lambda that runs several records through its loops at once.
struct LaneVariant {
  lanes::Code code;
  Range record;    // the lambda's first parameter
  bool is_forced;  // to be used even where it proves slower
};

// A lambda as it is written. In a template, it stands for all of its instantiations.
struct Lambda {
  Range whole;
  Range introducer;  // [...]
  std::uint64_t site;
  std::vector<std::string> site_arguments{};  // the types that tell those apart, beside captures'
  std::vector<Capture> captures{};
  std::vector<Edit> edits{};  // which make the body name its captures
  std::optional<LaneVariant> lanes{};
  std::vector<Range> operands{};  // that it compares columns with, as a filter
  bool commutes = false;          // as the reducer of `reduce`
};

struct Field {
  enum class Kind : std::uint8_t { kMember, kArray, kBase, kBasePack };

  std::string name;  // of a base class: its type
  Kind kind;
  bool is_key;                     // whether the struct's own == looks at it
  bool is_dependent_name = false;  // a base that needs `typename` outside the list of bases

  [[nodiscard]] bool is_base() const { return kind == Kind::kBase || kind == Kind::kBasePack; }
};

struct Record {
  // How a record is constructed from its fields, if there is no blank one to read into.
  enum class Construction : std::uint8_t {
    kNotNeeded,
    kBraces,
    kConstructor,
    kFirstConstructor,  // which must not cost the class its implicit default one
  };

  Range closing_brace;
  std::vector<Field> fields;
  std::string name{};
  Construction construction = Construction::kNotNeeded;
};

// The user's text, to be copied into the CUDA file.
struct Excerpt {
  Range range;
};

// The statement that returns the lambda of this text, with its captures.
struct LiftedText {
  Range whole;
};

// The description of the Record that has this brace.
struct FieldList {
  Range closing_brace;
};

struct SlicePiece {
  std::vector<std::string> scope;  // its namespaces, each as "namespace a" or "inline namespace b"
  std::vector<std::variant<std::string, Excerpt, LiftedText, FieldList>> parts{};
};

// One of the user's macros.
struct Macro {
  std::string name;
  std::string definition;      // what follows #define
  std::optional<Range> place;  // empty if it comes from the command line
};

struct MacroUse {
  Range place;
  std::size_t macro;
};

// As in <hmr/cuda/field_ops.cuh>.
enum class FieldOp : std::uint8_t { kSum, kMinimum, kMaximum };

struct Stage {
  std::string type;
  std::string description;
  std::vector<FieldOp> field_ops;  // of its reducer, if that is recognized
};

// The declarations that the kernels need, in an order in which they compile.
struct Slice {
  std::vector<SlicePiece> pieces;
  std::vector<Edit> edits;
  std::vector<Stage> stages;
  bool recurses = false;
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

// Eigen counts as a library, so CUDA code includes its headers and gets no copy of their text.
struct EigenUse {
  std::vector<std::string> headers;   // the real paths of those that the user's files include
  std::vector<std::string> settings;  // the EIGEN_ macros at the first of those, as in a #define
  bool is_called_by_lambdas = false;
};

struct Program {
  std::vector<SourceFile> files;  // the source file is the first
  std::vector<Macro> macros;
  std::vector<MacroUse> macro_uses;
  std::vector<Lambda> lambdas;
  std::vector<Record> records;
  std::vector<Edit> edits;  // for both sides
  std::vector<Edit> host_edits;
  Slice slice;
  std::vector<HandKernel> hand_kernels;
  std::vector<StageFlow> flows;
  EigenUse eigen;
};

// Without the enumerator's k, as "Sum".
const char* name_of(FieldOp op);

// The name by which a lambda's body knows a capture.
std::string name_in_body(const Capture& capture);

// The alias for the type that a variable was declared with.
std::string type_alias(const std::string& variable);
// In the CUDA file, the template parameter for a variable whose type depends on a template.
std::string type_parameter(const std::string& variable);

}  // namespace hmrc
