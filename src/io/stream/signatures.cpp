#include "io/stream/signatures.hpp"

#include <algorithm>
#include <array>

namespace warpcomb::io {
namespace {

using namespace std::string_view_literals;
using enum Content;

constexpr std::string_view kZip = "a zip archive: unpack it";
constexpr std::string_view kCram = "CRAM: pipe it in from samtools fasta";

constexpr auto kSignatures = std::to_array<Signature>({
    {archive, "a tar archive: unpack it", "\0ustar"sv, 256},  // It begins with any file's name.
    {gzip, "", "\x1f\x8b\x08"},
    {zstd, "", "\x28\xb5\x2f\xfd"},
    {zstd, "", "\x50\x2a\x4d\x18"},  // A skippable frame, with which pzstd begins.
    {xz, "", "\xfd\x37\x7a\x58\x5a\0"sv},
    {bzip2, "", "1AY&SY", 4},
    {bzip2, "", "\x17\x72\x45\x38\x50\x90", 4},  // Of an empty file.
    {lz4, "", "\x04\x22\x4d\x18"},
    {utf8, "", "\xef\xbb\xbf"},
    {utf32, "", "\xff\xfe\0\0"sv},
    {utf32, "", "\0\0\xfe\xff"sv},
    {utf16, "", "\xff\xfe"},
    {utf16, "", "\xfe\xff"},
    {npy, "", "\x93NUMPY"},
    {archive, kZip, "PK\x03\x04"},
    {archive, kZip, "PK\x05\x06"},
    {archive, kZip, "JM\x01\0PK\x03\x04"sv},  // A Java module.
    {opaque, "a Debian package: pipe it in from dpkg-deb --fsys-tarfile", "!<arch>\ndebian-binary"},
    {opaque, "an RPM package: unpack it", "\xed\xab\xee\xdb"},
    {opaque, "Parquet: export it as CSV", "PAR1\x15"},
    {opaque, "Avro: export it as JSON", "Obj\x01"},
    {opaque, "BAM: pipe it in from samtools fasta", "BAM\x01"},
    {opaque, kCram, "CRAM\x02"},
    {opaque, kCram, "CRAM\x03"},
    {opaque, "BCF: pipe it in from bcftools view", "BCF\x02"},
    {opaque, "2bit: convert it with twoBitToFa", "\x43\x27\x41\x1a"},
    {opaque, "PDF: pipe it in from pdftotext", "%PDF-"},
    {opaque, "a 7z archive: unpack it", "7z\xbc\xaf\x27\x1c"},
    {opaque, "a RAR archive: unpack it", "Rar!\x1a\x07"},
    {opaque, "made by compress: pipe it in from zcat", "\x1f\x9d\x90"},
    {opaque, "compressed by lzip: pipe it in from lzip -dc", "LZIP\x01"},
    {opaque, "compressed by lzma: pipe it in from lzcat", "\x5d\0\0\x80\0"sv},
    {opaque, "compressed by lzop: pipe it in from lzop -dc", "\x89LZO\0"sv},
    {opaque, "in lz4's legacy format: pipe it in from lz4cat", "\x02\x21\x4c\x18"},
    {opaque, "compressed by Snappy: unpack it", "\xff\x06\0\0sNaPpY"sv},
});

}  // namespace

Signature find_signature(std::string_view start) {
  for (const Signature& signature : kSignatures) {
    if (start.size() <= signature.offset || start[signature.offset] != signature.bytes[0] ||
        !start.substr(signature.offset).starts_with(signature.bytes))
      continue;
    if (signature.content == bzip2 && !start.starts_with("BZh")) continue;
    const bool has_reserved_flag = start.size() > 3 && (start[3] & 0xE0) != 0;
    if (signature.content != gzip || !has_reserved_flag) return signature;
  }
  const bool is_zip_application =
      start.starts_with("#!") && start.substr(start.find('\n') + 1).starts_with("PK\x03\x04");
  return is_zip_application ? Signature{archive, kZip} : Signature{};
}

bool begins_signature(std::string_view start) {
  if ("BZh"sv.starts_with(start.substr(0, 3)) && start.size() < "BZh91AY&SY"sv.size()) return true;
  return std::ranges::any_of(kSignatures, [&](const Signature& signature) {
    return signature.offset == 0 && signature.bytes.size() > start.size() &&
           signature.bytes.starts_with(start);
  });
}

}  // namespace warpcomb::io
