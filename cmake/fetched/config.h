// libmd's settings: it needs none on the little-endian systems that inloop runs on.
