#include "match/on_gpu.hpp"

#include "core/gpu_access.hpp"

namespace warpcomb::match {

bool prepare_on_gpu(CudaEngine& engine, const Dictionary::State& dictionary, Batch& batch) {
  if (dictionary.reference) return false;
  if (dictionary.folds.empty() || batch.letters.size == 0) return true;
  if (batch.letters.on_host())
    return is_ascii({reinterpret_cast<const char*>(batch.letters.data), batch.letters.size});
  if (!engine.fold(batch, false).changes) return true;
  const DeviceFolding folding = engine.fold(batch, true);
  if (!folding.shrinks) batch.letters = folding.letters;
  return !folding.shrinks;
}

DeviceMatches upload_matches(Context::State& context, int device, std::span<const Match> matches) {
  const DeviceCopy copy =
      copy_to_gpu(context.gpu(device), context.threads,
                  {reinterpret_cast<const std::uint8_t*>(matches.data()), matches.size_bytes()});
  return {reinterpret_cast<const Match*>(copy.bytes.data), matches.size(), copy.bytes.device,
          copy.owner};
}

void Dictionary::search(Context& context, const Text& text, DeviceMatches& matches) const {
  Context::State& state = context.state();
  Run run(state, text.letters.size);
  WholeBatch batch(text);
  run.dispatch({text.letters.device, Runs::on_gpu}, [&](int device) {
    const auto engine = cuda_engine(state, device, *state_);
    if (prepare_on_gpu(*engine, *state_, batch)) {
      engine->match_into(batch, matches);
      run.set_engine(engine->describe());
    } else {
      matches = upload_matches(state, device, search(context, text));
    }
  });
}

std::vector<Match> DeviceMatches::download() const {
  std::vector<Match> matches(size);
  if (size != 0)
    copy_from_gpu({reinterpret_cast<const std::uint8_t*>(data), size * sizeof(Match), device},
                  matches.data());
  return matches;
}

}  // namespace warpcomb::match
