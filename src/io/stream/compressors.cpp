// Each library runs at a quick level: a higher one costs several times as long, for a few per cent.
#include "io/stream/compressors.hpp"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>

#include <cstdint>
#include <memory>
#include <new>

#include "io/text.hpp"
#include "warpcomb/error.hpp"

namespace warpcomb::io {
namespace {

/// More than any of the formats needs.
std::string room_for(std::string_view bytes) {
  return std::string(bytes.size() + bytes.size() / 64 + 1024, '\0');
}

std::uint8_t* unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
}

/// With room enough, the libraries fail only for want of memory.
std::string cut_to(std::string packed, std::size_t size, bool succeeded) {
  if (!succeeded) throw std::bad_alloc();
  packed.resize(size);
  return packed;
}

std::string write_gzip(std::string_view bytes) {
  struct Work {
    isal_zstream stream;
    std::uint8_t level[ISAL_DEF_LVL2_DEFAULT];
  };
  const auto work = std::make_unique_for_overwrite<Work>();
  std::string packed = room_for(bytes);
  isal_zstream& stream = work->stream;
  isal_deflate_stateless_init(&stream);
  stream.level = 2;
  stream.level_buf = work->level;
  stream.level_buf_size = sizeof work->level;
  stream.gzip_flag = IGZIP_GZIP;
  stream.next_in = unsigned_bytes(bytes);
  stream.avail_in = static_cast<std::uint32_t>(bytes.size());
  stream.next_out = unsigned_bytes(packed);
  stream.avail_out = static_cast<std::uint32_t>(packed.size());
  const int status = isal_deflate_stateless(&stream);
  return cut_to(std::move(packed), stream.total_out, status == COMP_OK);
}

std::string write_zstd(std::string_view bytes) {
  std::string packed = room_for(bytes);
  const std::size_t size =
      ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1);
  return cut_to(std::move(packed), size, ZSTD_isError(size) == 0);
}

std::string write_xz(std::string_view bytes) {
  std::string packed = room_for(bytes);
  std::size_t size = 0;
  const lzma_ret status =
      lzma_easy_buffer_encode(1, LZMA_CHECK_CRC64, nullptr, unsigned_bytes(bytes), bytes.size(),
                              unsigned_bytes(packed), &size, packed.size());
  return cut_to(std::move(packed), size, status == LZMA_OK);
}

std::string write_bzip2(std::string_view bytes) {
  std::string packed = room_for(bytes);
  auto size = static_cast<unsigned>(packed.size());
  char nothing = 0;  // It refuses a null pointer.
  const int status = BZ2_bzBuffToBuffCompress(
      packed.data(), &size, bytes.empty() ? &nothing : const_cast<char*>(bytes.data()),
      static_cast<unsigned>(bytes.size()), 4, 0, 0);
  return cut_to(std::move(packed), size, status == BZ_OK);
}

}  // namespace

Compressor take_compression(std::string_view& path) {
  const std::size_t dot = path.rfind('.');
  const std::string ending = dot == npos ? "" : to_lower(path.substr(dot + 1));
  if (is_among(ending, "zip tar tgz 7z lz4 bgz gzip bam cram"))
    throw Error("cannot write " + std::string(path) +
                ": end its name in .gz, .zst, .xz or .bz2, or leave it plain");
  const Compressor compressor = ending == "gz"    ? write_gzip
                                : ending == "zst" ? write_zstd
                                : ending == "xz"  ? write_xz
                                : ending == "bz2" ? write_bzip2
                                                  : nullptr;
  if (compressor != nullptr) path = path.substr(0, dot);
  return compressor;
}

}  // namespace warpcomb::io
