// `warpcomb segment`: parts an image or a volume into classes, and writes its labels.
#include "warpcomb/segment.hpp"

#include <fmt/format.h>

#include "cli/matrix/image_file.hpp"
#include "cli/matrix/input.hpp"
#include "core/memory/large_pages.hpp"
#include "core/messages.hpp"

namespace warpcomb::cli {
namespace {

struct SegmentArguments {
  CommonOptions common;
  std::vector<std::string> files;
  cluster::SegmentOptions options;
  std::optional<std::uint32_t> clusters;
  std::optional<int> channel_axis;
  std::string mask;
  std::string memberships;
  std::string bias;
};

/// The centres' own colours, if they are a picture's; else greys from black to white.
std::vector<io::Colour> palette_of(const std::vector<double>& centres, const ImageFile& image) {
  const std::size_t count = centres.size() / image.channels;
  std::vector<io::Colour> palette(count);
  for (std::size_t k = 0; k < count; ++k) {
    for (std::size_t j = 0; j < 3; ++j) {
      const double level =
          image.white != 0 && image.channels == 3
              ? centres[3 * k + j] / image.white
              : static_cast<double>(k) / std::max(static_cast<double>(count) - 1, 1.0);
      palette[k][j] = static_cast<std::uint8_t>(std::lround(255 * std::clamp(level, 0.0, 1.0)));
    }
  }
  return palette;
}

void print_classes(const cluster::Segmentation& found, std::size_t channels,
                   const std::vector<std::int32_t>& labels, io::Output& output, bool json) {
  std::vector<std::uint64_t> sizes(found.centres.size() / channels + 1);
  for (const std::int32_t label : labels) ++sizes[label + 1];
  std::vector<std::string> names{"cluster", "voxels"};
  for (std::size_t j = 0; j < channels; ++j) names.push_back(fmt::format("centre_{}", j));
  io::Table table(output, {names.begin(), names.end()}, json);
  for (std::uint64_t k = 0; k + 1 < sizes.size(); ++k) {
    table.number(k).number(sizes[k + 1]);
    for (std::size_t j = 0; j < channels; ++j) table.real(found.centres[k * channels + j]);
  }
  table.finish();
}

/// Returns whether the labels go to a PNG.
bool complete(SegmentArguments& a) {
  if (a.files.size() != 1) throw Error("segment takes one image");
  if (!a.clusters) throw Error("give -c, the number of classes");
  a.options.clusters = *a.clusters;
  a.options.method = cluster::parse_method(a.common.method);
  a.options.bias_field |= !a.bias.empty();
  a.options.check();
  const std::string extension = io::extension_of(a.common.output);
  if (extension != "png" && extension != "npy")
    throw Error("give -o, a file for the labels whose name ends in .png or .npy");
  for (const std::string& path : {a.memberships, a.bias}) {
    if (!path.empty() && io::extension_of(path) != "npy")
      throw Error(quote(path) + " would hold an array, so its name must end in .npy");
  }
  return extension == "png";
}

int run_segment(SegmentArguments& a) {
  const bool is_png = complete(a);
  const Clock::time_point start = Clock::now();
  Context context = a.common.make_context();
  Results results(a.files, a.mask, {a.common.output, a.memberships, a.bias, "-"});
  ImageFile image = read_image(a.files[0], a.channel_axis);
  if (is_png && image.shape.size() != 2) throw Error("a PNG cannot hold a volume: write to .npy");
  if (!a.mask.empty()) image.apply_mask(a.mask);

  std::vector<std::int32_t> labels;
  std::vector<float> memberships;
  std::vector<float> bias;
  cluster::Segmentation found;
  blame(a.files[0], [&] {
    resize_large(labels, image.voxels());
    resize_large(memberships, a.memberships.empty() ? 0 : image.voxels() * a.options.clusters);
    resize_large(bias, a.bias.empty() ? 0 : image.voxels());
    found = std::visit(
        [&](const auto& values) {
          return cluster::segment(context, image.view(values), a.options,
                                  {labels, memberships, bias});
        },
        image.values);
  });
  if (is_png) {
    results[0]->write(
        io::write_png(image.shape[0], image.shape[1], labels, palette_of(found.centres, image)));
  } else {
    write_npy(*results[0], image.shape, labels);
  }
  if (results[2] != nullptr) write_npy(*results[2], image.shape, bias);
  std::vector<std::uint64_t> shape = image.shape;
  shape.push_back(a.options.clusters);
  if (results[1] != nullptr) write_npy(*results[1], shape, memberships);
  print_classes(found, image.channels, labels, *results[3], a.common.json);
  results.commit();
  if (a.common.verbose) {
    fmt::print(stderr, "segment: noise {:.4g}, impulses {:.2g}, spatial {:.3g}, {} iterations\n",
               found.noise, found.impulses, found.spatial, found.iterations);
    print_run(context.last_run(), io::shape_text(image.shape), start);
  }
  return 0;
}

}  // namespace

void add_segment(Parser& app) {
  Parser& parser = app.add_subcommand(
      "segment", "Part a noisy image or volume into classes",
      "Example:\n  warpcomb segment scan.npy -c 3 --mask brain.npy --bias-field -o tissues.npy");
  SegmentArguments& a = parser.runs<SegmentArguments>(run_segment);
  parser.add_files(a.files, "A PNG, or a .npy of 2 or 3 axes");
  parser.add_count("-c,--clusters", a.clusters, "How many classes, up to 255");
  parser.add_real(
      "--spatial", a.options.spatial,
      "The neighbours' strength: 0 is none, and 1 suits noise of half the gap between two "
      "classes (default: by the image's noise)");
  parser.add_parsed("--channel-axis", "first|last", "Which axis of a .npy holds channels",
                    [&a](const std::string& name) {
                      a.channel_axis = parse_choice<int>(
                          "channel axis", name, {{"first", 0}, {"last", -1}, {"0", 0}, {"-1", -1}});
                    });
  parser.add_option("--mask", "FILE", a.mask, "Leave out the voxels where this image is 0");
  parser.add_flag("--bias-field", a.options.bias_field,
                  "Allow for a slow drift of intensity, as in MRI");
  parser.add_option("--save-bias-field", "FILE.npy", a.bias, "The same, and write the field here");
  parser.add_option("--memberships", "FILE.npy", a.memberships, "Write the memberships here");
  parser.add_count("--seed", a.options.seed, "Of the random draws (default: 0)");
  a.common.add_to(parser, "reference");
}

}  // namespace warpcomb::cli
