// The kinds of Eigen's classes that hmrc tells apart.
#pragma once

#include <optional>

#include "analysis/ast/unit.hpp"

namespace hmrc {

// The type of the coefficients, if the class holds a fixed number of them and nothing else: a
// Matrix or an Array of a fixed size, a Quaternion or a Transform. The class may be null.
std::optional<clang::QualType> fixed_eigen_coefficient(const clang::CXXRecordDecl* record);

// Whether it is a Matrix or an Array that keeps its coefficients on the heap.
bool is_dynamic_eigen_matrix(const clang::CXXRecordDecl* record);

// Whether a value of this type has an object of Eigen's in it. Such a type is not literal.
bool holds_eigen_object(clang::QualType type);

// Whether it is an expression such as `a + b`, which refers to its operands.
bool is_eigen_expression(const clang::CXXRecordDecl* record);

}  // namespace hmrc
