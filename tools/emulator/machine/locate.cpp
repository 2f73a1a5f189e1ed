#include "machine/locate.hpp"

namespace hmr::emulator {
namespace {

// Global memory at its first use, or pinned host memory, which a kernel may use as on hardware.
std::byte* locate_global(const Launch& launch, const Request& request) {
  Memory& memory = *launch.memory;
  if (const Allocation* allocation = memory.find(request.address, request.bytes)) {
    const bool forbidden =
        (launch.reachable & only(allocation->device)) == 0 ||
        (allocation->kind == Allocation::kConstant && request.access == Access::kWrite);
    return forbidden ? nullptr : memory.storage(request.address, request.bytes);
  }
  const std::span<std::byte> pinned = memory.pinned_at(request.address);
  const std::size_t offset = request.address - address_of(pinned.data());
  return !pinned.empty() && request.bytes <= pinned.size() - offset ? &pinned[offset] : nullptr;
}

std::string describe_shared(const Block& block, std::uint32_t address) {
  // An address just below a variable belongs to it, rather than to the one before.
  const std::size_t segment = (address + (1U << kSharedSegmentBits) / 2) >> kSharedSegmentBits;
  if (segment == 0 || segment >= block.segments().size()) return "in no shared variable";
  return join({"at offset ", address - (segment << kSharedSegmentBits), " of the ",
               block.segments()[segment].size(), " bytes of ",
               readable_name(block.launch().program->shared[segment].name)});
}

std::string describe_global(const Launch& launch, const Request& request) {
  const Allocation* allocation = launch.memory->find(request.address, request.bytes);
  const bool foreign = allocation != nullptr && (launch.reachable & only(allocation->device)) == 0;
  return launch.memory->describe(request.address) + (foreign ? ", without peer access" : "");
}

[[noreturn]] void refuse(const Instruction* in, const Thread& thread, const Request& request,
                         cudaError_t code) {
  const Launch& launch = thread.block->launch();
  const auto offset = static_cast<std::int32_t>(request.address);
  const char* space = "global";
  std::string place;
  switch (request.space) {
    case Space::kShared:
      space = "shared";
      place = describe_shared(*thread.block, offset);
      break;
    case Space::kLocal:
      space = "local";
      place = join({"at offset ", offset, " of the ", thread.local_bytes, "-byte stack"});
      break;
    case Space::kParam:
      space = "parameter";
      place = join({"at offset ", offset, " of ", launch.parameters.size(),
                    " bytes of read-only parameters"});
      break;
    default: place = describe_global(launch, request);
  }
  fault(in, code,
        {code == cudaErrorMisalignedAddress ? "misaligned " : "invalid ", request.bytes, "-byte ",
         request.access == Access::kRead ? "read" : "write", " of ", space,
         " memory: ", Hex{request.address}, " is ", place});
}

}  // namespace

std::byte* locate(const Instruction* in, Thread& thread, const Request& request) {
  const Launch& launch = thread.block->launch();
  Request own = request;  // in the terms of the space that it falls in
  if (request.space == Space::kGeneric) {
    own.space = launch.memory->space_of(request.address);
    own.address -= launch.memory->window(own.space);
  }
  const bool global = own.space == Space::kGlobal || own.space == Space::kConst;
  std::byte* bytes = global ? locate_global(launch, own)
                            : try_locate(thread, own.space, own.access, own.address, own.bytes);
  if (bytes == nullptr) refuse(in, thread, own, cudaErrorIllegalAddress);
  if ((own.address & (own.alignment - 1)) != 0) refuse(in, thread, own, cudaErrorMisalignedAddress);
  return bytes;
}

}  // namespace hmr::emulator
