"""The tables of the clustering grid. Each comes with its rows' classes, or None."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import datasets

Table = tuple[Any, Any]


def blobs(rows: int, columns: int, clusters: int, spread: float = 3) -> Table:
    """Rows of deviation 1 about centres of deviation `spread`."""
    random = np.random.default_rng(1)
    centres = spread * random.standard_normal((clusters, columns), np.float32)
    classes = random.integers(clusters, size=rows)
    points = random.standard_normal((rows, columns), np.float32)
    points += centres[classes]
    return points, classes


def uniform(rows: int, columns: int) -> Table:
    return np.random.default_rng(1).random((rows, columns), np.float32), None


def photograph(name: str, is_grey: bool = False) -> Table:
    """The 273,280 pixels of one of scikit-learn's sample images."""
    pixels = datasets.load_sample_image(name).reshape(-1, 3).astype(np.float32) / 255
    return pixels.mean(1, keepdims=True) if is_grey else pixels, None


def clothes(folder: Path, rows: int) -> Table:
    """Fashion-MNIST, by Xiao, Rasul and Vollgraf: 784 pixels a row, in ten classes."""

    def read(part: str, header: int) -> Any:
        path = folder / f"usr/share/datasets/fashion-mnist/train-{part}-ubyte.gz"
        return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header)

    pixels = read("images-idx3", 16).reshape(-1, 784)[:rows]
    return pixels.astype(np.float32) / 255, read("labels-idx1", 8)[:rows]


def definitions(folder: Path, rows: int) -> tuple[list[str], Any]:
    """Nouns' definitions in Princeton's WordNet, with its 26 lexicographers' classes."""
    lines = (folder / "usr/share/wordnet/data.noun").read_text().splitlines()
    entries = [line for line in lines if not line.startswith(" ")]
    chosen = [entries[i] for i in np.random.default_rng(1).permutation(len(entries))[:rows]]
    return [x.partition("| ")[2] for x in chosen], np.array([int(x.split()[1]) for x in chosen])


def _embed(texts: list[str]) -> Any:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    name = "Xenova/all-MiniLM-L6-v2"
    model = onnxruntime.InferenceSession(hf_hub_download(name, "onnx/model.onnx"))
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer.enable_padding()
    vectors = np.empty((len(texts), 384), np.float32)
    for batch in np.array_split(np.argsort([len(x) for x in texts]), len(texts) // 64):
        tokens = tokenizer.encode_batch([texts[i] for i in batch])
        ids, mask = np.array([x.ids for x in tokens]), np.array([x.attention_mask for x in tokens])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        vectors[batch] = (model.run(None, inputs)[0] * mask[:, :, None]).sum(1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def embeddings(folder: Path, rows: int) -> Table:
    """Up to 30,000 of those definitions, in the 384 columns of all-MiniLM-L6-v2."""
    texts, classes = definitions(folder, 30_000)
    saved = folder / "definitions.npy"
    if not saved.exists():
        np.save(saved, _embed(texts))
    return np.load(saved)[:rows], classes[:rows]
