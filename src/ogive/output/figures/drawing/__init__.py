"""Tables to figures. A `Chart` describes one in plain arrays; only `draw` and its helpers import matplotlib."""
