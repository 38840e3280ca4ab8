"""Parts a brain into fluid, grey matter and white matter, and draws three slices of it.

python examples/segment_brain.py out.png [--noise 0.07] [--drift 0.2]

The volume is the ICBM 152 template of the Montreal Neurological Institute, from nilearn.
It is an average of many scans, so this adds the noise and the drift of a single one.
"""

import argparse
from typing import Any

import numpy as np
import warpcomb
from nilearn import datasets
from PIL import Image
from sklearn.mixture import GaussianMixture

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("output")
parser.add_argument("--noise", type=float, default=0.07, help="as a share of white matter's value")
parser.add_argument("--drift", type=float, default=0.2, help="the field's change either way")
parser.add_argument("--resolution", type=int, default=1, help="in mm")
arguments = parser.parse_args()

clean, grey, white = (
    load(arguments.resolution).get_fdata(dtype=np.float32)
    for load in (
        datasets.load_mni152_template,
        datasets.load_mni152_gm_template,
        datasets.load_mni152_wm_template,
    )
)
brain = datasets.load_mni152_brain_mask(arguments.resolution).get_fdata() > 0
tissues = np.argmax([1 - grey - white, grey, white], 0)

x, y, z = np.ogrid[tuple(slice(-1, 1, size * 1j) for size in clean.shape)]
field = np.sin(1.2 * x + 0.9 * y + 0.5) * np.cos(z)
field = 1 + arguments.drift * (2 * (field - field[brain].min()) / np.ptp(field[brain]) - 1)
noise = np.random.default_rng(0).normal(size=(2, *clean.shape))
noise *= arguments.noise * clean[tissues == 2].mean()
scan = np.hypot(clean * field + noise[0], noise[1]).astype(np.float32)  # Rician, as in MRI.

found = warpcomb.segment(scan, 3, mask=brain, bias_field=arguments.drift != 0)

values = scan[brain][:, None]
mixture = GaussianMixture(3, random_state=0).fit(values[::20])
methods = {
    "segment": found.labels[brain],
    "fuzzy c-means": warpcomb.KernelFuzzyCMeans(3, kernel="linear", fuzziness=2).fit_predict(
        values
    ),
    "Gaussian mixture": mixture.means_[:, 0].argsort().argsort()[mixture.predict(values)],
}
print("Dice scores       fluid  grey white")
for name, labels in methods.items():
    pairs = [(labels == k, tissues[brain] == k) for k in range(3)]
    print(f"{name:17}", *(f"{2 * (a & b).sum() / (a.sum() + b.sum()):5.3f}" for a, b in pairs))


def slices(volume: Any) -> Any:
    """Three slices across the brain, side by side."""
    return np.hstack(
        [np.rot90(volume[:, :, int(at * volume.shape[2])]) for at in (0.35, 0.45, 0.6)]
    )


rows = [scan / scan[brain].max(), (found.labels + 1) / 3, brain * (tissues + 1) / 3]
picture = np.vstack([slices(volume) for volume in rows])
Image.fromarray((255 * picture.clip(0, 1)).astype(np.uint8)).save(arguments.output)
