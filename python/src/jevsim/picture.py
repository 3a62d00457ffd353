"""Draws a world's sketch from above, with north at the top."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

SIDE_PX = 512
# Pillow does not smooth edges, so the picture is drawn this many times too large and then reduced.
OVERSAMPLING = 2
BACKGROUND = "#0e141c"


def draw(sketch: dict[str, Any]) -> NDArray[np.uint8]:
    side_px = SIDE_PX * OVERSAMPLING
    px_per_m, (centre_east_m, centre_north_m) = side_px / sketch["span_m"], sketch["centre_m"]
    image = Image.new("RGB", (side_px, side_px), BACKGROUND)
    pen = ImageDraw.Draw(image, "RGBA")
    for shape in sketch["shapes"]:
        points = [
            (side_px / 2 + (east_m - centre_east_m) * px_per_m, side_px / 2 - (north_m - centre_north_m) * px_per_m)
            for east_m, north_m in shape["points_m"]
        ]
        if shape["width_m"] > 0:
            # A drone on a large course would be too small to see.
            radius_px = max(shape["width_m"] * px_per_m / 2, OVERSAMPLING)
            pen.line(points, shape["colour"], round(2 * radius_px))
            for x, y in points:
                pen.ellipse((x - radius_px, y - radius_px, x + radius_px, y + radius_px), shape["colour"])
        elif len(points) > 2:
            pen.polygon(points, shape["colour"])
    return np.array(image.reduce(OVERSAMPLING))
