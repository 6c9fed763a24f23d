"""Kernels that find which polygon rings touch, through trees of bounding boxes.

A tree over m leaves is 2 m rows of (west, south, east, north): row 1 is the root, row i has children 2 i and
2 i + 1, and the last m rows are the leaves. Ring r holds the points `starts[r]:starts[r + 1]`, and its tree
the rows `roots[r]:roots[r + 1]`. Row r of `metrics` is (p, q, r, rounding, reach in x, reach in y): a step
(dx, dy) near the ring is hypot(p dx + q dy, r dy) tolerances long, and lengths below `rounding` are zero.
"""

import math

import numpy as np

from vicinal.frames import Flags, Floats, Integers
from vicinal.kernels import kernel

SEGMENTS_PER_LEAF = 8
DEEPEST = 256
# In tolerances. Shapes that meet at a corner stay within one tolerance of each other for up to two.
SHORTEST_BORDER = 3.0
# Edges that part ways count as one border only if they stay close this long: an angle of about one degree.
SHORTEST_TAPER = 50.0


@kernel()
def mark_rings(xy: Floats, counts: Integers, is_start: Flags, is_unclear: Flags) -> None:
    """Flag the first point of each ring, taking a ring to end where it first returns there.

    Shapes whose points do not divide into such rings are flagged in `is_unclear`.
    """
    start = 0
    for shape in range(len(counts)):
        stop = start + counts[shape]
        while start < stop:
            is_start[start] = True
            x, y = xy[start, 0], xy[start, 1]
            end = np.uint64(start + 3)
            while end < np.uint64(stop) and (xy[end, 0] != x or xy[end, 1] != y):
                end += np.uint64(1)
            start = int(np.int64(end)) + 1
        is_unclear[shape] = start != stop
        start = stop


@kernel()
def join_boxes(tree: Floats, root: int, leaves: int) -> None:
    """Fill a tree's inner boxes from its leaves."""
    for node in range(leaves - 1, 0, -1):
        left = root + 2 * node
        for side in range(2):
            tree[root + node, side] = min(tree[left, side], tree[left + 1, side])
            tree[root + node, side + 2] = max(tree[left, side + 2], tree[left + 1, side + 2])


@kernel()
def grow_trees(xy: Floats, starts: Integers, roots: Integers, trees: Floats) -> None:
    """Fill `trees` with a tree of boxes over each ring's segments."""
    for ring in range(len(starts) - 1):
        leaves = (roots[ring + 1] - roots[ring]) // 2
        last = starts[ring + 1] - 1
        for leaf in range(leaves):
            west = south = np.inf
            east = north = -np.inf
            for step in range(SEGMENTS_PER_LEAF + 1):
                point = np.uint64(min(starts[ring] + leaf * SEGMENTS_PER_LEAF + step, last))
                x, y = xy[point, 0], xy[point, 1]
                west, east = (x if x < west else west), (x if x > east else east)
                south, north = (y if y < south else south), (y if y > north else north)
            row = np.uint64(roots[ring] + leaves + leaf)
            trees[row, 0], trees[row, 1], trees[row, 2], trees[row, 3] = west, south, east, north
        join_boxes(trees, roots[ring], leaves)


@kernel()
def overlapping_boxes(tree: Floats, pairs: Integers) -> int:
    """Write the pairs of leaves whose boxes overlap, and return how many; -1 if `pairs` cannot hold them."""
    leaves = len(tree) // 2
    stack = np.empty((DEEPEST, 2), np.int64)
    stack[0, 0] = stack[0, 1] = 1
    depth, found = 1, 0
    while depth:
        depth -= 1
        a, b = stack[depth, 0], stack[depth, 1]
        if a >= leaves:
            if a != b:
                if found == len(pairs):
                    return -1
                pairs[found, 0], pairs[found, 1] = a - leaves, b - leaves
                found += 1
            continue
        # The larger node comes first and is split. A node paired with itself also pairs its two children.
        for child in range(2 * a, 2 * a + (3 if a == b else 2)):
            one, other = child, b
            if a == b:
                one, other = (child, child) if child < 2 * a + 2 else (2 * a, 2 * a + 1)
            i, j = np.uint64(one), np.uint64(other)
            stack[depth, 0], stack[depth, 1] = min(one, other), max(one, other)
            depth += (
                (tree[i, 0] <= tree[j, 2])
                & (tree[j, 0] <= tree[i, 2])
                & (tree[i, 1] <= tree[j, 3])
                & (tree[j, 1] <= tree[i, 3])
            )
    return found


@kernel()
def _is_near(x: float, y: float, dx: float, dy: float) -> bool:
    """Whether (x, y) is within 1 of the segment from the origin to (dx, dy)."""
    along = min(max((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-300), 0.0), 1.0)
    x, y = x - along * dx, y - along * dy
    return x * x + y * y <= 1


@kernel()
def _crossing(dx: float, dy: float, ax: float, ay: float, bx: float, by: float) -> float:
    """How far along the segment from the origin to (dx, dy) the segment a-b crosses it; -1 if it does not."""
    side_a, side_b = dx * ay - dy * ax, dx * by - dy * bx
    if not (side_a < 0 < side_b or side_b < 0 < side_a):
        return -1.0
    along = (ax * (by - ay) - ay * (bx - ax)) / (side_b - side_a)
    return along if 0 < along < 1 else -1.0


