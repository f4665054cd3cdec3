"""GADT3's Table 2: the method trained on the target alone, with no source and no label.

--methods all adds the paper's five baselines.
"""

from ._gadt3 import THREE, source_free_study

SUBJECT = "Without a source (GADT3's Table 2)"

EXPERIMENT = source_free_study("gadt3-source-free", (*THREE, "yelpchi"), SUBJECT, "gadt3-table2")
