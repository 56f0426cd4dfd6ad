"""Reports: a frozen snapshot, its PDF, the seal over both, and their verification."""

import warnings

# pyHanko imports DSA, which no seal here uses.
warnings.filterwarnings("ignore", "DSA is deprecated", module="pyhanko")
