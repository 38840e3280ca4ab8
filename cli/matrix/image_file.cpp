#include "cli/matrix/image_file.hpp"

#include "core/memory/large_pages.hpp"
#include "core/memory/limits.hpp"
#include "io/array/binary.hpp"

namespace warpcomb::cli {
namespace {

ImageFile read_array(std::unique_ptr<io::Input> input, std::optional<int> channel_axis,
                     bool is_mask) {
  io::NumberReader reader(std::move(input));
  ImageFile image{{reader.shape().begin(), reader.shape().end()}};
  std::vector<std::uint64_t>& shape = image.shape;
  const std::string subject = fmt::format("{}: the shape {}", reader.name(), io::shape_text(shape));
  if (const std::size_t axes = shape.size() - (channel_axis ? 1 : 0); axes != 2 && axes != 3)
    throw Error(subject + " is not of 2 or 3 axes, with one more under --channel-axis");
  if (!is_mask && !channel_axis && shape.size() == 3 && (shape[2] == 3 || shape[2] == 4) &&
      std::min(shape[0], shape[1]) > 16) {
    throw Error(subject +
                " may be that of a colour picture: give --channel-axis last; a volume then "
                "needs a fourth axis, of one channel");
  }
  const io::NumberType type = reader.type();
  if (type.kind == 'c') throw Error(reader.name() + ": an image must hold real numbers");
  if (type.kind != 'f' || type.bytes != 4) image.values.emplace<std::vector<double>>();
  std::visit(
      [&](auto& values) {
        const std::uint64_t count = reader.size().value_or(0);
        check_fits(static_cast<double>(count) * sizeof values[0], Bytes::kHost, subject);
        reserve_large(values, count);
        reader.read(values, count + 1);
      },
      image.values);
  if (!channel_axis) return image;
  image.has_channels_first = channel_axis == 0;
  const auto axis = image.has_channels_first ? shape.begin() : shape.end() - 1;
  image.channels = *axis;
  shape.erase(axis);
  return image;
}

ImageFile read_either(const std::string& path, std::optional<int> channel_axis, bool is_mask) {
  auto input = std::make_unique<io::Input>(path, io::ReadOptions{.is_text = false});
  if (io::starts_as_npy(*input)) return read_array(std::move(input), channel_axis, is_mask);
  if (!io::starts_as_png(*input)) input->fail("an image must be a PNG or a .npy: convert this one");
  if (channel_axis == 0) input->fail("a PNG has its channels last");
  io::Picture picture = io::read_png(*input);
  return {{picture.height, picture.width}, picture.channels,          false, picture.white,
          std::move(picture.values),       std::move(picture.visible)};
}

}  // namespace

ImageFile read_image(const std::string& path, std::optional<int> channel_axis) {
  return read_either(path, channel_axis, false);
}

void ImageFile::apply_mask(const std::string& path) {
  const ImageFile other = read_either(path, {}, true);
  if (other.shape != shape) {
    throw Error(fmt::format("{}: the mask must have the shape {}, not {}", path,
                            io::shape_text(shape), io::shape_text(other.shape)));
  }
  mask.resize(voxels(), 1);
  bool leaves_some_out = false;
  std::visit(
      [&](const auto& own) {
        for (std::size_t i = 0; i < mask.size(); ++i) {
          const auto* first = &own[i * other.channels];
          const bool is_set = std::any_of(first, first + other.channels,
                                          [](double value) { return std::abs(value) > 0; });
          if (!is_set || (!other.mask.empty() && other.mask[i] == 0)) {
            mask[i] = 0;
            leaves_some_out = true;
          }
        }
        const bool is_uniform = std::equal(
            own.begin() + static_cast<std::ptrdiff_t>(std::min(other.channels, own.size())),
            own.end(), own.begin());
        if (!leaves_some_out && !is_uniform)
          throw Error(path +
                      ": this mask has several values, but none is 0, black or transparent, which "
                      "mark what to leave out");
      },
      other.values);
}

}  // namespace warpcomb::cli
