#include "arrow.hpp"

#include <array>
#include <cmath>

#include "match/columns/chunk.hpp"

namespace warpcomb::python {

struct ArrowResult::Data {
  [[nodiscard]] nb::object item(std::size_t i) const {
    const auto bit = [i](const std::vector<std::uint8_t>& bits) {
      return (bits[i / 8] >> i % 8 & 1) != 0;
    };
    if (!validity.empty() && !bit(validity)) return nb::none();
    if (format[0] == 'b') return nb::bool_(bit(flags));
    if (format[0] == 'Z') return bytes_of(strings[i]);
    if (format[0] == 'U') return str_of(strings[i], "surrogatepass");
    nb::list items;
    for (std::int64_t j = strings.offsets[i]; j < strings.offsets[i + 1]; ++j)
      items.append(child->item(j));
    return items;
  }

  const char* format;
  std::size_t size;
  std::vector<std::uint8_t> validity{};
  match::Strings strings{};  // A list has only the offsets.
  std::vector<std::uint8_t> flags{};
  std::shared_ptr<const Data> child{};
};

namespace {

template <class Arrow>
constexpr const char* kCapsuleName = std::is_same_v<Arrow, ArrowSchema>  ? "arrow_schema"
                                     : std::is_same_v<Arrow, ArrowArray> ? "arrow_array"
                                                                         : "arrow_array_stream";

template <class Arrow>
Arrow& inside(nb::handle capsule) {
  void* pointer = PyCapsule_GetPointer(capsule.ptr(), kCapsuleName<Arrow>);
  if (pointer == nullptr) throw nb::python_error();
  return *static_cast<Arrow*>(pointer);
}

bool is_null(nb::handle item) {
  if (item.is_none()) return true;
  if (PyFloat_Check(item.ptr())) return std::isnan(PyFloat_AsDouble(item.ptr()));
  return std::string_view(nb::inst_name(item).c_str()).ends_with("NAType");
}

/// What an exported schema or array points to. Releasing it needs no GIL.
template <class Arrow>
struct Exported {
  static void release(Arrow* own) {
    const std::unique_ptr<Exported> exported(static_cast<Exported*>(own->private_data));
    if (exported->child.release != nullptr) exported->child.release(&exported->child);
    own->release = nullptr;
  }

