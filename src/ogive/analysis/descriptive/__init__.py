"""Tables of the data itself: a screening of each column, a paper's Table 1, and cross-tabulations."""
