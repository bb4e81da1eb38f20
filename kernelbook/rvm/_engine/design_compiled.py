"""A few rows times the design matrix. BLAS would spend longer on repacking it than on the sums."""

import numpy as np

from kernelbook._shared.compiled import compiled
from kernelbook._typing import Array


@compiled(fastmath={"reassoc", "contract"}, _nrt=False)
def multiply(rows: Array, columns: Array, out: Array) -> bool:
    """Write ``rows @ columns.T`` into the left of `out`, in patches that fit the registers."""
    height, width = len(rows), len(columns)
    for a in range(0, width, 4):  # past an edge, a patch repeats its first row or column
        b, c, d = a + (a + 1 < width), a + 2 * (a + 2 < width), a + 3 * (a + 3 < width)
        for i in range(0, height, 4):
            j, k, m = i + (i + 1 < height), i + 2 * (i + 2 < height), i + 3 * (i + 3 < height)
            ia = ib = ic = id_ = ja = jb = jc = jd = ka = kb = kc = kd = ma = mb = mc = md = 0.0
            for n in range(np.uintp(rows.shape[1])):
                A, B, C, D = columns[a, n], columns[b, n], columns[c, n], columns[d, n]
                w, x, y, z = rows[i, n], rows[j, n], rows[k, n], rows[m, n]
                ia, ib, ic, id_ = ia + w * A, ib + w * B, ic + w * C, id_ + w * D
                ja, jb, jc, jd = ja + x * A, jb + x * B, jc + x * C, jd + x * D
                ka, kb, kc, kd = ka + y * A, kb + y * B, kc + y * C, kd + y * D
                ma, mb, mc, md = ma + z * A, mb + z * B, mc + z * C, md + z * D
            out[i, a], out[i, b], out[i, c], out[i, d] = ia, ib, ic, id_
            out[j, a], out[j, b], out[j, c], out[j, d] = ja, jb, jc, jd
            out[k, a], out[k, b], out[k, c], out[k, d] = ka, kb, kc, kd
            out[m, a], out[m, b], out[m, c], out[m, d] = ma, mb, mc, md
    return True