  std::shared_ptr<const ArrowResult::Data> data;
  std::array<const void*, 3> buffers{};
  Arrow child{};
  Arrow* children = &child;
};

void describe(const std::shared_ptr<const ArrowResult::Data>& data, ArrowSchema& schema,
              const char* name = "") {
  auto* own = new Exported<ArrowSchema>{};
  schema = {
      data->format, name,         nullptr, ARROW_FLAG_NULLABLE, data->child ? 1 : 0, &own->children,
      nullptr,      own->release, own};
  if (data->child) describe(data->child, own->child, "item");
}

void describe(const std::shared_ptr<const ArrowResult::Data>& data, ArrowArray& array) {
  auto* own = new Exported<ArrowArray>{data};
  const bool has_nulls = !data->validity.empty();
  own->buffers = {has_nulls ? data->validity.data() : nullptr, data->strings.offsets.data(),
                  data->strings.bytes.get()};
  if (data->format[0] == 'b') own->buffers[1] = data->flags.data();
  array = {static_cast<std::int64_t>(data->size),
           has_nulls ? -1 : 0,
           0,
           data->strings.bytes ? 3 : 2,
           data->child ? 1 : 0,
           own->buffers.data(),
           &own->children,
           nullptr,
           own->release,
           own};
  if (data->child) describe(data->child, own->child);
}

template <class Arrow>
nb::capsule make_capsule(const std::shared_ptr<const ArrowResult::Data>& data) {
  auto* arrow = new Arrow{};
  nb::capsule capsule(arrow, kCapsuleName<Arrow>, [](void* pointer) noexcept {
    const std::unique_ptr<Arrow> own(static_cast<Arrow*>(pointer));
    if (own->release != nullptr) own->release(own.get());
  });
  describe(data, *arrow);
  return capsule;
}

ArrowResult::Data strings_data(match::Strings strings, const BorrowedColumn& source) {
  const std::size_t size = strings.offsets.size() - 1;
  return {source.is_text.value_or(true) ? "U" : "Z", size, {}, std::move(strings)};
}

ArrowResult with_nulls(ArrowResult::Data data, const BorrowedColumn& source) {
  data.validity = source.column.validity();
  return {std::make_shared<ArrowResult::Data>(std::move(data))};
}

}  // namespace

BorrowedColumn::BorrowedColumn(nb::handle given) {
  if (PyTuple_Check(given.ptr())) {
    read_tuple(given);
  } else if (nb::hasattr(given, "__arrow_c_stream__")) {
    const nb::object capsule = given.attr("__arrow_c_stream__")();
    kept_.append(capsule);
    read_stream(inside<ArrowArrayStream>(capsule));
  } else {
    const nb::object capsules = given.attr("__arrow_c_array__")();
    kept_.append(capsules);
    note_type(inside<ArrowSchema>(capsules[0]));
    column.append(inside<ArrowSchema>(capsules[0]), inside<ArrowArray>(capsules[1]));
  }
}

void BorrowedColumn::note_type(const ArrowSchema& schema) {
  const std::string_view format =
      (schema.dictionary != nullptr ? *schema.dictionary : schema).format;
  if (format == "+s") throw nb::type_error("pass a column of strings, not a table");
  if (format == "n") return;
  is_text = format == "u" || format == "U" || format == "vu";
  if (is_text == false && format != "z" && format != "Z" && format != "vz")
    throw nb::type_error("a column must hold strings or binaries");
}

void BorrowedColumn::read_stream(ArrowArrayStream& stream) {
  const auto check = [&stream](int code) {
    if (code == 0) return;
    const char* cause = stream.get_last_error(&stream);
    throw Error(std::string("the column cannot be read: ") +
                (cause != nullptr ? cause : "no cause is given"));
  };
  Owned<ArrowSchema> schema;
  check(stream.get_schema(&stream, &schema.value));
  note_type(schema.value);
  for (;;) {
    ArrowArray& array = arrays_.emplace_back().value;
    check(stream.get_next(&stream, &array));
    if (array.release == nullptr) return;
    column.append(schema.value, array);
  }
}

// PyUnicode_AsUTF8 would leave a second copy in each of the caller's strings that is not ASCII.
void BorrowedColumn::read_tuple(nb::handle strings) {
  kept_.append(strings);
  views_.reserve(nb::len(strings));
  for (nb::handle item : nb::borrow<nb::tuple>(strings)) {
    const bool is_str = PyUnicode_CheckExact(item.ptr()) || PyUnicode_Check(item.ptr());
    if (!is_str && !PyBytes_Check(item.ptr())) {
      if (!is_null(item))
        throw nb::type_error(
            (std::string("a column must hold strings, not ") + nb::inst_name(item).c_str())
                .c_str());
      views_.emplace_back();
      continue;
    }
    if (is_text == !is_str) throw nb::type_error("the records must be all str or all bytes");
    is_text = is_str;
    if (is_str && !is_ascii(item)) {
      const nb::object encoded =
          nb::steal(PyUnicode_AsEncodedString(item.ptr(), "utf-8", "surrogatepass"));
      if (!encoded.is_valid()) throw nb::python_error();
      kept_.append(item = encoded);
    }
    views_.push_back(plain_view_of(item));
  }
  column.append(views_);
}

nb::tuple BorrowedColumn::lay_out() const {
  std::string letters;
  std::vector<std::uint64_t> offsets{0};
  std::vector<std::uint64_t> rows;
  offsets.reserve(column.size() + 1);
  rows.reserve(column.size());
  for (const match::Column::Chunk& chunk : column.chunks()) {
    for (std::size_t row = 0; row < chunk.size; ++row) {
      const std::string_view own = chunk[row];
      if (own.data() == nullptr) continue;
      offsets.push_back(letters.append(own).size());
      rows.push_back(chunk.first_row + row);
    }
  }
  return nb::make_tuple(bytes_of(letters), bytes_of(offsets),
                        rows.size() == column.size() ? nb::none() : nb::object(bytes_of(rows)));
}

ArrowResult ArrowResult::of(std::span<const std::uint8_t> flags, const BorrowedColumn& source) {
  Data data{.format = "b",
            .size = flags.size(),
            .flags = std::vector<std::uint8_t>(flags.size() / 8 + 1)};
  for (std::size_t i = 0; i < flags.size(); ++i) data.flags[i / 8] |= flags[i] << i % 8;
  return with_nulls(std::move(data), source);
}

ArrowResult ArrowResult::of(match::Strings strings, const BorrowedColumn& source) {
  return with_nulls(strings_data(std::move(strings), source), source);
}

ArrowResult ArrowResult::of(match::StringLists lists, const BorrowedColumn& source) {
  const std::size_t size = lists.firsts.size() - 1;
  return with_nulls({"+L",
                     size,
                     {},
                     {std::move(lists.firsts), nullptr},
                     {},
                     std::make_shared<Data>(strings_data(std::move(lists.strings), source))},
                    source);
}

nb::tuple ArrowResult::to_capsules() const {
  return nb::make_tuple(make_capsule<ArrowSchema>(data), make_capsule<ArrowArray>(data));
}

nb::list ArrowResult::to_list() const {
  nb::list items;
  for (std::size_t i = 0; i < data->size; ++i) items.append(data->item(i));
  return items;
}

nb::tuple ArrowResult::bitmaps() const {
  return nb::make_tuple(bytes_of(data->validity), bytes_of(data->flags));
}

}  // namespace warpcomb::python
