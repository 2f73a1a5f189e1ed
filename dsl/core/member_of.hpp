// A pointer to a member in place of a lambda. Where a call spells one out, as in
// `key_by(&Sale::region)`, hmrc writes a lambda for it, and so knows which field is read. These
// classes serve the pointers that are known only at run time.
#pragma once

#include <bit>
#include <cstddef>
#include <tuple>
#include <type_traits>

#include <hmr/core/portable.hpp>
#include <hmr/core/stage_key.hpp>

namespace hmr::detail {

template <class Class, class Member>
Class class_of(Member Class::* pointer);

template <class Pointer>
using ClassOf = decltype(detail::class_of(Pointer()));

template <class Pointer>
class MemberOf;

// A pointer to a field is its offset, which is the same on every rank and device.
template <class Class, class Field>
class MemberOf<Field Class::*> {
 public:
  using LiftedSite = LambdaSite<0, Class, Field>;

  explicit MemberOf(Field Class::* pointer) : offset_(std::bit_cast<std::ptrdiff_t>(pointer)) {}

  HMR_PORTABLE const Field& operator()(const Class& record) const {
    return *reinterpret_cast<const Field*>(
        reinterpret_cast<const char*>(__builtin_addressof(record)) + offset_);
  }

  [[nodiscard]] HMR_PORTABLE auto hmr_fields() const { return std::tie(offset_); }

 private:
  std::ptrdiff_t offset_;
};

// Like a lambda without HMR_FN, a method that is chosen at run time runs on CPUs.
template <class Class, class Method>
  requires std::is_function_v<Method>
class MemberOf<Method Class::*> {
 public:
  explicit MemberOf(Method Class::* pointer) : pointer_(pointer) {}

  decltype(auto) operator()(const Class& record) const { return (record.*pointer_)(); }

 private:
  Method Class::* pointer_;
};

}  // namespace hmr::detail
