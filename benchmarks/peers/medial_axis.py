"""The usual script for a crack's width in pixels: threshold, skeleton, distance to the edge."""

import sys

import numpy as np
from scipy import ndimage
from skimage import filters, io, morphology

grey = filters.gaussian(io.imread(sys.argv[1], as_gray=True), 1)
patches, _ = ndimage.label(grey < 0.6 * np.median(grey))
mask = (np.bincount(patches.ravel()) > 200)[patches] & (patches > 0)
skeleton, distance = morphology.medial_axis(mask, return_distance=True)
print(2 * np.percentile(distance[skeleton], 95) if skeleton.any() else None)
