#include "io/image/png.hpp"

#include <png.h>

#include <algorithm>

#include "core/memory/limits.hpp"
#include "warpcomb/context.hpp"

namespace warpcomb::io {
namespace {

/// libpng reports an error by a long jump, so the functions that call it hold nothing that needs a
/// destructor.
class PngReader {
 public:
  explicit PngReader(std::string_view bytes) : unread_(bytes) {
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, this, [](png_structp png, png_bytep to, std::size_t count) {
      std::string_view& unread = static_cast<PngReader*>(png_get_io_ptr(png))->unread_;
      if (count > unread.size()) png_error(png, "the file is cut short");
      unread.remove_prefix(unread.copy(reinterpret_cast<char*>(to), count));
    });
  }
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;

  /// These return false after an error.
  bool read_header() {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    png_read_info(png_, info_);
    png_set_expand(png_);
    png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    return true;
  }
  bool read_rows(png_bytepp rows) {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    png_read_image(png_, rows);
    return true;
  }

  [[nodiscard]] std::size_t height() const { return png_get_image_height(png_, info_); }
  [[nodiscard]] std::size_t width() const { return png_get_image_width(png_, info_); }
  [[nodiscard]] std::size_t samples() const { return png_get_channels(png_, info_); }
  [[nodiscard]] std::size_t sample_bytes() const { return png_get_bit_depth(png_, info_) / 8; }
  [[nodiscard]] const char* error() const { return error_.data(); }

 private:
  [[noreturn]] static void fail(png_structp png, png_const_charp message) {
    std::array<char, 200>& error = static_cast<PngReader*>(png_get_error_ptr(png))->error_;
    std::string_view(message).copy(error.data(), error.size() - 1);
    png_longjmp(png, 1);
  }

  std::string_view unread_;
  std::array<char, 200> error_{};
  png_structp png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail,
                                            [](png_structp, png_const_charp) {});
  png_infop info_ = png_create_info_struct(png_);
};

void drop_colour_if_grey(Picture& picture) {
  std::vector<float>& values = picture.values;
  for (std::size_t at = 0; at < values.size(); at += 3) {
    if (values[at] != values[at + 1] || values[at] != values[at + 2]) return;
  }
  for (std::size_t i = 0; i < values.size() / 3; ++i) values[i] = values[3 * i];
  values.resize(values.size() / 3);
  picture.channels = 1;
}

}  // namespace

bool starts_as_png(Input& input) { return input.peek().starts_with("\x89PNG"); }

Picture read_png(Input& input) {
  std::string file;
  for (std::string_view block; !(block = input.peek()).empty(); input.skip(block.size()))
    file += block;
  PngReader reader(file);
  if (!reader.read_header()) input.fail("this PNG cannot be read: {}", reader.error());
  const std::size_t samples = reader.samples();
  const std::size_t size = reader.sample_bytes();
  Picture picture{reader.height(),
                  reader.width(),
                  samples < 3 ? 1U : 3U,
                  size == 1 ? 255.0F : 65535.0F,
                  {},
                  {}};
  const std::size_t pixels = picture.height * picture.width;
  // Deflate packs about a thousand to one at most, and a bit may stand for a pixel.
  if (pixels / 8 / 1100 > file.size()) input.fail("this PNG cannot be read: the file is cut short");
  check_fits(static_cast<double>(pixels * samples) * 6, Bytes::kHost,
             input.name() + ": the picture");
  std::vector<png_byte> bytes(pixels * samples * size);
  std::vector<png_bytep> rows(picture.height);
  for (std::size_t y = 0; y < rows.size(); ++y)
    rows[y] = &bytes[y * picture.width * samples * size];
  if (!reader.read_rows(rows.data())) input.fail("this PNG cannot be read: {}", reader.error());

  const auto sample = [&](std::size_t at) {
    return size == 1 ? bytes[at] : bytes[2 * at] << 8 | bytes[2 * at + 1];
  };
  picture.values.reserve(pixels * picture.channels);
  for (std::size_t first = 0; first < pixels * samples; first += samples) {
    for (std::size_t j = 0; j < picture.channels; ++j) picture.values.push_back(sample(first + j));
    if (samples != picture.channels) picture.visible.push_back(sample(first + samples - 1) != 0);
  }
  if (std::ranges::count(picture.visible, 0) == 0) picture.visible.clear();
  if (picture.channels == 3) drop_colour_if_grey(picture);
  return picture;
}

std::string write_png(std::size_t height, std::size_t width, std::span<const std::int32_t> labels,
                      std::span<const Colour> palette) {
  std::vector<png_byte> colours;
  for (const Colour& colour : palette)
    colours.insert(colours.end(), {colour[0], colour[1], colour[2], 255});
  if (std::ranges::count(labels, -1) != 0) colours.resize(colours.size() + 4);
  std::vector<png_byte> samples(labels.size());
  std::ranges::transform(labels, samples.begin(), [&](std::int32_t label) {
    return static_cast<png_byte>(label < 0 ? palette.size() : label);
  });
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(width);
  image.height = static_cast<png_uint_32>(height);
  image.format = PNG_FORMAT_RGBA_COLORMAP;
  image.colormap_entries = static_cast<png_uint_32>(colours.size() / 4);
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string file(size, 0);
  if (png_image_write_to_memory(&image, file.data(), &size, 0, samples.data(), 0, colours.data()) ==
      0)
    throw Error(fmt::format("the PNG cannot be written: {}", image.message));
  file.resize(size);
  return file;
}

}  // namespace warpcomb::io
