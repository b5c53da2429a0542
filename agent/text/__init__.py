"""Money, dates, names, sizes and language, as people write them."""
