"""Divides a photograph into regions by colour and place. Doubtful pixels come out darker.

python examples/segment_image.py out.png [--image photo.jpg] [--regions 6]
"""

import argparse

import numpy as np
import warpcomb
from PIL import Image
from sklearn.datasets import load_sample_image

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("output")
parser.add_argument("--image", help="by default, one of scikit-learn's")
parser.add_argument("--regions", type=int, default=6)
arguments = parser.parse_args()

if arguments.image:
    colours = np.asarray(Image.open(arguments.image).convert("RGB"))
else:
    colours = load_sample_image("china.jpg")
# The whole width of the picture counts as much as a quarter of a colour's range.
places = np.indices(colours.shape[:2]).transpose(1, 2, 0) * (64 / max(colours.shape))
pixels = np.dstack([colours, places]).reshape(-1, 5).astype(np.float32)

model = warpcomb.KernelFuzzyCMeans(arguments.regions).fit(pixels)
painted = model.cluster_centers_[model.labels_, :3] * model.memberships_.max(1, keepdims=True)
Image.fromarray(painted.round().astype(np.uint8).reshape(colours.shape)).save(arguments.output)
print(f"{len(pixels)} pixels in {model.n_clusters_} regions, after {model.n_iter_} iterations")
