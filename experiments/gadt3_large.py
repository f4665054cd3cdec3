"""GADT3's Table 3: the source-free method on Amazon-all, YelpChi-all and T-Finance.

--methods all adds the paper's five baselines.
"""

from ._gadt3 import source_free_study

TARGETS = ("amazon-all", "yelpchi-all", "t-finance")

EXPERIMENT = source_free_study("gadt3-large", TARGETS, "Large graphs (GADT3's Table 3)", "gadt3-table3")