@kernel()
def _common_length(dx: float, dy: float, ax: float, ay: float, bx: float, by: float, tiny: float) -> float:
    """For how long the segment a-b runs beside that from the origin to (dx, dy); infinite if on top of it."""
    length = math.sqrt(dx * dx + dy * dy)
    along_a, along_b = (ax * dx + ay * dy) / length, (bx * dx + by * dy) / length
    low, high = max(min(along_a, along_b), 0.0), min(max(along_a, along_b), length)
    if not high - low > SHORTEST_BORDER * tiny:
        return 0.0
    gap_a, gap_b = (dx * ay - dy * ax) / length, (dx * by - dy * bx) / length
    widening = (gap_b - gap_a) / (along_b - along_a)
    first, last = gap_a + widening * (low - along_a), gap_a + widening * (high - along_a)
    widest = max(abs(first), abs(last))
    if widest <= 1:
        return np.inf if widest <= tiny else high - low
    close = (min(max(first, last), 1.0) - max(min(first, last), -1.0)) / abs(widening)
    return close if close > SHORTEST_TAPER else 0.0


@kernel()
def touching_rings(
    xy: Floats,
    starts: Integers,
    roots: Integers,
    trees: Floats,
    metrics: Floats,
    pairs: Integers,
    need_border: bool,
    is_near: Flags,
    has_border: Flags,
) -> None:
    """For each pair of rings, whether they come within the tolerance and, if needed, share a border.

    The first ring's metric is used. Rings that cross at points far apart overlap, which counts as a border.
    """
    stack = np.empty((DEEPEST, 2), np.int64)
    for pair in range(len(pairs)):
        one, other = pairs[pair, 0], pairs[pair, 1]
        p, q, r, tiny = metrics[one, 0], metrics[one, 1], metrics[one, 2], metrics[one, 3]
        reach_x, reach_y = metrics[one, 4], metrics[one, 5]
        root_a, root_b = roots[one], roots[other]
        leaves_a, leaves_b = (roots[one + 1] - root_a) // 2, (roots[other + 1] - root_b) // 2
        near = done = False
        common, crossed_x, crossed_y = 0.0, np.nan, np.nan
        stack[0, 0] = stack[0, 1] = 1
        depth = 1
        while depth and not done:
            depth -= 1
            a, b = stack[depth, 0], stack[depth, 1]
            if a < leaves_a or b < leaves_b:
                split_a = a < leaves_a and (b >= leaves_b or a * leaves_b <= b * leaves_a)
                for child in range(2):
                    next_a, next_b = (2 * a + child, b) if split_a else (a, 2 * b + child)
                    m, n = np.uint64(root_a + next_a), np.uint64(root_b + next_b)
                    stack[depth, 0], stack[depth, 1] = next_a, next_b
                    depth += (
                        (trees[m, 0] - trees[n, 2] <= reach_x)
                        & (trees[n, 0] - trees[m, 2] <= reach_x)
                        & (trees[m, 1] - trees[n, 3] <= reach_y)
                        & (trees[n, 1] - trees[m, 3] <= reach_y)
                    )
                continue
            first_a = starts[one] + (a - leaves_a) * SEGMENTS_PER_LEAF
            first_b = starts[other] + (b - leaves_b) * SEGMENTS_PER_LEAF
            n = np.uint64(root_b + b)
            for i in range(first_a, min(first_a + SEGMENTS_PER_LEAF, starts[one + 1] - 1)):
                x0, y0, x1, y1 = _segment(xy, i)
                west, east = min(x0, x1) - reach_x, max(x0, x1) + reach_x
                south, north = min(y0, y1) - reach_y, max(y0, y1) + reach_y
                if (
                    (trees[n, 0] > east)
                    | (trees[n, 2] < west)
                    | (trees[n, 1] > north)
                    | (trees[n, 3] < south)
                ):
                    continue
                dx, dy = p * (x1 - x0) + q * (y1 - y0), r * (y1 - y0)
                for j in range(first_b, min(first_b + SEGMENTS_PER_LEAF, starts[other + 1] - 1)):
                    ax, ay, bx, by = _segment(xy, j)
                    if (
                        (min(ax, bx) > east)
                        | (max(ax, bx) < west)
                        | (min(ay, by) > north)
                        | (max(ay, by) < south)
                    ):
                        continue
                    ax, ay = p * (ax - x0) + q * (ay - y0), r * (ay - y0)
                    bx, by = p * (bx - x0) + q * (by - y0), r * (by - y0)
                    near = near or _are_near(dx, dy, ax, ay, bx, by)
                    if near and need_border:
                        common += _common_length(dx, dy, ax, ay, bx, by, tiny)
                        along = _crossing(dx, dy, ax, ay, bx, by)
                        if along > 0:
                            x, y = x0 + along * (x1 - x0), y0 + along * (y1 - y0)
                            if math.isnan(crossed_x):
                                crossed_x, crossed_y = x, y
                            x, y = x - crossed_x, y - crossed_y
                            if math.hypot(p * x + q * y, r * y) > SHORTEST_BORDER:
                                common = np.inf
                    done = common > SHORTEST_BORDER if need_border else near
                    if done:
                        break
                if done:
                    break
        is_near[pair], has_border[pair] = near, common > SHORTEST_BORDER


@kernel()
def _segment(xy: Floats, start: int) -> tuple[float, float, float, float]:
    first, second = np.uint64(start), np.uint64(start + 1)
    return xy[first, 0], xy[first, 1], xy[second, 0], xy[second, 1]


@kernel()
def _are_near(dx: float, dy: float, ax: float, ay: float, bx: float, by: float) -> bool:
    """Whether the segment a-b comes within 1 of the segment from the origin to (dx, dy)."""
    return (
        _is_near(ax, ay, dx, dy)
        or _is_near(bx, by, dx, dy)
        or _is_near(-ax, -ay, bx - ax, by - ay)
        or _is_near(dx - ax, dy - ay, bx - ax, by - ay)
        or _crossing(dx, dy, ax, ay, bx, by) > 0
    )
